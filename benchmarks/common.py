"""What the benchmarks share."""

import argparse
import math
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from copydesk.configs.settings import load_settings
from copydesk.domain.events import ignore
from copydesk.domain.post import Post, Section, Span
from copydesk.drafts.parsing import parse_spans
from copydesk.llm.gateway import Gateway
from copydesk.llm.pool import ModelPool
from copydesk.pipelines.run import Run
from copydesk.pipelines.verdicts import check_sentences
from copydesk.state.state import State
from copydesk.store.folder import Folder
from copydesk.store.journal import Journal

ROOT = Path(__file__).parents[1]


def arguments(doc):
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data")
    parser.add_argument("--repositories", type=Path, default=Path("runs/repositories"), help="absent ones are cloned")
    parser.add_argument("--runs-dir", type=Path, default=Path("runs/benchmarks"), help="calls stored here are replayed")
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--config")
    return parser


def flags_of(args):
    return {"model": args.model, "base_url": args.base_url, "config": args.config, "runs_dir": args.runs_dir}


def open_models(flags):
    return aclosing(ModelPool(load_settings(**flags)))


def gateway_in(folder, models):
    """A gateway whose journal is in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    return Gateway(models, Journal(folder, folder.name))


@asynccontextmanager
async def bench_run(args, name):
    """A run with no pipeline, for its gateway and journal."""
    folder = Folder(args.runs_dir / name)
    folder.path.mkdir(parents=True, exist_ok=True)
    async with open_models(flags_of(args)) as models:
        yield Run(State(topic=name, kind="check"), folder, models, ignore, None)


async def written(desk, topic, **brief):
    """The team's run on a topic. As a batch of one, so that a second benchmark resumes it."""
    (state,) = await desk.batch([topic], lambda state: None, **brief)
    return state


async def judged(run, text, sources, whole=False):
    """The sentences of `text` with the product's verdicts. With `whole`, the text is one claim."""
    run.state.sources = sources
    post = Post(title="", sections=[Section(spans=[Span(text=text)] if whole else parse_spans(text))])
    await check_sentences(run, post)
    return post.sentences


def balanced_accuracy(labels, passed):
    """In percent: the accuracy, its 95% margin, and the share of false claims passed."""
    true = [ok for label, ok in zip(labels, passed, strict=True) if label]
    false = [ok for label, ok in zip(labels, passed, strict=True) if not label]
    hit, miss = sum(true) / len(true), sum(false) / len(false)
    margin = 0.98 * math.sqrt(hit * (1 - hit) / len(true) + miss * (1 - miss) / len(false))
    return 50 * (hit + 1 - miss), 100 * margin, 100 * miss


def print_rows(rows):
    """A Markdown table."""
    print("| " + " | ".join(rows[0]) + " |\n|" + "---|" * len(rows[0]))
    for row in rows:
        print("| " + " | ".join(map(str, row.values())) + " |", flush=True)
