"""The zip archives in which office files and e-books are packed."""

from collections.abc import Callable
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from copydesk.sources.formats.document import Document, Unreadable, byline_in_properties, day_of, real_author

MAX_UNPACKED_BYTES = 200_000_000
MAX_UNPACK_RATIO = 200
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # how such a file starts, and a new one that has a password


def unpacked(data: bytes) -> ZipFile:
    if data.startswith(OLD_OFFICE):
        raise Unreadable("encrypted, or in an old Office format; save it in today's format, without a password")
    archive = ZipFile(BytesIO(data))
    # The stated sizes can be relied on: zipfile reads no further.
    if sum(part.file_size for part in archive.infolist()) > min(MAX_UNPACKED_BYTES, MAX_UNPACK_RATIO * len(data)):
        raise Unreadable("an archive that unpacks far past its size; export it as PDF or text")
    return archive


def xml_in(archive: ZipFile, name: str) -> Any:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(archive.read(name), parser)


def rewritten(archive: ZipFile, folder: str, change: Callable[[Any], None]) -> bytes:
    """The archive, with a change made to each XML part whose name starts with `folder`."""
    from lxml import etree

    packed = BytesIO()
    with ZipFile(packed, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            if name.startswith(folder) and name.endswith(".xml") and archive.getinfo(name).file_size:
                root = xml_in(archive, name)
                change(root)
                copy.writestr(name, etree.tostring(root))
            else:
                copy.writestr(name, archive.read(name))
    return packed.getvalue()


def attribute(element: Any, name: str, default: str = "") -> str:
    """In whichever namespace it is."""
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), default)


def properties_of(archive: ZipFile) -> Document:
    """The title, author and date of an Office or OpenDocument file."""
    names = {"docProps/core.xml", "meta.xml"}.intersection(archive.namelist())
    if not names:
        return Document("")
    root = xml_in(archive, min(names))
    author = real_author(root.findtext(".//{*}initial-creator") or root.findtext(".//{*}creator", ""))
    saved = root.findtext(".//{*}modified") or root.findtext(".//{*}date") or root.findtext(".//{*}created", "")
    date = day_of(saved) if author else ""  # with no author, the properties are those of a template
    return Document("", root.findtext(".//{*}title", "").strip(), author=byline_in_properties(author), date=date)


def without_anchors(document: Document) -> Document:
    """No address leads into such a file."""
    return document._replace(headings=[heading._replace(anchor="") for heading in document.headings])
