import pytest

from copydesk.domain.figures import missing_figures
from copydesk.sources.library import Library
from copydesk.sources.passages import table_header
from tests.sources.made import quoting, source_of

HEADER, ROW = "| store | reads | writes |", "| Alder | 120 | 450 |"


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", "|"])
def test_a_row_is_read_as_cells(name, separator):
    source = source_of(name, "store,reads,writes\r\nAlder,120,450\r\n".replace(",", separator))
    assert source.text == f"{HEADER}\n{ROW}"
    [row] = Library([source]).evidence("Alder does 120", limit=1)
    assert (row.quote, row.line, table_header(row, source).quote) == (ROW, 2, HEADER)
    assert not missing_figures("Alder does 120 reads.", row.prose)
    assert missing_figures("Alder does 120,450 reads.", row.prose)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('a,b\n"120,450",x|y', "| a | b |\n| 120,450 | x\\|y |"),
        ("1,5;2,5\n3,5;4,5", "| 1,5 | 2,5 |\n| 3,5 | 4,5 |"),
        ("sep=;\na;b\n1;2", "| a | b |\n| 1 | 2 |"),
        ("Load test,\n# Monday, late, tired\n,\na,b\n,2\n3,4",
         "Load test\n# Monday, late, tired\n| a | b |\n|  | 2 |\n| 3 | 4 |"),
        ('a\tb\n"5 inch\t2\nc\t3', '| a | b |\n| "5 inch | 2 |\n| c | 3 |'),
        ('reads\n"1,200"', "| reads |\n| 1,200 |"),
    ],
)  # fmt: skip
def test_tables_as_people_save_them(content, text):
    assert source_of("a.csv", content).text == text


def test_a_row_has_its_line_in_the_file():
    source = source_of("a.csv", 'name,note\n\nAlder,"one\ntwo"\nBirch,x\nCedar,y')
    assert [quoting(source, name).line for name in ("name", "Alder", "Birch", "Cedar")] == [1, 3, 5, 6]
