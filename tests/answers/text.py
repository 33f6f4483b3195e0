"""Reading a task, and making up sentences."""

import calendar
import random
import re

from copydesk.domain.figures import figures_in
from copydesk.domain.text import language_of, length_of, sentence_ranges

# Sentences that claim nothing, to make up a length. Their words are drawn at random, so that none repeats another.
WORDS = {
    "en": "careful patient honest curious quiet steady modest plain readers writers teams people habits choices doubts "
    "questions deserve reward invite need favour shape test guide thought time care practice attention restraint",
    "zh": "耐心 细致 坦率 好奇 稳妥 朴素 读者 作者 团队 习惯 选择 疑问 值得 需要 带来 引导 思考 时间 练习 关注",
}
NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
IN_FIGURES = {word: f" {number} " for number, word in enumerate(NUMBERS) if number != 1}
IN_FIGURES |= {month: f" {number} 月" for number, month in enumerate(calendar.month_name) if number}
FILLER = {"en": ("I think", WORDS["en"].split(), " ", "."), "zh": ("我认为", WORDS["zh"].split(), "", "。")}


def tagged(tag, task):
    return re.findall(rf"(?s)<{tag}>\s*(.*?)\s*</{tag}>", task)


def lang_of(task):
    return "zh" if re.search("简体中文|中文段落", task.rpartition("</dossier>")[2]) else "en"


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
    if re.search(r"⟦|\*", text):  # the markup stays where it is
        return re.sub(r"[\u3000-\u9fff，：？！]+", "the source says this", text)
    latin = " ".join(
        [*re.findall(r"`[^`]*`|[A-Za-z][\w-]*", text), *map(str, sorted(figures_in(text, small_words=False)))]
    )
    return f"The source says this {latin}".strip() + "."


def word_for_word(text):
    """No translation either, but it has the shape of Chinese: no spaces between words, and full-width punctuation."""

    def in_chinese(found):
        word = found["word"]
        if not word:
            return found[0]
        return IN_FIGURES.get(word) or IN_FIGURES.get(word.lower()) or random.Random(word).choice(WORDS["zh"].split())

    code_figure_or_name = r"`[^`]*`|[\w.-]*\d[\w%.-]*(?: [a-z]+)?|[A-Za-z]+_\w+|\b\w+[A-Z]\w*"
    text = re.sub(rf"{code_figure_or_name}|(?P<word>[A-Za-z][a-z']*)", in_chinese, text)
    han = r"[\u4e00-\u9fff]"
    text = re.sub(rf"(?<={han})[.,:]", lambda mark: {".": "。", ",": "，", ":": "："}[mark[0]], text)
    return re.sub(
        rf"`[^`]*`|(?<=[\u4e00-\u9fff。，：]) (?![*_]+ )|(?<! [*_]) (?={han})", lambda gap: gap[0].strip(" "), text
    )


def passages_of(task):
    found = [re.fullmatch(r"(?s)(?:\[\d+\] \(.*?\) )?(.*)", passage)[1] for passage in tagged("passage", task)]
    return list(enumerate(found, 1))


def dossier_of(task):
    """Each passage's id and prose."""
    text = re.sub(r"(?ms)^======== .*?\n\n|^```.*?^```|^#.*?$|^\[…\].*?$", "", "\n".join(tagged("dossier", task)))
    text = re.sub(r"(?m)^(\[p\d+\] )?.+\n[=~-]{4,}$", r"\1", text)  # underlined headings
    parts = re.split(r"\[([pr]\d+)\]\s", text)
    return [
        (key, " ".join(passage.split()) or "It shows code.")
        for key, passage in zip(parts[1::2], parts[2::2], strict=True)
    ]


def paragraphs(said, lang):
    gap = "" if lang == "zh" else " "
    return "\n\n".join(gap.join(said[at : at + 4]) for at in range(0, len(said), 4))


def appended(said, text):
    """The Writer's draft, with `text` at the end of the post."""
    return said.replace("\n</post>", f"{text}\n</post>")
