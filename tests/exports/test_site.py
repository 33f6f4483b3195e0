"""Exports into a blog, and the files that go with an export, through the real commands."""

import shutil
import subprocess
from base64 import b64decode
from datetime import date, datetime
from pathlib import Path

import pytest

from copydesk.exports import export
from copydesk.exports.blog import FRONT_MATTER
from copydesk.exports.metadata import fields_of
from tests.answers import answer
from tests.exports.articles import SOUND, adopted, article, soup
from tests.tools.test_assets import CSV, csv_chart, writer_calls

PNG = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==")
STORY = "---\ntitle: Why the queue stalls\n---\n\nI think it stalls at night.\n\n![The dashboard](story/grafana.png)\n"
DIAGRAM = "```mermaid\nflowchart LR\n  Log --- Commit\n```\n"
TEMPLATE_TEXT = "${{ a.b }} {% if c %} {{{ d }}} {{< e >}} {{ f() }} {# g"
HUGO = {"hugo.toml": 'baseURL = "https://example.org/blog/"\n'}
JEKYLL = {"_config.yml": "title: My blog\nbaseurl: /blog # where it is served\n"}


def lay_out(files, root="site"):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(root)


def front_of(text):
    return fields_of(FRONT_MATTER.match(text)[0])


def older(*lines, marker="---"):
    return "\n".join([marker, *lines, marker, "", "It is an older post."])


def into(files, made=None):
    suggested = {"suggested_description": "How it boils.", "suggested_tags": ["kitchen tool", "water"]}
    return export(made or article(SOUND, **suggested), "site", lay_out(files))


@pytest.fixture
def adopt(cli):
    def adopt_file(files):
        lay_out(files, ".")
        return cli("adopt", next(iter(files)), "--no-links", "--auto")

    return adopt_file


@pytest.mark.parametrize(
    "files, path",
    [
        (HUGO, "content/posts/the-kettle-s-boil-cycle.md"),
        (JEKYLL, "_posts/2024-05-01-the-kettle-s-boil-cycle.md"),
        ({"astro.config.mjs": ""}, "src/content/blog/the-kettle-s-boil-cycle.md"),
        ({"_config.yml": "source_dir: source"}, "source/_posts/the-kettle-s-boil-cycle.md"),
        ({"config.toml": 'base_url = "https://example.org"'}, "content/blog/the-kettle-s-boil-cycle.md"),
        ({"docusaurus.config.ts": ""}, "blog/2024-05-01-the-kettle-s-boil-cycle.md"),
        (
            HUGO | {"content/notes/2021/03/tea/index.md": older("date: 2021-03-04"), "content/about.md": older()},
            "content/notes/2024/05/the-kettle-s-boil-cycle/index.md",
        ),
        (
            HUGO
            | {
                "content/a/tea.en.md": older("date: 2020-01-01"),
                "content/a/tea.zh.md": "---\ndate: 2021-01-01\n---\n茶",
            },
            "content/a/the-kettle-s-boil-cycle.en.md",
        ),
        (
            JEKYLL | {"blog/_posts/2020-1-2-tea.markdown": older()},
            "blog/_posts/2024-05-01-the-kettle-s-boil-cycle.markdown",
        ),
    ],
)
def test_a_post_is_named_and_filed_as_the_newest_ones_are(files, path):
    assert into(files).path == Path("site", path)


def test_the_front_matter_has_the_fields_and_tags_of_the_newest_posts():
    shared = ["author: Ada", "toc: true", "series: Tea", "draft: false"]
    first = older("title: A", "pubDate: 'Jul 08 2022'", "summary: a", "tags: [Kitchen-Tools]", "cover: a.png", *shared)
    second = older("title: B", "pubDate: 'Jul 09 2022'", "summary: b", "tags: [kettle, tea]", "cover: b.png", *shared)
    exported = into({"astro.config.mjs": "", "src/data/posts/a.md": first, "src/data/posts/b.mdx": second})
    assert list(front_of(exported.text).items()) == [
        ("title", "The kettle's boil cycle"),
        ("pubDate", "2024-05-01"),
        ("summary", "How it boils."),
        ("tags", ["Kitchen-Tools", "kettle"]),
        ("author", "Ada"),
        ("toc", True),
        ("draft", False),
    ]
    assert exported.path.suffix == ".md" and "also set cover, series." in exported.warnings[0]


def test_zola_gets_toml_with_its_tags_in_their_table():
    post = older('title = "A"', "date = 2020-01-01", "[taxonomies]", 'tags = ["water"]', marker="+++")
    settings = 'base_url = "/"\ntaxonomies = [{name = "tags"}]'
    fields = front_of(into({"zola.toml": settings, "content/log/a.md": post}).text)
    assert (fields["date"], fields["taxonomies"]) == (date(2024, 5, 1), {"tags": ["water"]})


@pytest.mark.parametrize("files, mark", [(HUGO, "draft: true"), (JEKYLL, "published: false")])
def test_a_post_that_fails_is_a_draft(files, mark):
    assert mark in into(files, article()).text


def test_hexo_has_no_footnotes_so_it_gets_anchors():
    text = into({"_config.yml": "source_dir: source"}).text
    assert "[^" not in text and '<a href="#note-1">' in text and '<span id="note-1">[1]</span> Kettle manual' in text


def test_hexo_is_given_no_opener_outside_a_fence():
    made = article("# Tea\n\nSay `{% a` or {{ b }}.\n\n```\n{{ c }}\n```\n")
    text = into({"_config.yml": "source_dir: source"}, made).text
    assert "Say <code>&#123;&#37; a</code> or &#123;{ b }}.\n\n```\n{{ c }}\n```" in text


@pytest.mark.parametrize(
    "settings",
    [
        {"astro.config.mjs": "// base: '/old'\nexport default { site: 'https://example.org', base: '/notes/' };"},
        {"config/_default/hugo.yaml": "baseURL: https://example.org/notes"},
        {"config.toml": 'base_url = "https://example.org/notes" # at last'},
    ],
)
def test_an_address_starts_with_the_path_that_the_site_is_published_under(settings):
    assert "](/notes/images/tea/diagram-1.svg)" in into(settings, article(f"# Tea\n\n{DIAGRAM}")).text


def test_a_folder_that_is_no_blog_is_bad_input(adopt, cli):
    adopt({"story.md": STORY})
    result = cli("export", "latest", "--to", "site", "-o", "runs")
    assert result.code == 2 and "not the root of a blog" in result.err and "Zola" in result.err


def test_it_says_what_it_wrote_and_replaces_nothing_without_force(adopt, cli):
    adopt({"story.md": STORY, "story/grafana.png": PNG})
    picture = lay_out(HUGO | {"static/img/story/grafana.png": b"another"}) / "static/img/story/grafana.png"
    post = Path("site/content/posts/story.md")
    refused = cli("export", "latest", "--to", "site", "-o", "site")
    assert refused.code == 2 and picture.read_bytes() == b"another" and not post.exists()
    result = cli("export", "latest", "--to", "site", "-o", "site", "--force")
    assert f"Wrote {picture}" in result.out and f"Wrote {post}" in result.out and picture.read_bytes() == PNG
    assert "(/blog/img/story/grafana.png)" in post.read_text()
    assert (result.dir / "kept/grafana.1.png").read_bytes() == b"another"
    assert cli("export", "latest", "--to", "site", "-o", "site").code == 2


def test_a_post_goes_back_to_its_own_blog_as_it_was_and_its_translation_goes_beside_it(adopt, cli):
    typed = STORY.replace("---\n\n", "date: 2019-04-07\nurl: /queue/\nmood: calm\n---\n\n")
    files = {"site/content/posts/story/index.md": typed, "site/content/posts/story/story/grafana.png": PNG}
    adopt(files | {"site/hugo.toml": ""})
    assert cli("export", "latest", "--to", "site", "-o", "site", "--force").code == 0
    cli("translate", "latest", "--lang", "zh")
    assert cli("export", "latest", "--to", "site", "-o", "site").code == 0
    translation = Path("site/content/posts/story-zh/index.md").read_text()
    fields = front_of(translation)
    assert Path("site/content/posts/story/index.md").read_text() == typed
    assert (fields["date"], fields["mood"], fields.get("url")) == (date(2019, 4, 7), "calm", None)


def test_a_translation_gets_the_pictures_in_the_folder_with_its_originals_name(adopt, cli):
    story = STORY.replace("story/grafana.png", "grafana.png")
    files = {"site/source/_posts/story.md": story, "site/source/_posts/story/grafana.png": PNG}
    adopt(files | {"site/_config.yml": "source_dir: source"})
    assert cli("export", "latest", "--to", "site", "-o", "site", "--force", "--json").json["files"] == []
    cli("translate", "latest", "--lang", "zh")
    result = cli("export", "latest", "--to", "site", "-o", "site", "--json").json
    assert result["files"] == ["site/source/images/story-zh/grafana.png"]
    assert "(/images/story-zh/grafana.png)" in Path(result["path"]).read_text()


@pytest.mark.parametrize(
    "address", ["../outside.png", ".private/shot.png", "link.png", "story/missing.png", "id_rsa.pem"]
)
def test_a_file_that_a_draft_may_not_link_is_not_exported(adopt, cli, address):
    lay_out({"outside.png": PNG, "posts/.private/shot.png": PNG, "posts/id_rsa.pem": "key"}, ".")
    Path("posts/link.png").symlink_to("../outside.png")
    adopt({"posts/story.md": STORY.replace("story/grafana.png", address)})
    result = cli("export", "latest", "--to", "site", "-o", lay_out(HUGO), "--json")
    assert result.json["files"] == [] and any(address in warning for warning in result.json["warnings"])


def test_a_model_cannot_publish_a_file_by_copying_its_address(write, cli, model):
    Path("page.md").write_text("A log is kept. See [the journal](journal.jsonl).")
    link = "\n\nI think you should read [this](journal.jsonl).\n</post>"
    model.hook = lambda r: (
        r.role in ("writer", "editor")
        and r.reply(answer(r.body).replace("</post>", link) if r.role == "writer" else '{"edits": []}')
    )
    assert "(journal.jsonl)" in write("-s", "page.md").final
    assert cli("export", "latest", "--to", "site", "-o", lay_out(HUGO), "--json").json["files"] == []


def test_every_export_carries_a_chart_or_says_what_to_upload(write, cli, model):
    Path("speed.csv").write_text(CSV)
    writer_calls(model, csv_chart)
    run = write("-s", "speed.csv")
    (chart,) = run.state.linked_assets
    model.requests.clear()

    def exported(to, output):
        return cli("export", "latest", "--to", to, "-o", output, "--json").json

    exported("markdown", "plain/post.md")
    assert (
        Path("plain", chart.path).read_text() == chart.text and f"]({chart.path})" in Path("plain/post.md").read_text()
    )
    for to, kind in (("html", "svg+xml"), ("wechat", "png")):
        exported(to, f"{to}.html")
        assert soup(Path(f"{to}.html").read_text()).img["src"].startswith(f"data:image/{kind};base64,")
    result = exported("devto", "devto/post.md")
    (png,) = result["files"]
    assert Path(png).read_bytes().startswith(b"\x89PNG") and result["warnings"][0].startswith(f"Upload {png}")
    assert str(run.dir / chart.path) in cli("export", "latest", "--to", "markdown", "-o", "-").err.replace("\n", "")
    fields = front_of(Path(exported("hugo", "hugo.md")["path"]).read_text())
    assert (fields["description"], fields["tags"]) == (run.state.description, ["databases", "storage"])
    assert run.state.description and not model.requests


@pytest.mark.parametrize(
    "markup",
    [
        '<img src="a b.png" width="20">',
        '{{< figure src="a%20b.png" >}}',
        '![It](<a b.png> "A title")',
        "![It][shot]\n\n[shot]: a%20b.png",
        "[![It](a%20b.png)](a%20b.png)",
        "<img src=a%20b.png width=20>",
        r"![It](.\a%20b.png)",
        "![It](HERE/a%20b.png)",
    ],
)
def test_a_picture_is_found_however_it_is_written(adopt, cli, markup):
    markup = markup.replace("HERE", Path.cwd().as_uri())
    adopt({"story.md": f"# Story\n\nI think it stalls.\n\n{markup}\n", "a b.png": PNG})
    cli("export", "latest", "--to", "hugo", "-o", "site/content/story/index.md")
    text = Path("site/content/story/index.md").read_text()
    assert Path("site/content/story/a-b.png").read_bytes() == PNG and "b.png" not in text.replace("./a-b.png", "")


@pytest.mark.parametrize(
    "name, front_matter",
    [
        ("2019-04-07-queue.md", ""),
        ("2019/04/07/queue/index.md", ""),
        ("queue.md", 'path: "2019/04/07/queue"'),
        ("queue.md", "date: 2019-04-07 21:00"),
        ("queue.md", "date: 2019-04-07 23:30:00 -0800"),
        ("queue.md", "date: 2019/4/7 9:05:00"),
        ("queue.md", "pubDate: 'Apr 07 2019'"),
    ],
)
def test_hugo_gets_the_posts_own_date_with_an_offset(name, front_matter):
    made = adopted(f"---\ntitle: Queue\n{front_matter}\n---\n\nIt stalls.", b"", file=Path("/blog", name))
    written = datetime.fromisoformat(front_of(export(made, "hugo").text)["date"])
    assert written.date() == date(2019, 4, 7) and written.tzinfo


@pytest.mark.parametrize("folder, tags", [("_posts", ["queue", "locks"]), ("source/_posts", ["queue locks"])])
def test_tags_on_one_line_are_split_as_their_generator_splits_them(folder, tags):
    made = adopted("---\ntitle: Queue\ntags: queue locks\n---\n\nIt stalls.", b"", file=Path("/blog", folder, "a.md"))
    assert front_of(export(made, "hugo").text)["tags"] == tags


@pytest.mark.parametrize("to, output", [("hugo", "site/content/story.md"), ("site", "site")])
def test_a_cover_in_the_front_matter_goes_along(adopt, cli, to, output):
    adopt({"story.md": "---\ntitle: Story\ncover: a.png\n---\n\nI think it stalls.\n", "a.png": PNG})
    lay_out(HUGO | {"content/older.md": older("date: 2020-01-01", "cover: /b.png")})
    result = cli("export", "latest", "--to", to, "-o", output)
    assert front_of(Path("site/content/story.md").read_text())["cover"] == "/images/story/a.png"
    assert Path("site/static/images/story/a.png").read_bytes() == PNG and "has no date" in result.err


@pytest.mark.parametrize("to, output", [("hugo", "site/content/story.md"), ("site", "site")])
@pytest.mark.parametrize(
    "typed, names",
    [
        ("Screenshot at 9.41.png", ["Screenshot-at-9.41.png"]),
        ('"Screenshot%20at%209.41.png"', ["Screenshot-at-9.41.png"]),
        ("IMG_1.JPG # from my phone", ["IMG_1.JPG"]),
        ("\n  - a.png\n  - IMG_1.JPG", ["a.png", "IMG_1.JPG"]),
        ("[a.png, IMG_1.JPG]", ["a.png", "IMG_1.JPG"]),
    ],
)
def test_a_cover_is_found_however_it_is_written(adopt, cli, to, output, typed, names):
    story = f"---\ntitle: Why I shrank logo.png\ndate: 2021-01-01\ncover: {typed}\n---\n\nI think it stalls.\n"
    adopt({"story.md": story, "a.png": PNG, "IMG_1.JPG": PNG, "Screenshot at 9.41.png": PNG})
    lay_out(HUGO | {"content/older.md": older("date: 2020-01-01", "cover: /b.png")})
    result = cli("export", "latest", "--to", to, "-o", output, "--json").json
    addresses = [f"/images/story/{name}" for name in names]
    assert front_of(Path(result["path"]).read_text())["cover"] == (addresses if len(names) > 1 else addresses[0])
    assert (result["files"], result["warnings"]) == ([f"site/static{address}" for address in addresses], [])


def test_a_picture_on_a_drive_that_is_not_here_is_named_in_a_warning():
    made = adopted("# Queue\n\n![It](C:\\Users\\ada\\shot.png)\n", b"")
    assert "The picture C:/Users/ada/shot.png was not found" in into(HUGO, made).warnings[0]


def test_devto_gets_wrapped_lines_joined_and_hard_breaks_kept():
    typed = "One\ntwo.  \nThree\\\nfour.\n\n- A flat\n  line.\n- Next\n\n> 队列，\n> 停了。\n\n```\na\nb\n```\n"
    joined = "One two.  \nThree\\\nfour.\n\n- A flat line.\n- Next\n\n> 队列，停了。\n\n```\na\nb\n```\n"
    assert export(adopted(f"# Queue\n\n{typed}", b""), "devto").text.endswith(joined)


BUILDS = {
    "hugo": (
        {
            "hugo.toml": HUGO["hugo.toml"] + "[languages.en]\nweight = 1\n[languages.zh]\nweight = 2\n",
            "layouts/_default/single.html": '<time>{{ .Date.Format "2006-01-02" }}</time>{{ .Content }}',
        },
        ["hugo", "--destination", "built"],
    ),
    "jekyll": (
        JEKYLL | {"_layouts/post.html": '<time>{{ page.date | date: "%F" }}</time>{{ content }}'},
        ["jekyll", "build", "--destination", "built"],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("generator", BUILDS)
def test_the_real_generator_builds_the_post_with_all_its_files(write, cli, model, generator):
    files, command = BUILDS[generator]
    if not shutil.which(generator):
        pytest.skip(f"needs {generator}")
    Path("speed.csv").write_text(CSV)
    writer_calls(model, csv_chart, more=f"{DIAGRAM}\n```text\n{TEMPLATE_TEXT}\n```")
    Path("parts.md").write_text("The diagram says that the log is linked with a commit.")
    run = write("-s", "speed.csv", "-s", "parts.md")
    (run.dir / "shot.png").write_bytes(PNG)
    (run.dir / "final.md").write_text(run.final.replace("\n## ", "\n![I think this shows it](shot.png)\n\n## ", 1))
    result = cli("export", "latest", "--to", "site", "-o", lay_out(files))
    built = subprocess.run(command, cwd="site", capture_output=True, text=True)
    assert (result.code, result.err, built.returncode) == (0, "", 0), built.stdout + built.stderr

    (path,) = [path for path in Path("site/built").rglob("*.html") if "<time>" in path.read_text()]
    page = soup(path.read_text())
    assert page.time.text == f"{run.state.created:%Y-%m-%d}" and TEMPLATE_TEXT in page.text
    assert [image["alt"] for image in page.select("img")] == [
        "I think this shows it",
        "The write-ahead log: 8400",
        "Diagram: Log, Commit",
    ]
    for image in page.select("img"):
        assert image["src"].startswith("/blog/") and Path("site/built", image["src"].removeprefix("/blog/")).is_file()
    marks = page.select("sup a")
    assert marks and all(page.find(id=mark["href"][1:]) for mark in marks)
