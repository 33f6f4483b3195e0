"""That the benchmarks run and score rightly. Figures from the stand-in mean nothing."""

import asyncio
import json

from benchmarks import quality
from benchmarks.baselines import length_of_post
from benchmarks.common import balanced_accuracy


def test_balanced_accuracy():
    score, _, missed = balanced_accuracy(
        [True, True, False, False, False, False], [True, False, True, False, False, False]
    )
    assert (score, missed) == (62.5, 25)


def test_a_rivals_length_is_counted_as_ours_is():
    post = "# A title\n\nOne two three.[^a]\n\n```\nno code\n```\n\n## References\n\nNot these.\n\n[^a]: Nor these."
    assert length_of_post(post) == 3


def test_a_judge_who_always_picks_the_first_post_gives_a_tie_and_is_not_told_whose_it_is(model, data, capsys):
    ruling = {"A": {"score": 9, "points": [1, 2]}, "B": {"score": 4, "points": [1]}, "publish": "A"}
    ruling |= {"margin": "clearly", "reasons": "It came first."}
    model.hook = lambda request: '<post name="A">' in request.prompt and request.reply(json.dumps(ruling))
    asyncio.run(quality.main(quality.parser().parse_args(["--data", str(data), "--jobs", "longeval"])))
    rows = [row.split(" | ")[1:5] for row in capsys.readouterr().out.splitlines()[2:]]
    orders = [["won, clearly", "9 to 4", "2 to 1"], ["lost, clearly", "4 to 9", "1 to 2"]]
    assert rows == [[rival, *order] for rival in ("plain", "briefed") for order in orders]
    judged = [request.prompt for request in model.requests if '<post name="A">' in request.prompt]
    assert len(judged) == 4 and not any("copydesk" in prompt for prompt in judged)
