import pytest

from copydesk.domain.figures import missing_figures, missing_names, with_digits


@pytest.mark.parametrize(
    ("sentence", "evidence"),
    [
        ("It is 30% slower.", "thirty percent slower"),
        ("慢了三成。", "30% slower"),
        ("慢了百分之三十。", "30 percent slower"),
        ("It has 1.5 million users.", "用户有 150万"),
        ("It has 15,000 lines.", "15000 lines"),
        ("It came in Python 3.13.", "Python 3.13.5"),
        ("It was accepted on 16 June 2025.", "2025-06-16"),
        ("发布于2025年6月。", "released in June 2025"),
        ("It takes 10 ms.", "ten milliseconds"),
        ("One of the two is faster.", "nothing counted"),
        ("这是一个十分常见的问题。", "nothing counted"),
        ("It has three steps.", "分三步"),
        ("It has 7B parameters.", "70 亿参数"),
        ("It costs $0.5.", "$0.50"),
        ("It takes 10^6 steps.", "10⁶ steps"),
        ("It came in 2022.", "It came in 2022.¹⁰"),
        ("It runs on x86.", "nothing counted"),
        ("It is .5% slower.", "0.50% slower"),
        ("It takes 2.5 s.", "2.50 seconds"),
        ("It has 1,000,000 rows.", "ROWS = 1_000_000"),
        ("有 3 千万用户，2 万亿参数。", "30 million users and 2 trillion parameters"),
        ("始于 2020 年，历时 3 年。", "It began in 2020 and took three years."),
    ],
)
def test_figures_agree_however_they_are_spelled(sentence, evidence):
    assert missing_figures(sentence, evidence) == []


@pytest.mark.parametrize(
    ("sentence", "evidence", "missing"),
    [
        ("It came in 3.14.", "It came in 3.13.", "3.14"),
        ("It came in 3.1.", "It came in 3.10.", "3.1"),
        ("It takes 10 ms.", "It takes 10 seconds.", "10 ms"),
        ("It is 3% slower.", "It is 3.5% slower.", "3%"),
        ("It has 3 workers.", "Python 3.13", "3"),
        ("It takes 106 steps.", "10⁶ steps", "106"),
        ("There are four phases.", "There are three phases.", "4"),
        ("It is kept for 2 years.", "It is kept for 2 days.", "2 years"),
        ("保留 3 天。", "保留 3 年。", "3 days"),
        ("It sends 100 Gbps.", "It sends 100 Mbps.", "100 Gbps"),
        ("It runs at 3 MHz.", "It runs at 3 GHz.", "3 MHz"),
        ("It holds 5 PB.", "It holds 5 TB.", "5 PB"),
        ("It is .5% slower.", "It is 5% slower.", "0.5%"),
        ("有 3 万亿条。", "有 3 万条。", "3000000000000"),
        ("慢了四成。", "30% slower", "40%"),
        ("It shipped in March 2025.", "It shipped in June 2025.", "March"),
    ],
)
def test_a_changed_figure_is_named(sentence, evidence, missing):
    assert [str(figure) for figure in missing_figures(sentence, evidence)] == [missing]


def test_names_must_be_in_the_source():
    source = "Sam Gross wrote the plan to remove the global interpreter lock."
    assert missing_names("Removing the GIL was planned by Sam Gross.", source) == []
    assert missing_names("Removing the GIL was planned by Eric Gross.", source) == ["Eric"]


def test_evidence_gives_a_month_after_any_word():
    assert not missing_figures("It came out in December of 1865.", "By December she had finished it, in 1865.")


def test_a_country_names_its_people():
    assert not missing_names("It was the Libyan war.", "They were in Libya.")


@pytest.mark.parametrize(
    ("words", "digits"),
    [
        ("Twenty-one and a hundred", "21 and a 100"),
        ("two million three hundred thousand and four", "2300004"),
        ("nineteen hundred, nineteen ninety", "1900, 19 90"),
        ("one point two five at one point", "1.25 at 1 point"),
        ("five and six", "5 and 6"),
        ("the one hundred and fifth", "the 105th"),
        ("ten seconds", "10 seconds"),
        ("one-off, someone's, import os", "one-off, someone's, import os"),
    ],
)
def test_number_words_become_digits(words, digits):
    assert with_digits(words) == digits
