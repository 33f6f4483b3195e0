"""Edits and commands, mixed at random: no word of the author's is lost."""

import random
import re
from pathlib import Path

import pytest

from copydesk.citations.rendering import FLAG

BLOCKS = [
    "I think NAME is lovely.",
    "I think NAME holds.[^NAME]\n\n[^NAME]: I think NAME is so.",
    "I think NAME counts.[^NUMBER]\n\n[^NUMBER]: I think NAME is first.",
    "| NAME | Mood |\n|---|---|\n| I think NAME | Calm |\n| I think so | NAME |",
    "- I think NAME is one.\n- I think NAME is two.",
    "<details>\n<summary>NAME</summary>\n\nI think NAME is hidden.\n\n</details>",
    '{{< figure src="NAME.png" >}}',
    "$$\nNAME<y\n$$",
    "```text\nNAME[^1]\n```",
    "The log was invented by NAME on Mars in 1802.",
    "## On NAME\n\nI think NAME needs a section.",
]
COMMANDS = [
    ("resume", "latest", "--auto"),
    ("revise", "latest", "shorter", "--section", 1, "--auto"),
    ("revise", "latest", "Make it livelier", "--auto"),
    ("rerun", "latest", "writer", "--auto"),
    ("rerun", "latest", "editor", "--auto"),
    ("rerun", "latest", "outliner", "--auto"),
    ("rerun", "latest", "fact_checker", "--auto"),
]
SEEDS = [seed if seed < 3 else pytest.param(seed, marks=pytest.mark.slow) for seed in range(500)]


def type_into(path, chance, number):
    """Adds a block above a heading or at the very end, or a sentence to a paragraph, and returns it."""
    text = path.read_text()
    block = chance.choice(BLOCKS).replace("NAME", f"own{'abcdefghij'[number]}").replace("NUMBER", str(number + 1))
    places = [found.start() for found in re.finditer(r"\n## ", text)][1:] + [len(text)]
    paragraphs = [found.end() for found in re.finditer(r"(?m)^## (?!References).*\n\n(?=[A-Z])", text)]
    if block.endswith("lovely.") and paragraphs:
        at = chance.choice(paragraphs)
        path.write_text(f"{text[:at]}{block} {text[at:]}")
    else:
        at = chance.choice(places)
        path.write_text(f"{text[:at]}\n{block}\n{text[at:]}")
    return block


def rename_a_heading(path, chance, number):
    text = path.read_text()
    heading = chance.choice([line for line in text.split("\n") if line.startswith("## ") and " own" not in line])
    path.write_text(text.replace(f"{heading}\n", f"## Renamed {'abcdefghij'[number]}\n"))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_word_is_lost(write, cli, seed):
    chance, run, typed = random.Random(seed), write(), []
    for _ in range(3):
        for name in chance.sample(["final.md", "writer.md"], chance.randint(1, 2)):
            typed.append(type_into(run.dir / name, chance, len(typed)))
        if chance.random() < 0.25:
            rename_a_heading(run.dir / "outliner.md", chance, len(typed))
        command = chance.choice(COMMANDS)
        run = cli(*command)
        assert run.code in (0, 3), (command, run.err)
    cli("export", "latest", "--to", "markdown", "--citations", "none", "-o", "post.md")
    for text in (run.state.draft.join(), Path("post.md").read_text()):
        for part in "\n\n".join(typed).split("\n\n"):
            assert part in text
    assert not re.search(FLAG, run.state.draft.join()) and run.final.count("## References") <= 1
