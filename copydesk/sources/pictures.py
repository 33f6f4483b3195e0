"""Opens a picture that the author names, without its metadata, and finds the caption that they gave it.

Only the file's container is read, so no imaging library is needed and no pixel changes.
"""

import re
import struct
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from copydesk.domain.text import digest, slugify
from copydesk.markdown import inlines_in, parse_blocks, plain_text
from copydesk.sources.files import bytes_of
from copydesk.sources.formats import PICTURE_SUFFIXES
from copydesk.sources.formats.document import Unreadable
from copydesk.sources.web.urls import is_url

LARGEST = 10_000_000  # bytes

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PNG_KEPT = re.compile(rb"IHDR|PLTE|IDAT|IEND|tRNS|gAMA|cHRM|sRGB|iCCP|cICP|sBIT|pHYs|acTL|fcTL|fdAT")
WEBP_KEPT = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
WEBP_METADATA_FLAGS = 0b1100
JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # these others occur inside the compressed pixels
JPEG_END, JPEG_COMMENT, JPEG_APPLICATIONS = 0xD9, 0xFE, range(0xE0, 0xF0)
JPEG_COLOUR_SEGMENTS = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")
EXIF, ORIENTATION = b"Exif\0\0", 0x0112


class Picture(NamedTuple):
    location: str
    format: str  # png, jpeg or webp
    data: bytes

    @property
    def base64(self) -> str:
        return b64encode(self.data).decode()

    @property
    def asset_path(self) -> str:
        return f"assets/{digest(self.base64)[:6]}/{slugify(Path(self.location).stem)}.{self.format}"


def is_picture_file(location: str) -> bool:
    return not is_url(location) and location.lower().endswith(PICTURE_SUFFIXES) and Path(location).is_file()


def open_picture(location: str) -> Picture:
    """Raises Unreadable for a file that is no whole picture."""
    data = bytes_of(Path(location))
    if len(data) > LARGEST:
        raise Unreadable(f"too large: the limit is {LARGEST // 10**6} MB a picture; scale it down")
    try:
        if data.startswith(PNG_SIGNATURE):
            return Picture(location, "png", _bare_png(data))
        if data.startswith(b"\xff\xd8"):
            return Picture(location, "jpeg", _bare_jpeg(data))
        if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
            return Picture(location, "webp", _bare_webp(data))
    except (struct.error, IndexError):
        raise Unreadable("damaged or cut short; save or export it again") from None
    raise Unreadable("not a PNG, JPEG or WebP picture; save it as one")


def caption_in(texts: Iterable[str], location: str) -> str:
    """The alt text with which one of these Markdown texts shows the picture."""
    name = Path(location).name
    for text in texts:
        for image in inlines_in(parse_blocks(text)) if "![" in text else []:
            caption = plain_text(image.label)
            if image.kind == "image" and PurePosixPath(unquote(image.target)).name == name and caption:
                return caption
    return ""


def _bare_png(data: bytes) -> bytes:
    kept, at, name = [PNG_SIGNATURE], len(PNG_SIGNATURE), b""
    while name != b"IEND":  # an editor may leave what was cropped away after the end
        size, name = struct.unpack_from(">I4s", data, at)
        if PNG_KEPT.fullmatch(name):
            kept.append(data[at : at + size + 12])
        at += size + 12
    return b"".join(kept)


def _bare_webp(data: bytes) -> bytes:
    kept, at = bytearray(b"WEBP"), 12
    while at < 8 + struct.unpack_from("<I", data, 4)[0]:
        name, size = struct.unpack_from("<4sI", data, at)
        chunk = bytearray(data[at : at + 8 + size + size % 2])
        if name == b"VP8X":
            chunk[8] &= ~WEBP_METADATA_FLAGS
        if name in WEBP_KEPT:
            kept += chunk
        at += 8 + size + size % 2
    return b"RIFF" + struct.pack("<I", len(kept)) + kept


def _bare_jpeg(data: bytes) -> bytes:
    kept, at = [data[:2]], 2
    while marker := JPEG_MARKER.search(data, at):
        kept.append(data[at : marker.start()])
        kind = marker[0][1]
        if kind == JPEG_END:  # a phone may put more pictures after it, each with its own metadata
            return b"".join([*kept, marker[0]])
        at = marker.end() + struct.unpack_from(">H", data, marker.end())[0]
        content = data[marker.end() + 2 : at]
        is_metadata = kind == JPEG_COMMENT or kind in JPEG_APPLICATIONS
        if not is_metadata or content.startswith(JPEG_COLOUR_SEGMENTS):
            kept.append(data[marker.start() : at])
        elif content.startswith(EXIF):
            kept.append(_orientation_alone(content.removeprefix(EXIF)))
    raise IndexError("the picture has no end")


def _orientation_alone(exif: bytes) -> bytes:
    """A segment that says only which way is up, without which a phone's photograph would lie on its side."""
    order = "<" if exif.startswith(b"II") else ">"
    [first] = struct.unpack_from(f"{order}I", exif, 4)
    [count] = struct.unpack_from(f"{order}H", exif, first)
    for entry in range(count):
        tag, _, _, value = struct.unpack_from(f"{order}HHIH", exif, first + 2 + 12 * entry)
        if tag == ORIENTATION:
            content = EXIF + b"MM\0*" + struct.pack(">IHHHIHHI", 8, 1, ORIENTATION, 3, 1, value, 0, 0)
            return b"\xff\xe1" + struct.pack(">H", len(content) + 2) + content
    return b""
