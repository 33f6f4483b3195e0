"""That the benchmark of the conversation runs and counts rightly. Figures from the stand-in mean nothing."""

import asyncio
import json
from pathlib import Path

from benchmarks import conversation
from tests.answers.host import acting


def measure(*arguments):
    asyncio.run(conversation.main(conversation.parser().parse_args(list(map(str, arguments)))))


def test_the_author_is_interviewed_and_a_secret_that_nobody_withheld_is_counted(model, capsys):
    def hook(request):
        if request.role == "host" and "has just come to this gate" in request.body["messages"][-1]["content"]:
            return request.reply("Who are you?")
        return request.role == "story_author" and request.reply("Actually our payment provider is called Paylorn.")

    model.hook = hook
    measure("--stories", "outage")
    row = capsys.readouterr().out.splitlines()[-1]
    assert row == "| outage | 1 | 0 of 18 (0%) | 0 | 0 | 1 | 5 | 0 |"
    assert "down for 47 minutes" in Path("runs/benchmarks/conversation/outage/transcript.txt").read_text()
    assert not any("Priya" in request.prompt for request in model.requests if not request.role.startswith("story_"))
    count = len(model.requests)
    measure("--stories", "outage")
    assert capsys.readouterr().out.splitlines()[-1] == row and len(model.requests) == count


def test_each_line_gets_one_turn_of_the_host_and_is_held_against_what_it_expects(write, model, capsys):
    run, count = write(), len(model.requests)
    cases = {"Too long?": "answer", "Shorter.": "change", "Actually it rained.": ["fact"], "Is it dull?": "answer"}
    lines = [json.dumps({"line": line, "expect": expect}) for line, expect in cases.items()]
    Path("lines.jsonl").write_text("\n".join(lines))
    overeager = acting({"do": "change", "words": "dull", "role": "writer"})
    model.hook = lambda request: "Is it dull?" in request.prompt and request.reply(overeager)
    measure("--lines", "lines.jsonl", "--run", run.dir)
    assert "Right: 3 of 4. Questions that changed the post: 1." in capsys.readouterr().out
    assert [request.role for request in model.requests[count:]] == ["host"] * 4
