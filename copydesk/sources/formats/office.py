"""Slides, sheets, OpenDocument and RTF, through anydoc. It comes with the `office` extra."""

from html import escape
from typing import Any

from copydesk.sources.formats import office_marks
from copydesk.sources.formats.archive import properties_of, rewritten, unpacked, without_anchors
from copydesk.sources.formats.document import Document, Unreadable
from copydesk.sources.formats.markdown import with_headings
from copydesk.sources.formats.markup import make_as_printed, markdown_of, tree_of


def read_slides(data: bytes) -> Document:
    archive = unpacked(data)
    return _converted(rewritten(archive, "ppt/", office_marks.mend_slide), properties_of(archive))


def read_sheets(data: bytes) -> Document:
    archive = unpacked(data)
    return _converted(rewritten(archive, "xl/", office_marks.sheet_mender(archive)), properties_of(archive))


def read_open_document(data: bytes) -> Document:
    archive = unpacked(data)
    return _converted(rewritten(archive, "content", office_marks.content_mender(archive)), properties_of(archive))


def read_rtf(data: bytes) -> Document:
    return _converted(office_marks.mended_rtf(data), Document(""))


def _converted(data: bytes, properties: Document) -> Document:
    try:
        import anydoc
    except ImportError:
        raise Unreadable('needs the office reader; run pip install ".[office]"') from None
    try:
        document = anydoc.to_document(data)
    except anydoc.EncryptedError:
        raise Unreadable("encrypted; save a copy without the password") from None
    except anydoc.ResourceLimitError:
        raise Unreadable("too large when it is unpacked; give the part that you need") from None
    page = _Page([note.id for note in document.notes])
    notes = [f"<p>{page.marks[note.id]}</p>{page.blocks(note.blocks)}" for note in document.notes]
    tree = tree_of(page.blocks(document.blocks) + "".join(notes))
    make_as_printed(tree)
    return without_anchors(with_headings(properties._replace(text=markdown_of(tree))))


class _Page:
    """Writes anydoc's model as HTML, from where it is read as any page is."""

    def __init__(self, notes: list[str]) -> None:
        self.marks = {note: f"[{number}]" for number, note in enumerate(notes, 1)}

    def blocks(self, blocks: list[Any]) -> str:
        return "".join(map(self._block, blocks))

    def _block(self, block: Any) -> str:
        match block.kind:
            case "heading":
                return f"<h{block.level}>{self._inlines(block.content)}</h{block.level}>"
            case "paragraph":
                return f"<p>{self._inlines(block.content)}</p>"
            case "list":
                tag = "ul" if block.list.marker == "bullet" else "ol"
                items = "".join(f"<li>{self.blocks(item.blocks)}</li>" for item in block.list.items)
                return f'<{tag} start="{block.list.start}">{items}</{tag}>'
            case "table":
                return f"<table>{''.join(map(self._row, block.table.grid))}</table>"
            case "block_quote":
                return f"<blockquote>{self.blocks(block.blocks)}</blockquote>"
            case "code_block":
                return f"<pre>{escape(block.text)}</pre>"
            case "math":
                return f"<p>${escape(block.text)}$</p>"
        return ""

    def _row(self, slots: list[Any]) -> str:
        html = "<tr>"
        for slot in slots:
            cell = slot.cell
            if cell:  # or a merged cell covers the slot
                html += f'<td colspan="{cell.col_span}" rowspan="{cell.row_span}">{self.blocks(cell.blocks)}</td>'
        return f"{html}</tr>"

    def _inlines(self, inlines: list[Any]) -> str:
        return "".join(map(self._inline, inlines))

    def _inline(self, inline: Any) -> str:
        match inline.kind:
            case "text":
                return "" if inline.style.strike else escape(inline.text)
            case "link":
                return self._inlines(inline.content)
            case "math":
                return f"${escape(inline.text)}$"
            case "note_ref":
                return self.marks.get(inline.note_id, "")
            case "line_break":
                return "<br>"
            case "checkbox":
                return "[x] " if inline.checked else "[ ] "
        return ""
