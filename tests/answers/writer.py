"""The stand-in as a strong Writer: a whole post in Markdown, or patches to one."""

import re

from copydesk.domain.text import language_of, length_of
from tests.answers.text import dossier_of, filler, in_language, lang_of, paragraphs, sentences, tagged


def writer(task):
    return revision(task) if tagged("requests", task) else draft(task)


def material(task):
    """Sentences to tell, each with its key: from the facts if it is given any, or else from the dossier."""
    lang, told = lang_of(task), " ".join(tagged("draft", task))
    facts = re.findall(r"(?m)^- (.*?)(?: \[(p\d+).*\])?$", "\n".join(tagged("facts", task)))
    runs = re.findall(r"(?m)^- (.*?) \[(r\d+)\]$", "\n".join(tagged("findings", task)))
    passages = runs + [(text, key) for key, text in dossier_of(task)]
    found = {}
    for text, key in facts or passages:
        for sentence in sentences(text):
            if sentence not in told and "I think" not in sentence and "我认为" not in sentence:
                found.setdefault(in_language(sentence, lang), f" [{key}]" if key else "")
    return [(text, key) for text, key in found.items() if language_of(text) == lang]


def cited(text, key):
    """Links a sentence's first few plain words to its key, or else puts the key at its end."""
    words = re.search(r"(?<= )[a-z]{3,}(?: [a-z]+){2}(?= )|(?<=，)[\u4e00-\u9fff]{4,12}(?=[，。])", text)
    if key and words and not re.search(r"[`\[*]", text):
        return f"{text[: words.start()]}[{words[0]}]({key.strip(' []')}){text[words.end() :]}"
    return f"{text[:-1]}{key}{text[-1]}"


def prose(length, unused, lang, seed, pad=True):
    """Takes from `unused`, and makes up the length with sentences that claim nothing."""
    said = []
    for text, key in list(unused):
        if length_of(text) <= length - 6 or not (pad or said):
            said.append(cited(text, key))
            length -= length_of(text)
            unused.remove((text, key))
    while length > 3 and (pad or not said):
        said.append(filler(lang, length, f"{seed}{length}"))
        length -= length_of(said[-1])
    return paragraphs(said, lang)


def draft(task):
    lang, unused = lang_of(task), material(task)
    order = task.rpartition("</outline>")[2].rpartition("</draft>")[2]
    headings = re.findall(r"(?m)^(##? .*) \([^()]*?(about|at most) (\d+) \S+\)$", order)
    blocks = []
    for place, (heading, bound, length) in enumerate(headings):
        share = unused[: -(-len(unused) // (len(headings) - place))]
        left = list(share)
        blocks += [heading, prose(int(length), left, lang, task + heading, pad=bound == "about")]
        unused = unused[len(share) :]
    return "<post>\n" + "\n\n".join(blocks) + "\n</post>"


def revision(task):
    """Writes what has a new plan, mends what failed, meets a request with a new opinion, and lands on the length."""
    lang, unused = lang_of(task), material(task)
    requests, shown = tagged("requests", task)[-1], tagged("draft", task)[-1]
    old = dict(re.findall(r"(?s)\{block (\d+\.\d+)\}\n(.*?)(?=\n\n|\Z)", shown))
    blocks, patches = dict(old), []
    budgets = re.findall(r"(?m)^Length: (\d+)", tagged("outline", task)[0])
    budgets = budgets if "**Opening:**" in task else [0, *budgets]
    for number in re.findall(r"Section (\d+): its plan", requests):
        patches.append(f'<patch section="{number}">{prose(int(budgets[int(number)]), unused, lang, task)}</patch>')
        blocks = {label: text for label, text in blocks.items() if not label.startswith(f"{number}.")}
    for number, change in re.findall(r"Section (\d+), from [^:]*: (.*)", requests):
        own = [label for label in blocks if label.startswith(f"{number}.")]
        if failed := re.search("“(.*)”", change):
            for label in own:
                blocks[label] = blocks[label].replace(failed[1], filler(lang, length_of(failed[1]), failed[1]))
        elif own and "should be" not in change:
            label = next((label for label in reversed(own) if sentences(blocks[label])), own[0])
            last = ([blocks[label]] + sentences(blocks[label]))[-1]
            blocks[label] = blocks[label].replace(last, filler(lang, length_of(last), task + label))
    if off := re.search(r"It has (\d+) .*end up near (\d+)", requests):
        patches += to_length(blocks, int(off[2]) - int(off[1]), unused, lang, task)
    patches += [f'<patch block="{label}">{text}</patch>' for label, text in blocks.items() if text != old[label]]
    return "\n".join(patches) or "<unchanged/>"


def to_length(blocks, gap, unused, lang, seed):
    if gap > 0 and blocks:
        return [f'<patch after="{list(blocks)[-1]}">{prose(gap, unused, lang, seed)}</patch>']
    for label in reversed(blocks):
        is_plain = blocks[label][:1].isalpha()
        if not label.endswith(".1") and length_of(blocks[label]) <= 6 - gap and "```" not in blocks[label]:
            gap, blocks[label] = gap + length_of(blocks[label]), ""
        for sentence in reversed(sentences(blocks[label])[1:] if is_plain else []):
            if length_of(sentence) <= 6 - gap:
                gap, blocks[label] = gap + length_of(sentence), blocks[label].replace(sentence, "").strip()
    return []
