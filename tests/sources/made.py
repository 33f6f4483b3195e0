"""Small files of each format, made for the tests."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from copydesk.sources.files import read_path
from copydesk.sources.formats import parse

PICTURE = "q 600 0 0 790 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "
FONTS = {"F": "Helvetica", "B": "Helvetica-Bold", "C": "Courier"}
OFFICE = "http://schemas.openxmlformats.org"
WORD_SPACES = f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:m="{OFFICE}/officeDocument/2006/math"'


def read(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    sources, skipped = read_path(folder / name)
    return sources[0] if sources else None, skipped


def source_of(name, content):
    return parse(content.encode() if isinstance(content, str) else content, name, name)[0]


def quoting(source, words):
    start = source.text.index(words)
    return source.receipt(start, start + len(words))


def typeset(*lines, x=50, y=700, font="F", size=12):
    shown = " ".join(f"({line}) '" for line in lines)
    return f"BT /{font} {size} Tf {size + 2} TL {x} {y} Td {shown} ET "


def pdf(*pages, trailer="", catalog="", more=()):
    """The objects in `more` are numbered on from those of the pages."""
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    fonts = "".join(f"/{key}<</Type/Font/Subtype/Type1/BaseFont/{name}>>" for key, name in FONTS.items())
    objects = [f"<</Type/Catalog/Pages 2 0 R{catalog}>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        layout = f"/MediaBox[0 0 612 792]/Resources<</Font<<{fonts}>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{layout}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(page)}>>\nstream\n{page}\nendstream")
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate([*objects, *more], 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def zipped(parts):
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return packed.getvalue()


def word(body, parts=None):
    document = f"<w:document {WORD_SPACES}><w:body>{body}</w:body></w:document>"
    return zipped({"word/document.xml": document, **(parts or {})})


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'
