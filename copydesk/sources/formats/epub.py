"""Reads the chapters of an EPUB, in the book's order."""

import posixpath
import re
from urllib.parse import unquote
from zipfile import ZipFile

from copydesk.sources.formats.document import Document, Unreadable, day_of, text_of
from copydesk.sources.formats.html_tree import make_as_printed, markdown_of, tree_of
from copydesk.sources.formats.markdown import with_headings
from copydesk.sources.formats.office import unpacked, without_anchors, xml_in

EMPTY_ELEMENT = re.compile(r"<(title|script|style|a|sup|sub|span)\b([^<>]*)/>")  # HTML would take it for an opening tag


def read_epub(data: bytes) -> Document:
    archive = unpacked(data)
    package_name = xml_in(archive, "META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    package = xml_in(archive, package_name)
    files = {item.get("id"): unquote(item.get("href")) for item in package.iter("{*}item")}
    folder = posixpath.dirname(package_name)
    spine = [files[entry.get("idref")] for entry in package.iter("{*}itemref")]
    names = dict.fromkeys(posixpath.normpath(posixpath.join(folder, name)) for name in spine)
    if _encrypted(archive) & names.keys():
        raise Unreadable("encrypted; give a copy without DRM")
    chapters = [_chapter(archive.read(name)) for name in names]
    document = Document(
        text="\n\n".join(filter(None, chapters)),
        title=package.findtext(".//{*}title", ""),
        author=", ".join(creator.text for creator in package.iter("{*}creator") if creator.text),
        date=day_of(package.findtext(".//{*}date", "")),
    )
    return without_anchors(with_headings(document))


def _encrypted(archive: ZipFile) -> set[str]:
    if "META-INF/encryption.xml" not in archive.namelist():
        return set()
    references = xml_in(archive, "META-INF/encryption.xml").iter("{*}CipherReference")
    return {unquote(reference.get("URI")) for reference in references}


def _chapter(xhtml: bytes) -> str:
    tree = tree_of(EMPTY_ELEMENT.sub(r"<\1\2></\1>", text_of(xhtml)))
    make_as_printed(tree)
    return markdown_of(tree)
