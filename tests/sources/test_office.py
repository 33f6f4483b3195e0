import sys

import pytest

from copydesk.sources.formats.document import Unreadable
from tests.sources.made import OFFICE, source_of, zipped

RELATED = f"{OFFICE}/officeDocument/2006/relationships"
OPEN = "urn:oasis:names:tc:opendocument:xmlns"


def links(**targets):
    rows = [f'<Relationship Id="{kind}" Type="{RELATED}/{kind}" Target="{path}"/>' for kind, path in targets.items()]
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{"".join(rows)}</Relationships>'


def deck(runs, notes):
    spaces = f'xmlns:p="{OFFICE}/presentationml/2006/main" xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:r="{RELATED}"'

    def sheet(tag, paragraph):
        body = '<p:nvSpPr><p:nvPr><p:ph type="body"/></p:nvPr></p:nvSpPr>'
        shape = f"<p:sp>{body}<p:txBody><a:p>{paragraph}</a:p></p:txBody></p:sp>"
        return f"<p:{tag} {spaces}><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:{tag}>"

    order = '<p:sldIdLst><p:sldId id="256" r:id="slide"/></p:sldIdLst>'
    return zipped(
        {
            "_rels/.rels": links(officeDocument="ppt/presentation.xml"),
            "ppt/presentation.xml": f"<p:presentation {spaces}>{order}</p:presentation>",
            "ppt/_rels/presentation.xml.rels": links(slide="slides/a.xml"),
            "ppt/slides/a.xml": sheet("sld", "".join(f"<a:r><a:rPr {how}/><a:t>{t}</a:t></a:r>" for t, how in runs)),
            "ppt/slides/_rels/a.xml.rels": links(notesSlide="../notes.xml"),
            "ppt/notes.xml": sheet("notes", f"<a:r><a:t>{notes}</a:t></a:r>"),
        }
    )


def workbook(rows, merged):
    spaces = f'xmlns="{OFFICE}/spreadsheetml/2006/main" xmlns:r="{RELATED}"'
    fonts = "<fonts><font/><font><strike/></font></fonts>"
    styles = '<cellXfs><xf fontId="0"/><xf fontId="0" numFmtId="9"/><xf fontId="1"/></cellXfs>'
    cells = "".join(f'<row r="{number}">{row}</row>' for number, row in enumerate(rows, 1))
    merges = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>'
    sheets = '<sheets><sheet name="Sites" sheetId="1" r:id="worksheet"/></sheets>'
    return zipped(
        {
            "_rels/.rels": links(officeDocument="xl/workbook.xml"),
            "xl/workbook.xml": f"<workbook {spaces}>{sheets}</workbook>",
            "xl/_rels/workbook.xml.rels": links(worksheet="a.xml", styles="styles.xml"),
            "xl/styles.xml": f"<styleSheet {spaces}>{fonts}{styles}</styleSheet>",
            "xl/a.xml": f"<worksheet {spaces}><sheetData>{cells}</sheetData>{merges}</worksheet>",
        }
    )


def test_slides_with_their_notes():
    runs = [("It is ", ""), ("80", 'strike="sngStrike"'), ("10", ""), ("6", 'baseline="30000"')]
    text = source_of("a.pptx", deck(runs, "Per day.")).text
    assert [line.lstrip("*> ") for line in text.split("\n\n")] == ["It is 10⁶", "Per day."]


def test_a_sheet_as_it_is_shown():
    def words(place, runs):
        return f'<c r="{place}" t="inlineStr"><is>{runs}</is></c>'

    area = '<r><t>m</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r>'
    rows = [
        words("A1", "<t>Site</t>") + words("B1", area) + words("C1", "<t>Used</t>"),
        words("A2", "<t>North</t>") + '<c r="B2"><v>40</v></c><c r="C2" s="1"><v>0.75</v></c>',
        '<c r="B3" s="2"><v>80</v></c><c r="C3" s="1"><v>0.02</v></c>',
    ]
    assert source_of("a.xlsx", workbook(rows, "A2:A3")).text.splitlines() == [
        "| Site | m² | Used |",
        "| --- | --- | --- |",
        "| North | 40 | 75% |",
        "| North |  | 2% |",
    ]


def test_open_document():
    spaces = " ".join(f'xmlns:{name}="{OPEN}:{name}:1.0"' for name in ("office", "style", "text"))
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text"><style:text-properties style:{how}/></style:style>'
        for name, how in [("up", 'text-position="super 58%"'), ("out", 'text-line-through-style="solid"')]
    )
    body = (
        '<text:h text:outline-level="1">Larks</text:h><text:p>It is <text:span text:style-name="out">80</text:span>'
        ' 10<text:span text:style-name="up">6</text:span>.</text:p>'
    )
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>"
    )
    source = source_of("a.odt", zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content}))
    assert (source.title, source.text) == ("Larks", "# Larks\n\nIt is 10⁶.")


def test_rtf():
    rtf = r"{\rtf1\ansi\ansicpg1252 The caf\'e9 has {\strike 80} 10{\super\insrsid1 6} g of H\sub 2\nosupersub O.\par}"
    assert source_of("a.rtf", rtf).text == "The café has 10⁶ g of H₂O."


def test_without_the_extra_the_fix_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "anydoc", None)
    with pytest.raises(Unreadable, match=r'pip install "\.\[office\]"'):
        source_of("a.rtf", r"{\rtf1 A}")
