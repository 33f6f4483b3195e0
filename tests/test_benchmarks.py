"""That the benchmarks run and score rightly. Figures from the stand-in mean nothing."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks import quality, voice
from benchmarks.common import balanced_accuracy, bench_run
from copydesk.domain.evidence import Source

FLAGS = {"model": None, "base_url": None, "config": None, "runs_dir": Path("runs")}


def test_balanced_accuracy():
    score, _, missed = balanced_accuracy(
        [True, True, False, False, False, False], [True, False, True, False, False, False]
    )
    assert (score, missed) == (62.5, 25)


def test_quality_is_scored_in_code(model):
    async def go():
        post = "The log holds 40 records [1]. It weighs 9 tons [7]. It weighs 9 tons.\n\nReferences\n[1] A"
        async with bench_run(SimpleNamespace(**FLAGS), "q") as run:
            return await quality.score(
                run, post, [Source.of("The log holds 40 records.", "A", "a")], ["40", "disk"], 10
            )

    scores = asyncio.run(go())
    assert list(scores.values()) == ["1/2", 1, "1/2", "+30%", 1, "0%", "1/3"]


@pytest.mark.slow
def test_the_writing_benchmarks_give_a_row_for_each_case(model, data, capsys):
    args = SimpleNamespace(**FLAGS, data=data, length=200, topic="", methods=["team", "one_prompt", "chain"], calls=1)
    asyncio.run(quality.main(args))
    asyncio.run(voice.main(args))
    asyncio.run(lengths.main(args))
    assert len(capsys.readouterr().out.splitlines()) == (2 + 9) + (2 + 5) + (2 + 6)
