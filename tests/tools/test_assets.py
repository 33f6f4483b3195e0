"""Charts and the post's program, from the Writer's tool calls to the run's folder."""

import json
import re
import shutil
from pathlib import Path

import pytest
from lxml import etree

from copydesk.domain.assets import Chart, Columns
from copydesk.tools.charts import SVG, draw_chart
from copydesk.tools.tables import find_table, points_in
from tests.answers import answer
from tests.answers.tools import call, results

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
CSV = "mode,writes per second\nrollback journal,1250\nwrite-ahead log,8400\n"
WORDS = {"kind": "bar", "title": "The log is faster", "alt": "The write-ahead log: 8400"}
PROGRAM = "echo size,square\nfor size in 11 12 13; do echo $size,$((size * size)); done\n"
WRITE_PROGRAM = f"cat > squares.sh <<'END'\n{PROGRAM}END\n"


def csv_chart(request, **changes):
    key = re.search(r"\[(p\d+)\]\s\| mode", request.prompt)[1]
    return call("chart", table=key, **({"x": "mode", "y": ["writes per second"]} | WORDS | changes))


def run_chart(request):
    key = re.match(r"\[(r\d+)\]", results(request.body)[0])[1]
    return call("chart", table=key, kind="line", x="size", y=["square"], title="Squares", alt="Square by size")


def shell(command):
    return lambda request: call("run", command=command)


def attach(file):
    return lambda request: call("attach", file=file)


def writer_calls(model, *steps, more=""):
    """The Writer makes each call in turn, and ends its draft with the Markdown that it got. Returns what it read."""
    read = []

    def hook(request):
        if request.role != "writer" or "<requests>" in request.prompt:
            return None
        read[:] = results(request.body)
        if len(read) < len(steps):
            return request.give(steps[len(read)](request))
        given = re.findall(r"(?m)^!\[.*$|^Link it as .*", "\n".join(read))
        given = [line.replace("Link it as", "I think you should rerun") for line in given]
        return request.reply(answer(request.body).replace("</post>", "\n" + "\n\n".join([*given, more]) + "\n</post>"))

    model.hook = hook
    return read


def assets_of(run):
    return json.loads((run.dir / "evidence.json").read_bytes())["assets"]


def words_in(svg):
    return [text.text for text in etree.fromstring(svg).iter(f"{{{SVG}}}text")]


@pytest.fixture
def with_csv(write):
    Path("speed.csv").write_text(CSV)
    return lambda *flags, **options: write("-s", "speed.csv", *flags, **options)


def test_a_chart_of_the_authors_csv_is_in_the_post_with_its_receipt(with_csv, model):
    writer_calls(model, csv_chart)
    run = with_csv()
    (asset,) = assets_of(run)
    (receipt,) = asset["receipts"]
    assert run.code == 0 and f"![{WORDS['alt']}]({asset['path']})" in run.final
    assert {"The log is faster", "write-ahead log", "8400", "1250"} <= {
        *words_in((run.dir / asset["path"]).read_text())
    }
    table = (run.dir / f"sources/{receipt['source']}.txt").read_text()
    assert table[receipt["start"] : receipt["end"]] == receipt["quote"] == table.strip()
    readers = [r for r in model.requests if r.role in ("researcher", "outliner", "writer", "critic")]
    (tools,) = {tuple(tool["function"]["name"] for tool in request.body["tools"]) for request in readers}
    assert "chart" in tools and "attach" not in tools


@pytest.mark.parametrize(
    "changes, why", [({"title": "It makes 9,999 writes"}, "9999"), ({"y": ["reads"]}, "no table"), ({"y": []}, "two")]
)
def test_a_chart_that_the_table_does_not_bear_out_is_refused(with_csv, model, changes, why):
    read = writer_calls(model, lambda request: csv_chart(request, **changes))
    run = with_csv()
    assert read[0].startswith("No chart") and why in read[0] and not assets_of(run)


def test_a_false_alt_text_is_mended_and_the_chart_stays(with_csv, model):
    writer_calls(model, lambda request: csv_chart(request, alt="The write-ahead log makes 9100 writes a second"))
    run = with_csv()
    assert run.code == 0 and "9100" not in run.final and f"]({assets_of(run)[0]['path']})" in run.final


def test_a_chart_survives_a_crash_and_comes_back_if_its_file_is_lost(with_csv, cli, model):
    writer_calls(model, csv_chart)
    usual = model.hook
    model.hook = lambda r: r.send(401, {}) if r.role == "writer" and results(r.body) else usual(r)
    stopped = with_csv()
    assert stopped.code == 4
    state = json.loads((stopped.dir / "state.json").read_bytes())
    (stopped.dir / "state.json").write_text(json.dumps(state | {"assets": []}))  # as if it had been killed

    model.requests.clear()
    model.hook = usual
    run = cli("resume")
    assert all(results(request.body) for request in model.asked("writer") if "<requests>" not in request.prompt)
    path = run.dir / assets_of(run)[0]["path"]
    drawn = path.read_text()
    path.unlink()
    cli("resume")
    assert path.read_text() == drawn


def test_undo_brings_back_a_chart_that_was_cut(with_csv, cli, model):
    writer_calls(model, csv_chart)
    run = with_csv(typed=["", "", "exit"])
    (asset,) = assets_of(run)
    (run.dir / "final.md").write_text(re.sub(r"(?m)^!\[.*\n", "", run.final))
    assert not assets_of(cli("resume", typed=["exit"]))
    run = cli("resume", typed=["/undo", "exit"])
    assert assets_of(run) == [asset] and asset["path"] in run.final and (run.dir / asset["path"]).exists()


def test_a_refresh_draws_the_chart_from_the_changed_csv(with_csv, cli, model):
    writer_calls(model, csv_chart)
    with_csv()
    Path("speed.csv").write_text(CSV.replace("1250", "1375"))
    run = cli("refresh", "latest", "--auto")
    (asset,) = assets_of(run)
    assert "1375" in words_in((run.dir / asset["path"]).read_text()) and "1375" in asset["receipts"][0]["quote"]
    assert asset["path"] in run.final


def test_a_translation_has_the_chart_in_its_own_language(with_csv, cli, model):
    writer_calls(model, csv_chart)
    (original,) = assets_of(with_csv())
    run = cli("translate", "latest", "--lang", "zh")
    (asset,) = assets_of(run)
    words = words_in((run.dir / asset["path"]).read_text())
    assert asset["receipts"] == original["receipts"] and f"]({asset['path']})" in run.final
    assert "8400" in words and re.search("[一-鿿]", words[0])


@needs_sandbox
@pytest.mark.parametrize(
    "commands", [[f"{WRITE_PROGRAM}bash squares.sh"], ["true", WRITE_PROGRAM, "bash ./squares.sh"]]
)
def test_a_program_that_was_run_is_linked_from_the_post(write, model, commands):
    writer_calls(model, *map(shell, commands), attach("squares.sh"))
    run = write("--run-code")
    (asset,) = assets_of(run)
    assert asset["kind"] == "program" and f"[squares.sh]({asset['path']})" in run.final
    assert (run.dir / asset["path"]).read_text() == PROGRAM and PROGRAM.strip() in asset["receipts"][0]["quote"]


@needs_sandbox
@pytest.mark.parametrize(
    "command, file",
    [
        (f"{WRITE_PROGRAM}cat squares.sh", "squares.sh"),
        (f"{WRITE_PROGRAM}bash squares.sh; sed -i '$d' squares.sh", "squares.sh"),
        (f"{WRITE_PROGRAM}bash squares.sh; exit 1", "squares.sh"),
        ("true", "../../state.json"),
    ],
)
def test_a_file_that_was_not_run_as_it_stands_is_not_attached(write, model, command, file):
    read = writer_calls(model, shell(command), attach(file))
    assert not assets_of(write("--run-code")) and read[1].startswith("Nothing was attached")


@needs_sandbox
def test_a_chart_shows_what_a_run_printed(write, model):
    writer_calls(model, shell(PROGRAM), run_chart)
    (asset,) = assets_of(write("--run-code"))
    assert asset["receipts"][0]["quote"] == "size,square\n11,121\n12,144\n13,169"


@needs_sandbox
def test_a_model_cannot_chart_values_by_printing_them(write, model):
    read = writer_calls(model, shell("echo size,square; echo 1,70.5; echo 2,900"), run_chart)
    assert not assets_of(write("--run-code")) and "typed in the program" in read[1]


def values_in(text, group_by=""):
    columns = Columns(x="n", y=["ms"], group_by=group_by)
    points = points_in(find_table(text, 0, len(text), columns, near=0), columns)
    return [(point.series, point.label, point.value) for point in points]


@pytest.mark.parametrize(
    "text",
    [
        "| n | ms |\n|---|--:|\n| a | 1,200 |\n| b | -0.5 |\n| c | |",
        'Warming up\nn,ms\na,"1,200"\nb,-.5\n\nDone',
        "n\tms\na\t1.2e3\nb\t−0.5\nc\tN/A",
        "n     ms\n---- ----\na     1200 ms\nb     -0.5 ms\nThat is all of it.",
        "| n | ms |\n| a | 1.200,0 |\n| b | -0,5 |",
    ],
)
def test_tables_are_read_as_programs_and_spreadsheets_write_them(text):
    assert values_in(text) == [("ms", "a", 1200), ("ms", "b", -0.5)]


@pytest.mark.parametrize(
    "text, why",
    [
        ("n,ms\na,900 ms\nb,1.2 s", "different units"),
        ("n,ms\na,1\nb,slow", "not a number"),
        ("n,ms\na,1\na,2", "group_by"),
        ("n ms\na 1\nb 2\ntwo words 3\nc 4", "does not fit"),
    ],
)
def test_a_table_that_would_mislead_is_refused(text, why):
    with pytest.raises(ValueError, match=why):
        values_in(text)


def test_a_column_can_name_the_series():
    assert values_in("n,ms,way\n1,5,old\n1,3,new", group_by="way") == [("old", "1", 5), ("new", "1", 3)]


def drawn(kind, values):
    points = [{"series": "s", "label": label, "value": value, "printed": str(value)} for label, value in values.items()]
    titles = {"title": "<b> & 图", "x_title": "x", "y_title": "y"}
    return etree.fromstring(draw_chart(Chart(kind=kind, columns=Columns(x="x", y=["y"]), points=points, **titles)))


def test_bars_are_as_long_as_their_values():
    _, short, long = drawn("bar", {"a": 100, "b": 400}).iter(f"{{{SVG}}}rect")
    assert float(long.get("width")) / float(short.get("width")) == pytest.approx(4, rel=0.01)


@pytest.mark.parametrize(
    "labels, ratio",
    [
        (["1", "2", "5"], 3),
        (["2024-01-01", "2024-01-02", "2024-01-04"], 2),
        (["3.9", "3.10", "3.13"], 1),
        (["10", "100", "1,000"], 1),
    ],
)
def test_a_line_spaces_its_points_by_what_their_labels_mean(labels, ratio):
    dots = drawn("line", dict(zip(labels, [1, 2, 3], strict=True))).iter(f"{{{SVG}}}circle")
    first, second, third = [float(dot.get("cx")) for dot in sorted(dots, key=lambda dot: -float(dot.get("cy")))]
    assert (third - second) / (second - first) == pytest.approx(ratio, rel=0.01)
