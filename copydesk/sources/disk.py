"""Reads one file from the disk."""

import os
from pathlib import Path

from copydesk.domain.evidence import Skipped, Source
from copydesk.sources.checkout import Checkout
from copydesk.sources.formats import READERS, parse, reader_for
from copydesk.sources.formats.code import read_code, read_python
from copydesk.sources.formats.document import Unreadable

CODE_READERS = (read_code, read_python)
MAX_FILE_BYTES = 100_000_000
NOT_TEXT = (
    ".png .jpg .jpeg .gif .webp .svg .ico .bmp .tif .tiff .heic .psd .mp3 .wav .ogg .m4a .mp4 .mov .webm .mkv "
    ".zip .gz .tgz .bz2 .xz .zst .7z .rar .tar .jar .whl .woff .woff2 .ttf .otf .doc .xls .ppt .pages .numbers "
    ".exe .dll .so .dylib .o .a .class .pyc .wasm .bin .db .sqlite .parquet .npy .pt .onnx .gguf .safetensors"
)


def read_file(file: Path, checkout: Checkout | None, location: str) -> tuple[Source | None, list[Skipped]]:
    """Raises Unreadable. In a repository, a file has its permalink, and code is called by its path."""
    name = format_name(file)  # before reading what may be a film
    data = bytes_of(file)
    source, scans = parse(data, name, location)
    if source and name != file.name:  # text of an unknown kind
        source.is_code = True
    if source and checkout:
        path = file.relative_to(checkout.top).as_posix()
        source.url = source.url or checkout.link(path, data)
        is_code = reader_for(name) in CODE_READERS
        if source.title == Path(name).stem and (is_code or source.url):  # the path of a private note stays private
            source.title = storable(f"{checkout.name}/{path}")
    return source, scans


def storable(path: str | Path) -> str:
    """A name that is not UTF-8 could not be stored."""
    return os.fsencode(path).decode(errors="replace")


def format_name(file: Path) -> str:
    """The file's name, with .txt after a suffix that may be text. Raises Unreadable for one that is not."""
    suffix = file.suffix.lower()
    name = file.name if suffix in READERS or suffix in NOT_TEXT.split() else f"{file.name}.txt"
    reader_for(name)
    return name


def bytes_of(file: Path) -> bytes:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise Unreadable(f"too large: the limit is {MAX_FILE_BYTES // 10**6} MB a file; split it")
        if not (file.is_file() or file.is_dir()):  # a pipe or a device may never end
            raise Unreadable("not a regular file")
        return file.read_bytes()
    except OSError as error:
        raise Unreadable(f"cannot be opened ({error.strerror})") from None
