import asyncio
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchmarks.common import bench_run
from copydesk.domain.evidence import Source
from copydesk.drafts.parsing import parse_post
from copydesk.pipelines.verdicts import check_sentences


@pytest.fixture
def check(model):
    """Checks a draft against sources. `answers` are what the judge says in turn, the last one from then on."""

    def run(draft, *sources, answers=(), config=None, **options):
        post = parse_post(draft) if isinstance(draft, str) else draft
        script = list(answers)

        def answer(request):
            if not script or request.role != "fact_checker":
                return False
            text = script.pop(0) if len(script) > 1 else script[0]
            return request.reply(text(request.prompt) if callable(text) else text)

        async def go():
            flags = SimpleNamespace(model=None, base_url=None, config=config, runs_dir=Path("runs"))
            async with bench_run(flags, f"check-{len(model.requests)}") as run:
                run.state.sources = [as_source(source) for source in sources]
                await check_sentences(run, post, **options)

        model.hook = answer
        asyncio.run(go())
        return post

    return run


def as_source(source):
    return Source.of(source, "Handbook", "handbook.md") if isinstance(source, str) else source
