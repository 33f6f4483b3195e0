"""The stand-in in the other roles."""

import random
import re

from copydesk.domain.text import language_of, length_of
from copydesk.sources.terms import terms_of
from tests.answers.text import dossier_of, filler, in_language, lang_of, passages_of, sentences, tagged


def warm_up(task):
    return "Yes"


def researcher(task):
    lang, wanted = lang_of(task), int(re.findall(r"at most (\d+) findings", task)[-1])
    passages = dossier_of(task)
    found = [(key, own[0]) for key, text in passages if (own := sentences(text))]
    found = found or [(key, text[:200]) for key, text in passages]
    angle = re.findall(r"Your angle: (.*)", task)[-1]
    chosen = sorted(random.Random(angle).sample(range(len(found)), min(wanted, len(found))))
    facts = [{"fact": in_language(found[n][1], lang), "passages": [found[n][0]]} for n in chosen]
    facts = facts or [{"fact": filler(lang, 14, f"{task}{n}"), "passages": []} for n in range(wanted)]
    for key, text in found:
        if key.startswith("r"):
            facts.insert(0, {"fact": in_language(text, lang), "passages": [key], "documented": False})
    remarks = {name: [filler(lang, 16, angle + name)] for name in ("conflicts", "risks", "open_questions")}
    return {"facts": facts, **remarks}


def outliner(task):
    lang, keys = lang_of(task), re.findall(r"(?m)^\[(F\d+)\]", task)
    length, count = map(int, re.findall(r"post of (\d+) .*? about (\d+) sections", task)[-1])
    topic, asked = tagged("topic", task)[-1], task.count("The author asked")
    names = "甲乙丙丁戊己庚辛壬癸子丑寅卯" if lang == "zh" else "ABCDEFGHIJKLMN"
    sections = [
        {
            "heading": f"关于主题的要点{names[n]}" if lang == "zh" else f"What point {names[n]} means",
            "point": filler(lang, 16, f"{topic}{n}{asked * (n == 0)}"),
            "facts": keys[n::count],
            "length": length * 7 // 8 // count,
        }
        for n in range(count)
    ]
    plan = {name: filler(lang, 16, topic + name) for name in ("reader", "answer", "opening")}
    plan |= {"left_out": [filler(lang, 16, topic + n) for n in "ab"]}
    title = topic if language_of(topic) == lang or lang == "en" else f"谈谈这个主题：{topic}"
    return {"title": title, **plan, "opening_length": length // 8, "sections": sections}


def router(task):
    """It goes by words: a section's number, "the opening", or a quotation names a place."""
    said, draft = tagged("requests", task)[-1], tagged("draft", task)[-1]
    if re.search(
        r"(?i)\b(add an?|remove( the)?|rename( the)?|merge( the)?) (\w+ )?section|(?<!keep )the title|标题", said
    ):
        return {"roles": ["outliner"], "places": []}
    places = [number for number in re.findall(r"(?i)section (\d+)", said) if f"{{section {number}}}" in draft]
    blocks = re.findall(r"\{block ([\d.]+)\} (.*)", draft)
    for quoted in re.findall(r'["“](.+?)["”]', said):
        places += [label for label, text in blocks if quoted in text][:1]
    if "opening" in said.lower() or "first paragraph" in said.lower():
        places += [label for label, _ in blocks[:1]]
    return {"roles": ["writer"], "places": places}


def editor(task):
    """Replaces what fails, and rewords up to three opinions."""
    lang = lang_of(task)
    numbered = dict(re.findall(r"\((\d+)\) (.*?)(?= ?\(\d+\) |\n|\Z)", tagged("draft", task)[-1]))
    failing = re.findall(r"(?m)^\((\d+)\) FAILS", task)
    opinions = [n for n, text in numbered.items() if text.startswith(("I think", "我认为"))][:3]
    edits = [{"n": int(n), "text": filler(lang, length_of(numbered[n]), numbered[n])} for n in failing + opinions]
    return {"title": "", "edits": edits}


def cold_reader(task):
    return filler("en", 16, task)


def critic(task):
    listing = {"description": filler(lang_of(task), 10, "description"), "tags": ["databases", "storage"]}
    return {"score": 8, "pass": True, "requests": [], "risks": [filler("en", 16, task)], **listing}


def reviewer(task):
    """It finds no error, and refutes none that a test has had it report."""
    if "<reports>" not in task:
        return {"errors": []}
    numbers = re.findall(r"(?m)^Report (\d+), line", task)
    return {"opinions": [{"report": int(number), "verdict": "stands"} for number in numbers]}


def errata_rival(task):
    return {"errors": []}


def errata_judge(task):
    return {"is_error": True}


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
    passages = dossier_of(task) or passages_of(task)
    scored = [(len(wanted & set(terms_of(text))), n, text) for n, passage in passages for text in sentences(passage)]
    score, n, text = max(scored, default=(0, 0, ""))
    if score >= max(1, min(2, len(wanted))):
        return {"facts": [{"fact": in_language(text, lang_of(task)), "passages": [n]}]}
    return {"facts": []}


def translator(task):
    lang, terms = lang_of(task), re.findall(r"(?m)^(.+) → (.+)$", "\n".join(tagged("glossary", task)))
    texts = tagged("text", task)
    for term, wanted in terms:
        texts = [re.sub(re.escape(term), wanted, text, flags=re.I) for text in texts]
    return {"translations": [text if text.startswith(("|", "#")) else in_language(text, lang) for text in texts]}


def picture_reader(task):
    return {"alt": "A dashboard with one rising line.", "shows": "The dashboard shows a queue of 812 waiting jobs."}


def stylist(task):
    return {"rules": ["Open with the point.", "Prefer an example to a definition."]}


def dialog(body):
    turns = [message["content"] for message in body["messages"] if message["role"] == "user"]
    return f"You have said {len(turns)} things, the last being: {turns[-1][:200]}"


def bibliographer(task):
    """Names each work by the first title that its opening gives: a `title:` field, a top heading, or the file's own."""
    works = []
    pattern = r'(?s)<work number="(\d+)">\nTitle: (.*?)\nAuthor: (.*?)\nDate: (.*?)\n<opening>\n(.*?)</opening>'
    for number, declared, author, date, opening in re.findall(pattern, task):
        given = re.search(r'(?im)^\W*title"?: *"?([^"\n]+)|^# (.+)', opening)
        title = (given[1] or given[2]).strip() if given else declared
        title = declared if title in declared else title
        works.append({"number": int(number), "title": title, "author": author, "date": date})
    return {"works": works}
