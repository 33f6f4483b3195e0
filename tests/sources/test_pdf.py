import pytest

from tests.sources.made import pdf, quoting, source_of, typeset

FULL = "The gateway writes each reading to its journal before it"


def text_of(*pages):
    return source_of("a.pdf", pdf(*pages)).text.strip()


def across(rows, places):
    """Drawn line by line, across the columns."""
    drawn = ""
    for at, row in enumerate(rows):
        drawn += "".join(typeset(cell, x=x, y=700 - 14 * at) for cell, x in zip(row, places, strict=True) if cell)
    return drawn


@pytest.mark.parametrize("count", [2, 3])
def test_columns_are_read_one_after_the_other(count):
    columns = [
        [f"Site {name} has six masts and", "sends all that they read by", "radio on each day."] for name in "ABC"
    ]
    text = text_of(across(zip(*columns[:count], strict=True), [40, 230, 420][:count]))
    assert text.split("\n\n") == [" ".join(column) for column in columns[:count]]


def test_a_table_is_read_by_rows_and_an_empty_cell_keeps_its_place():
    rows = [("Region", "Plan", "Read"), ("North", "Basic", "12"), ("", "Plus", "7")]
    assert text_of(across(rows, [50, 150, 250])) == "| Region | Plan | Read |\n| North | Basic | 12 |\n|  | Plus | 7 |"


@pytest.mark.parametrize(
    ("head", "tail", "joined"),
    [
        ("long-", "term", "long-term"),
        ("SHA-", "256", "SHA-256"),
        ("configu-", "ration", "configuration"),
        ("non-", "English", "non-English"),
        ("work-", "load", "workload"),
        ("load-", "cost", "load-cost"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line(head, tail, joined):
    text = text_of(typeset(f"{FULL} {head}", f"{tail} is sent. The long-term cost of a workload is work and load."))
    assert f" {joined} is sent" in text


def test_a_sentence_runs_on_past_footnote_footer_and_running_head():
    def page(number, *lines):
        return typeset("Field Guide", y=770) + typeset(*lines) + typeset(f"Page {number} of 2", y=40)

    first = page(1, FULL, "answers the sensor. Stop the gateway, and only then copy") + typeset("A note.", y=90, size=8)
    source = source_of("a.pdf", pdf(first, page(2, "the journal to the new disk.")))
    note, paragraph = source.text.strip().split("\n\n")
    assert (note, paragraph.partition(". ")[2]) == (
        "A note.",
        "Stop the gateway, and only then copy the journal to the new disk.",
    )
    assert [quoting(source, words).page for words in ("A note", "copy", "the journal to")] == [1, 1, 2]


def test_figures_at_the_edge_of_each_page_are_not_page_numbers():
    pages = [typeset(FULL, "answers.") + typeset(f"Total {total}", y=40) for total in (40, 95)]
    assert text_of(*pages).count("Total") == 2


def test_superscripts_and_subscripts():
    up, down, level = "/F 8 Tf 5 Ts", "/F 8 Tf -2 Ts", "/F 12 Tf 0 Ts"
    drawn = f"BT 50 700 Td {level} (It takes 10) Tj {up} (6) Tj {level} ( g of H) Tj {down} (2) Tj {level} (O.) Tj ET"
    assert text_of(drawn) == "It takes 10⁶ g of H₂O."


@pytest.mark.parametrize(
    ("stroke", "text"),
    [
        ("92 690 m 106 690 l", "It costs 55 euros."),
        ("92 684 m 106 684 l", "It costs 80 55 euros."),  # an underline
        ("20 690 m 590 690 l", "It costs 80 55 euros."),  # a chart's rule
    ],
)
def test_struck_words(stroke, text):
    assert text_of(typeset("It costs 80 55 euros.") + f"0.5 w {stroke} S") == text


def test_numbered_headings_and_their_like_but_no_comment_in_code():
    page = typeset("2 Set-up", font="B", size=14) + typeset(FULL, "answers:", y=670)
    page += typeset("# start it", "  run --now", y=630, font="C")
    page += typeset("3 Gateways serve each site.", y=580) + typeset("References", y=540, font="B", size=14)
    source = source_of("a.pdf", pdf(page))
    assert [heading.title for heading in source.headings] == ["2 Set-up", "References"]
    assert "```\n# start it\n  run --now\n```" in source.text


def test_headings_from_the_outline():
    outline = ["<</First 6 0 R/Last 6 0 R/Count 1>>", "<</Title(Song)/Parent 5 0 R/Dest[3 0 R/Fit]>>"]
    page = typeset("Larks nest on the ground.", "Song", "It lasts two minutes.")
    source = source_of("a.pdf", pdf(page, catalog="/Outlines 5 0 R", more=outline))
    assert [source.heading_at(source.text.index(words)) for words in ("Larks", "It lasts")] == ["", "Song"]


def test_borders_part_close_cells_and_a_merged_cell_is_in_each_row():
    page = across([("Site", "Plan", "Read")], [50, 100, 130]) + typeset("North", y=670)
    for y, plan, read in [(680, "Base", "12"), (660, "Plus", "7")]:
        page += typeset(plan, x=100, y=y) + typeset(read, x=130, y=y)
    rows = text_of(page + "0.5 w 128.5 640 m 128.5 700 l S").splitlines()
    assert rows == ["| Site | Plan | Read |", "| North | Base | 12 |", "| North | Plus | 7 |"]


def test_headings_that_are_only_large_and_bold():
    source = source_of("a.pdf", pdf(typeset("Limits", font="B", size=16) + typeset(FULL, "answers.", y=660)))
    assert source.heading_at(source.text.index("answers")) == "Limits"


def test_a_heading_under_two_columns_comes_after_both():
    columns = [[f"Site {name} has six masts and", "sends all that they read by", "radio each day."] for name in "AB"]
    page = across(zip(*columns, strict=True), [40, 230]) + typeset("Upkeep", f"{FULL} answers.", x=40, y=645)
    assert text_of(page).split("\n\n") == [*map(" ".join, columns), "Upkeep", f"{FULL} answers."]


def test_a_long_heading_in_plain_type_stays_apart_from_an_indented_paragraph():
    page = typeset("How the Gateway Keeps Every Reading") + typeset(FULL, x=62, y=686) + typeset("answers.", y=672)
    assert text_of(page).split("\n\n") == ["How the Gateway Keeps Every Reading", f"{FULL} answers."]
