"""What the stand-in says for each role. It knows a role by the form of answer that the task asks for."""

import json
import random
import re

from copydesk.domain.figures import figures_in
from copydesk.domain.text import HAN, language_of, length_of, sentence_ranges, similarity, words_of
from copydesk.sources.library import terms_of

FORMS = {
    "browser": '"disagree"',
    "researcher": '{"facts"',
    "note_taker": "sentences of notes|以自己的话写两句",
    "outliner": '"sections": [',
    "planner": '"questions": [',
    "fact_checker": '{"rulings"',
    "editor": '"edits": [',
    "critic": '"score"',
    "source_finder": '{"queries"',
    "translator": '{"translations"',
    "stylist": '{"rules"',
    "judge": "Answer Yes or No",
    "mender": "</sentence>",
    "writer": "Length: ",
}
# Sentences that claim nothing, to make up a length. Their words are drawn at random, so that none repeats another.
WORDS = {
    "en": "careful patient honest curious quiet steady modest plain readers writers teams people habits choices doubts "
    "questions deserve reward invite need favour shape test guide thought time care practice attention restraint",
    "zh": "耐心 细致 坦率 好奇 稳妥 朴素 读者 作者 团队 习惯 选择 疑问 值得 需要 带来 引导 思考 时间 练习 关注",
}
FILLER = {"en": ("I think", WORDS["en"].split(), " ", "."), "zh": ("我认为", WORDS["zh"].split(), "", "。")}


def task_of(body):
    return next(message["content"] for message in body["messages"] if message["role"] == "user")


def role_of(body):
    instructions = re.sub(
        r"(?s)<(passage|facts|draft|evidence|notes|outline|text|samples|sentences)>.*?</\1>", "", task_of(body)
    )
    return next(
        (role for role, form in FORMS.items() if any(part in instructions for part in form.split("|"))), "dialog"
    )


def answer(body):
    result = globals()[role_of(body)](task_of(body) if role_of(body) != "dialog" else body)
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def tagged(tag, task):
    return re.findall(rf"(?s)<{tag}>\s*(.*?)\s*</{tag}>", task)


def lang_of(task):
    return "zh" if "简体中文" in task or "中文段落" in task else "en"


def sentences(text):
    found = [text[start:end] for start, end in sentence_ranges(text)]
    return [
        s for s in found if 5 <= length_of(s) <= 70 and re.fullmatch(r"[A-Z\u4e00-\u9fff][^|<>\[\]{}#*\\]*[.。]", s)
    ]


def filler(lang, size, seed):
    opening, words, gap, stop = FILLER[lang]
    count = max(2, (size - length_of(opening)) // (2 if lang == "zh" else 1))
    return gap.join([opening, *random.Random(seed).sample(words, min(count, 14))]) + stop


def in_language(text, lang):
    """No translation, but in the right script, with the words that a check will look for."""
    if language_of(text) == lang:
        return text
    if lang == "zh":
        return f"据来源所述{'，来源里有这样的说法' * (length_of(text) // 16 + 1)}：{text.rstrip('.')}。"
    latin = " ".join(
        [*re.findall(r"`[^`]*`|[A-Za-z][\w-]*", text), *map(str, sorted(figures_in(text, small_words=False)))]
    )
    return f"The source says this {latin}".strip() + "."


def passages_of(task):
    found = [re.fullmatch(r"(?s)(?:\[\d+\] \(.*?\) )?(.*)", passage)[1] for passage in tagged("passage", task)]
    return list(enumerate(found, 1))


def researcher(task):
    lang, wanted = lang_of(task), int(re.search(r"the best (\d+)", task)[1])
    found = [(n, own[0]) for n, text in passages_of(task) if (own := sentences(text))]
    found = found or [(n, text[:200]) for n, text in passages_of(task)]
    facts = [{"fact": in_language(text, lang), "passages": [n]} for n, text in found[:wanted]]
    facts = facts or [{"fact": filler(lang, 14, f"{task}{n}"), "passages": []} for n in range(wanted)]
    return {"facts": facts, "risks": [filler(lang, 14, task)], "open_questions": []}


def note_taker(task):
    found = [in_language(text, lang_of(task)) for _, passage in passages_of(task) for text in sentences(passage)]
    return " ".join(found[:2]) or filler(lang_of(task), 14, task)


def outliner(task):
    lang, keys = lang_of(task), re.findall(r"(?m)^\[(F\d+)\]", task)
    length, count = map(int, re.search(r"post of (\d+) .*? in (?:about )?(\d+) sections", task).groups())
    topic, asked = tagged("topic", task)[0], task.count("The author asked")
    names = "甲乙丙丁戊己庚辛壬" if lang == "zh" else "ABCDEFGHI"
    sections = [
        {
            "heading": f"关于主题的要点{names[n]}" if lang == "zh" else f"What point {names[n]} means",
            "point": filler(lang, 16, f"{topic}{n}{asked * (n == 0)}"),
            "facts": keys[n::count],
            "length": length // count,
        }
        for n in range(count)
    ]
    return {
        "title": topic if language_of(topic) == lang or lang == "en" else f"谈谈这个主题：{topic}",
        "sections": sections,
    }


def writer(task):
    lang, length = lang_of(task), int(re.findall(r"Length: (\d+)", task)[-1])
    facts, key = [], ""
    for line in "\n".join(tagged("facts", task)).split("\n"):
        if found := re.match(r"(?:\[(F\d+)\]|-|\d+\.) (.*)", line):
            key = f" [{found[1]}]" if found[1] else ""
            facts += [(text, key) for text in sentences(found[2]) or [found[2]]]
        else:
            facts += [(text, key) for text in sentences(re.sub("</?passage>", "", line)) if language_of(text) == lang]
    if not facts and not tagged("outline", task):  # a baseline's single prompt
        facts = [(text, "") for text in sentences(" ".join(task.split()))]
    said, left = [], length
    for text, key in dict(facts).items():
        if length_of(text) <= left - 6 and language_of(text) == lang and "I think" not in text and "我认为" not in text:
            said.append(f"{text[:-1]}{key}{text[-1]}")
            left -= length_of(text)
    while left > 3 and not ("at most" in task.split("Length: ")[-1] and said):
        said.append(filler(lang, left, f"{task}{left}"))
        left -= length_of(said[-1])
    gap = "" if lang == "zh" else " "
    return "\n\n".join(gap.join(said[at : at + 4]) for at in range(0, len(said), 4))


def overlap(claim, text):
    words = {word for word in words_of(claim) if not HAN.match(word) or HAN.search(text)}
    return len(words & set(words_of(text))) / (len(words) or 1)


def fact_checker(task):
    evidence = re.findall(r"(?m)^\[(\d+)\] (.*)", tagged("evidence", task)[0])
    rulings = []
    for n, claim in re.findall(r"(?m)^(\d+)\. (.*)", tagged("sentences", task)[0]):
        best, text = max(
            evidence, key=lambda piece: overlap(claim, piece[1]) + similarity(claim, piece[1]), default=(0, "")
        )
        if "I think" in claim or "我认为" in claim or claim.endswith("?"):
            rulings.append({"n": int(n), "verdict": "not_a_claim"})
        elif text and (overlap(claim, text) > 0.7 or claim.startswith("The source says")):
            rulings.append({"n": int(n), "verdict": "supported", "evidence": [int(best)]})
        else:
            rulings.append({"n": int(n), "verdict": "unsupported", "fix": "no passage says this"})
    return {"rulings": rulings}


def judge(task):
    claim = re.search("Claim: (.*)", task)[1]
    return "Yes" if overlap(claim, tagged("evidence", task)[0]) > 0.7 else "No"


def mender(task):
    return next(iter(sentences(tagged("evidence", task)[0])), "")


def editor(task):
    """Replaces what fails, and rewords as many opinions as it may, up to three."""
    draft, lang = tagged("draft", task)[0], lang_of(task)
    first, last, most = map(int, re.findall(r"sentences (\d+) to (\d+).*change at most (\d+)", task)[-1])

    def own(pattern):
        return [(n, text) for n, text in re.findall(pattern, draft) if first <= int(n) <= last]

    failing = own(r"(?m)^(\d+)\. (.*)\n +FAILS")
    opinions = own(r"(?m)^(\d+)\. ((?:I think|我认为).*)$(?!\n +AUTHOR)")[: min(3, most)]
    return {
        "title": "",
        "edits": [{"n": int(n), "text": filler(lang, length_of(text), text)} for n, text in failing + opinions],
    }


def critic(task):
    return {"score": 8, "pass": True, "requests": [], "risks": [filler("en", 16, task)]}


def source_finder(task):
    return {"queries": [f"{tagged('topic', task)[0]} {word}".strip() for word in ("", "documentation", "limits")]}


def planner(task):
    question = tagged("topic", task)[0]
    subject = " ".join(re.findall(r"(?<=\w )[A-Z]\w+", question)[:1])
    parts = [part.strip(" ?？") for part in re.split(r", and |, |，", question)]
    return {"title": question, "questions": [re.sub(r"\bit\b", subject or "it", part) + "?" for part in parts][:6]}


def browser(task):
    question = tagged("topic", task)[0]
    wanted = set(terms_of(re.sub(r"\b[A-Z]\w+", "", question)))
    scored = [
        (len(wanted & set(terms_of(text))), n, text) for n, passage in passages_of(task) for text in sentences(passage)
    ]
    score, n, text = max(scored, default=(0, 0, ""))
    if score >= max(1, min(2, len(wanted))):
        return {"facts": [{"fact": in_language(text, lang_of(task)), "passages": [n]}]}
    return {"facts": [], "follow": [1, 2]}


def translator(task):
    lang, terms = lang_of(task), re.findall(r"(?m)^(.+) → (.+)$", "\n".join(tagged("glossary", task)))
    texts = tagged("text", task)
    for term, wanted in terms:
        texts = [re.sub(re.escape(term), wanted, text, flags=re.I) for text in texts]
    return {"translations": [text if text.startswith(("|", "#")) else in_language(text, lang) for text in texts]}


def stylist(task):
    return {"rules": ["Open with the point.", "Prefer an example to a definition."]}


def dialog(body):
    turns = [message["content"] for message in body["messages"] if message["role"] == "user"]
    return f"You have said {len(turns)} things, the last being: {turns[-1][:200]}"
