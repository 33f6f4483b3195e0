"""Adopts real posts, translates them into Chinese, exports them, and counts the markup that was lost.

POSTS has a folder for each blog, and the same number of posts is drawn from each. The stand-in translates word for
word, with the spacing and punctuation of Chinese. So this measures what code keeps, and nothing of a model's skill.
"""

import argparse
import asyncio
import json
import random
import re
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from benchmarks.common import print_rows
from copydesk import Desk
from copydesk.domain.errors import BadInput
from copydesk.exports import export
from copydesk.pipelines.export_article import article_of
from tests.answers.text import tagged, word_for_word
from tests.stand_in import serve

KINDS = ("links", "anchors", "emphasis", "breaks", "dates", "pictures")
FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\r?\n.*?\n\1", re.S)
DATE = r"(\d{4})[-/](\d\d)[-/](\d\d)"
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin)
TEMPLATE = re.compile(r"\{[{%].*?[%}]\}")


def drawn(folder, count, seed):
    """Takes the blogs in turn, so that a large one does not crowd out the rest."""
    chance, blogs = random.Random(seed), []
    for blog in sorted(path for path in folder.iterdir() if path.is_dir()):
        files = sorted(path for path in blog.rglob("*") if path.suffix in (".md", ".markdown", ".mdx"))
        posts = [file for file in files if not file.name.startswith("_")]
        blogs.append(chance.sample(posts, len(posts)))
    return [posts[turn] for turn in range(count) for posts in blogs if turn < len(posts)][:count]


def markup_in(markdown, name=""):
    """What a plain renderer makes of a post, by kind. It shares no code with the translation's own comparison."""
    front_matter = FRONT_MATTER.match(markdown)
    body = TEMPLATE.sub(lambda tag: re.sub(r"\W", "", tag[0]), FRONT_MATTER.sub("", markdown))  # as a site would
    page = BeautifulSoup(RENDERER.render(body), "lxml")
    addresses = [unquote(link["href"]) for link in page.select("a[href]")]
    headings = [heading.text for heading in page.select("h1, h2, h3, h4, h5, h6")]
    names = Counter(letters(re.sub(r".*\{#(.*)\}$", r"\1", heading)) for heading in headings)
    anchors = {f"{name}{repeat or ''}" for name, count in names.items() for repeat in range(count)}
    anchors |= {letters(tag.get("id") or tag["name"]) for tag in page.select("[id], a[name]")}
    fields = front_matter[0] if front_matter else ""
    date = (
        re.search(rf"(?m)^date\W+{DATE}", fields) or re.search(DATE, name) or re.search(rf"(?m)^path.*?{DATE}", fields)
    )
    return {
        "links": Counter(address for address in addresses if not address.startswith("#")),
        "anchors": Counter("lands" for address in addresses if address[:1] == "#" and letters(address) in anchors),
        "emphasis": Counter(tag.name for tag in page.select("em, strong, s")),
        "breaks": Counter(tag.name for tag in page.select("br")),
        "dates": Counter(["-".join(date.groups())] if date else []),
        "pictures": Counter(Path(unquote(image.get("src", ""))).name for image in page.select("img")),
    }


def letters(anchor):
    return re.sub(r"[\W_]", "", anchor.lower())


def answer_word_for_word(request):
    if request.role != "translator":
        return False
    translations = [word_for_word(text) for text in tagged("text", request.prompt)]
    return request.reply(json.dumps({"translations": translations}, ensure_ascii=False))


async def measured(desk, post, output):
    """The counts for one post. A thing is lost if either its Markdown export or its Hugo export lacks it."""
    adopted = await desk.adopt(post, links=False)
    state = await desk.translate(adopted.run_dir, "zh")
    if state.status == "stopped":
        raise BadInput(str(state.errors))
    before = markup_in(post.read_text(encoding="utf-8"), post.name)
    markdown, hugo = (export(article_of(state), to, output / to / post.name) for to in ("markdown", "hugo"))
    export(article_of(state), "html")  # only to see that it finishes
    after = [markup_in(markdown.text, post.name), markup_in(hugo.text)]
    counts = Counter(finished=1, sentences=len(state.draft.sentences), flagged=len(state.draft.failing))
    carried = {path.name for path in hugo.files}
    for kind in KINDS:
        lost = (before[kind] - after[0][kind]) | (before[kind] - after[1][kind])
        if kind == "pictures":
            lost |= Counter(
                name for name in before[kind] if name and (post.parent / name).is_file() and name not in carried
            )
        counts.update({kind: before[kind].total(), f"lost {kind}": lost.total()})
        if lost:
            print(f"{post}: lost {kind}: {', '.join(lost)}")
    for span in state.draft.failing:
        print(f"{post}: {span.reason} {span.text}")
    return counts


async def main(args):
    totals = {}
    with serve() as stand_in, tempfile.TemporaryDirectory() as scratch:
        stand_in.hook = answer_word_for_word
        desk = Desk(base_url=stand_in.url, model="stand-in", runs_dir=Path(scratch) / "runs", auto=True)
        for post in drawn(args.posts, args.count, args.seed):
            counts = totals.setdefault(post.relative_to(args.posts).parts[0], Counter())
            counts["posts"] += 1
            try:
                counts.update(await measured(desk, post.resolve(), Path(scratch)))
            except BadInput as error:
                print(f"{post}: did not finish: {error}")
    totals["All"] = sum(totals.values(), Counter())
    print_rows([row_for(blog, counts) for blog, counts in totals.items()])


def row_for(blog, counts):
    row = {"Blog": blog, "Finished": f"{counts['finished']} of {counts['posts']}"}
    row["Sentences flagged"] = f"{counts['flagged']} of {counts['sentences']}"
    return row | {f"{kind.title()} lost": f"{counts[f'lost {kind}']} of {counts[kind]}" for kind in KINDS}


def parser():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path, metavar="POSTS")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    return parser


if __name__ == "__main__":
    asyncio.run(main(parser().parse_args()))
