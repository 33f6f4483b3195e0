"""The stand-in in the small team's own tasks, and as a baseline's one prompt."""

import re

from copydesk.domain.text import language_of, length_of
from tests.answers.text import filler, in_language, lang_of, passages_of, sentences, tagged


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
