"""The author's house style: their rules for every post, in a file beside the runs that they may edit."""

from pathlib import Path

from copydesk.domain.encoding import decode
from copydesk.domain.errors import BadInput
from copydesk.store.folder import write_atomically


def file_in(runs_dir: Path) -> Path:
    return runs_dir / "house_style.md"


def read(runs_dir: Path) -> str:
    file = file_in(runs_dir)
    text = decode(file.read_bytes()) if file.is_file() else ""
    if text is None:
        raise BadInput(f"{file} is not a text file. Save it as UTF-8, or delete it.")
    return text.strip()


def add(runs_dir: Path, rule: str) -> None:
    rules = read(runs_dir)
    if f"- {rule}" not in rules.splitlines():
        write_atomically(file_in(runs_dir), f"{rules}\n- {rule}\n".lstrip())
