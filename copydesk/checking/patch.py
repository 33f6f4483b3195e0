"""The fixes of the proved errors, as a patch for `git apply`."""

import difflib
import io
import os
from pathlib import Path

from copydesk.checking.report import Report
from copydesk.domain.encoding import encoding_of
from copydesk.domain.errata import with_fixes

NO_LINE_END = b"\n\\ No newline at end of file\n"


def patch_root(reports: list[Report]) -> Path:
    """The folder to apply the patch in: the current one, unless a post lies outside it, which git would refuse."""
    folders = [report.file.resolve().parent for report in reports]
    here = Path.cwd().resolve()
    return here if all(folder.is_relative_to(here) for folder in folders) else Path(os.path.commonpath(folders))


def diff_of_fixes(report: Report, root: Path) -> bytes:
    """It is made from the file's own bytes, so that its encoding and its line ends stay.

    Raises UnicodeError if that encoding cannot hold a fix.
    """
    old = report.file.read_bytes()
    encoding = encoding_of(old) or "utf-8"
    proved = [erratum for erratum in report.errata if erratum.is_proved]
    text = old.decode(encoding, "surrogateescape")
    fixed = with_fixes(text, proved)
    if fixed == text:
        return b""
    new = fixed.encode(encoding, "surrogateescape")
    name = report.file.resolve().relative_to(root).as_posix()
    lines = difflib.diff_bytes(
        difflib.unified_diff, list(io.BytesIO(old)), list(io.BytesIO(new)), _quoted(f"a/{name}"), _quoted(f"b/{name}")
    )
    return b"".join(line if line.endswith(b"\n") else line + NO_LINE_END for line in lines)


def _quoted(name: str) -> bytes:
    """A file's name as git writes it: plain, or else quoted, with octal escapes."""
    raw = os.fsencode(name)
    escaped = b"".join(b"\\%03o" % byte if byte < 32 or byte in b'"\\' else bytes([byte]) for byte in raw)
    return raw if escaped == raw and b" " not in raw else b'"%s"' % escaped
