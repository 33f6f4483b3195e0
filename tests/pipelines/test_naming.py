import json
import threading

import pytest

from tests import SOURCES, TOPIC

TITLE = "Logs and why they matter"
GUIDE = f"## Introduction\n\nTitle: {TITLE}\n\nBy Ada Park, May 2024\n\n"


@pytest.fixture
def guide(tmp_path):
    """A document whose first heading is not its title."""
    text = max((path.read_text() for path in SOURCES.glob("*.md")), key=len)
    path = tmp_path / "guide.md"
    path.write_text(GUIDE + text.partition("\n\n")[2])
    return path


def write_from(source, cli):
    return cli("write", TOPIC, "-s", source, "--length", 300, "--auto")


def names_it(model, **work):
    answer = json.dumps({"works": [{"number": 1, **work}]})
    model.hook = lambda request: request.role == "bibliographer" and request.reply(answer)


def test_one_call_names_all_the_cited_works_while_the_critic_reads(write, model):
    both_are_asked = threading.Barrier(2, timeout=60)

    def meet(request):
        if request.role in ("bibliographer", "critic"):
            both_are_asked.wait()

    model.hook = meet
    run = write()
    [call] = model.asked("bibliographer")
    assert run.code == 0 and call.prompt.count("<work number=") == len(list(SOURCES.iterdir()))


def test_a_work_is_named_from_its_opening(cli, guide):
    run = write_from(guide, cli)
    assert "[^1]: *Logs and why they matter*, “" in run.final
    assert json.loads((run.dir / "evidence.json").read_text())["sources"][0]["title"] == "Logs and why they matter"


@pytest.mark.parametrize(
    ("work", "entry"),
    [
        ({"title": TITLE, "author": "Ada Park", "date": "May 2024"}, "Ada Park, *Logs and why they matter* (2024), "),
        ({"title": TITLE, "author": "Tom Hart", "date": "1999"}, "*Logs and why they matter*, "),
        ({"title": "The art of logging"}, "Introduction, "),
        ({"title": ""}, "guide.md, "),
    ],
)
def test_only_words_that_the_opening_has_are_used(cli, model, guide, work, entry):
    names_it(model, **work)
    assert f"[^1]: {entry}" in write_from(guide, cli).final


def test_a_post_is_finished_even_if_no_name_can_be_had(write, model):
    model.hook = lambda request: request.role == "bibliographer" and request.reply("No.")
    run = write()
    assert run.code == 0 and "[^1]: " in run.final
