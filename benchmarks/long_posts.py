"""How the time of `adopt`, `translate` and `export` grows when a post is ten times as long.

Times are CPU time without start-up, and each figure is a ratio from one run. The stand-in model has its own process.
"""

import argparse
import gc
import io
import tempfile
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from multiprocessing import get_context
from pathlib import Path

from benchmarks.common import print_rows
from copydesk.cli.main import app
from tests.stand_in import StandIn

FACTS = 400  # in the source, whatever the post's length
OPENERS = ("Here", "Now", "Then", "Also", "Still", "Today", "Again", "Thus", "There", "Next", "Yet", "So")
WORDS_A_SENTENCE = 12
COMMANDS = {
    "adopt": ["adopt", "post.md", "-s", "source.md", "--no-links", "--auto"],
    "export to markdown": ["export", "latest", "--to", "markdown", "--citations", "footnotes", "-o", "out.md"],
    "export to hugo": ["export", "latest", "--to", "hugo", "-o", "hugo.md"],
    "export to html": ["export", "latest", "--to", "html", "-o", "out.html"],
    "translate": ["translate", "latest", "--lang", "zh", "--auto"],
}


class StandInWithoutCache(StandIn):
    def cached(self, prompt):
        """Comparing each prompt with all before it would take longer than the work that is measured."""
        return 0


def fact(number):
    return f"gateway {number % FACTS + 100} writes {number % FACTS * 7 + 1000} readings to its journal every minute."


def source():
    parts = [f"The {fact(n)}" if n % 10 else f"\n\n## Site {n}\n\nThe {fact(n)}" for n in range(FACTS)]
    return "# Gateways" + " ".join(parts)


def post(words, has_headings):
    """No sentence stands twice, so that no cache helps the longer post."""
    sentences = [f"{OPENERS[n // FACTS % len(OPENERS)]} the {fact(n)}" for n in range(words // WORDS_A_SENTENCE)]
    blocks = ["# Gateways"]
    for at in range(0, len(sentences), 5):
        if has_headings and at % 25 == 0:
            blocks.append(f"## Part {at // 25}")
        blocks.append(" ".join(sentences[at : at + 5]))
        if at % 50 == 0:
            blocks.append(f"```python\nreadings = {at}\n```")
    return "\n\n".join(blocks) + "\n"


def seconds_of(command, model_url):
    gc.collect()
    started = time.process_time()
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        try:
            app([*command, "--base-url", model_url, "--model", "stand-in"])
        except SystemExit as ending:
            assert ending.code in (0, 3), f"{command} ended with {ending.code}"
    return time.process_time() - started


def seconds_by_command(words, has_headings, model_url):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("source.md").write_text(source())
        Path("post.md").write_text(post(words, has_headings))
        return {name: seconds_of(command, model_url) for name, command in COMMANDS.items()}


def rows(words, model_url):
    seconds_by_command(100, True, model_url)  # start-up: imports, and whatever is built on first use
    for shape, has_headings in (("in sections", True), ("with no headings", False)):
        short, long = (seconds_by_command(size, has_headings, model_url) for size in (words, 10 * words))
        for name in COMMANDS:
            yield {
                "Command": name,
                "Post": shape,
                f"Seconds, {words:,} words": f"{short[name]:.2f}",
                "Ten times as long": f"{long[name] / short[name]:.1f}×",
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=5_000, help="the length of the shorter post")
    words = parser.parse_args().words
    with StandInWithoutCache() as stand_in:
        server = get_context("fork").Process(target=stand_in.serve_forever, daemon=True)
        server.start()
        print_rows(list(rows(words, stand_in.url)))
        server.terminate()


if __name__ == "__main__":
    main()
