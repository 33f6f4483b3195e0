"""The stand-in in the other roles."""

import re

from copydesk.domain.text import language_of, length_of
from copydesk.sources.library import terms_of
from tests.answers.text import filler, in_language, lang_of, passages_of, sentences, tagged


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
