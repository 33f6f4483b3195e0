"""A run's folder: finding it, locking it, and writing it so that a crash loses nothing."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from copydesk.domain.encoding import decode
from copydesk.domain.errors import BadInput
from copydesk.domain.text import digest, printable, slugify
from copydesk.state.evidence_file import evidence_of
from copydesk.state.stage_files import stage_views
from copydesk.state.state import State
from copydesk.store.migrations import read_state
from copydesk.store.runs import damaged, find_run

EDITABLE = ("outliner.md", "writer.md", "final.md")
MANY_SOURCES = 50  # from here on, one flush of the disk is quicker than one for each file


class Folder:
    """The files of one run."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def create(cls, runs_dir: Path, state: State) -> "Folder":
        name = f"{state.created:%Y%m%d-%H%M%S}-{slugify(state.topic)}"
        for attempt in count(1):
            path = runs_dir / (name if attempt == 1 else f"{name}-{attempt}")
            try:
                path.mkdir(parents=True)
                break
            except OSError as error:
                if not path.exists():
                    raise BadInput(f"Cannot create {path}: {error.strerror}. Choose another --runs-dir.") from None
        return cls(path)

    @classmethod
    def find(cls, run: str | Path, runs_dir: Path) -> "Folder":
        return cls(find_run(run, runs_dir))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other processes out. The system releases the lock when this process ends, however it ends."""
        try:
            lock = FileLock(self.path / ".lock").acquire(timeout=0)
        except Timeout:
            raise BadInput(f"Another copydesk process is working on {self.path}. Wait for it, or end it.") from None
        with lock:
            yield

    def remove(self) -> None:
        shutil.rmtree(self.path)

    def load(self, name: str = "state.json", with_sources: bool = True) -> State:
        """The state in `name`, which may be a snapshot. Without `with_sources`, the sources' texts are not read."""
        path = self.path / name
        try:
            state = State.model_validate(read_state(path))
            if with_sources:
                for source in state.sources or []:
                    path = self.path / source.text_file
                    source.text = path.read_bytes().decode()
        except (OSError, ValueError):
            raise damaged(path) from None
        state.run_dir = str(self.path)
        follow_move(state, self.path.resolve())
        return state

    def load_finished(self) -> State:
        """The state, if final.md shows its draft."""
        state = self.load()
        if state.markdown not in state.written.get("final.md", []):
            raise BadInput(f"The post in {self.path} is not finished. Finish it with `copydesk resume`.")
        return state

    def save_sources(self, state: State) -> None:
        """Writes the text of each source that is not stored yet."""
        # A power cut before the flush may have left a file empty.
        stored = {f"sources/{path.name}" for path in self.path.glob("sources/*.txt") if path.stat().st_size}
        new = [source for source in state.sources or [] if source.text_file not in stored]
        flush_once = len(new) > MANY_SOURCES and hasattr(os, "sync")  # Windows has none
        for source in new:
            write_atomically(self.path / source.text_file, source.text, flush=not flush_once)
        if flush_once:
            os.sync()

    def renew_sources(self, state: State) -> None:
        """Saves sources, and replaces changed texts: a change of white space keeps the id but moves the offsets."""
        for source in state.sources or []:
            path = self.path / source.text_file
            if path.exists() and path.read_bytes() != source.text.encode():
                write_atomically(path, source.text)
        self.save_sources(state)

    def save_assets(self, state: State) -> None:
        """Writes each asset that the draft links and the folder lacks. One that the author has changed stays theirs."""
        for asset in state.linked_assets:
            if not (self.path / asset.path).exists():
                write_atomically(self.path / asset.path, asset.data)

    def save(self, state: State, is_final: bool = False) -> None:
        """Writes the state and the stage files. With `is_final`, it writes final.md and evidence.json too."""
        self.save_sources(state)
        self.save_assets(state)
        state.keep_markdown()
        files = {f"{name}.md": text for name, text in stage_views(state).items() if text}
        texts = {name: text for name, text in files.items() if name in EDITABLE}
        digests = {name: digest(text) for name, text in files.items() if name not in EDITABLE}
        if is_final:
            files["evidence.json"] = json.dumps(evidence_of(state), ensure_ascii=False, indent=1)
            files["final.md"] = texts["final.md"] = state.markdown

        # Until the files are written, their old text and their new one are both ours, not an edit.
        records = [(state.written, texts), (state.shown, digests)]
        for record, new in records:
            record.update({name: list(dict.fromkeys([own, *record.get(name, [])])) for name, own in new.items()})
        self.save_state(state)
        for name, text in files.items():
            path = self.path / name
            if not path.exists() or path.read_bytes() != text.encode():
                write_atomically(path, text)
        if any(len(record[name]) > 1 for record, new in records for name in new):
            for record, new in records:
                record.update({name: [own] for name, own in new.items()})
            self.save_state(state)

    def save_state(self, state: State, name: str = "state.json") -> None:
        write_atomically(self.path / name, state.model_dump_json(indent=1))

    def is_edited(self) -> bool:
        state = self.load(with_sources=False)
        return any(self.edited(state, name) for name in EDITABLE)

    def edited(self, state: State, name: str) -> str | None:
        """The text of an editable file, if it is not what we wrote there."""
        path = self.path / name
        if name not in state.written or not path.exists():
            return None
        data = path.read_bytes()
        if data in [text.encode() for text in state.written[name]]:
            return None
        text = decode(data) or ""
        if not text.strip():
            fix = "Save it as UTF-8, or delete it to get the last version back."
            raise BadInput(f"{path} is empty, or not text. {fix}")
        return None if text in map(printable, state.written[name]) else text

    def changed_views(self, state: State) -> list[str]:
        """The stage files that a person has changed, although they are not read back."""
        changed = []
        for name, digests in state.shown.items():
            path = self.path / name
            if path.exists() and digest(path.read_bytes().decode(errors="replace")) not in digests:
                changed.append(name)
        return changed

    def keep(self, name: str) -> Path:
        """Copies a file that a person changed to kept/, where nothing is ever overwritten."""
        return self.keep_bytes(name, (self.path / name).read_bytes())

    def keep_bytes(self, name: str, data: bytes) -> Path:
        stem, suffix = Path(name).stem, Path(name).suffix or ".md"
        (self.path / "kept").mkdir(exist_ok=True)
        for number in count(1):
            copy = self.path / "kept" / f"{stem}.{number}{suffix}"
            if not copy.exists():
                copy.write_bytes(data)
            if copy.read_bytes() == data:
                break
        return copy

    def keep_round(self, stage: str, text: str) -> None:
        """Keeps a stage's output as stage.1.md, stage.2.md and so on."""
        earlier = list(self.path.glob(f"{stage}.*.md"))
        write_atomically(self.path / f"{stage}.{len(earlier) + 1}.md", text)

    def snapshot(self, state: State) -> None:
        """Keeps the state before a change. What was undone before it can no longer be redone."""
        self.put_on("undo", state)
        for name in self.snapshots("redo"):
            (self.path / name).unlink()

    def put_on(self, pile: str, state: State) -> None:
        """Stores the state as the newest snapshot of `pile`, which is "undo" or "redo"."""
        self.save_state(state, f"{pile}/{len(self.snapshots(pile)) + 1:04}.json")

    def snapshots(self, pile: str = "undo") -> list[str]:
        return sorted(f"{pile}/{path.name}" for path in self.path.glob(f"{pile}/*.json"))


def write_atomically(path: Path, text: str | bytes, flush: bool = True) -> None:
    """After a crash the file has either its old content or its new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(text.encode() if isinstance(text, str) else text)
            if flush:
                file.flush()
                os.fsync(file.fileno())
        with suppress(OSError):  # the file may be new, or the disk may have no modes
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def follow_move(state: State, home: Path) -> None:
    """Updates the state's paths after its folder has moved to `home`. A path changes only if its file moved too."""
    old_root, new_root = Path(state.home or home), home
    state.home = str(home)
    if old_root == new_root:
        return
    while old_root.name and old_root.name == new_root.name:
        old_root, new_root = old_root.parent, new_root.parent

    def moved(location: str) -> str:
        if not Path(location).is_relative_to(old_root):
            return location
        there = new_root / Path(location).relative_to(old_root)
        return str(there) if os.path.lexists(there) else location

    state.given = [moved(location) for location in state.given]
    state.notes_file, state.original_file = moved(state.notes_file), moved(state.original_file)
    state.translated_file = moved(state.translated_file)
    for source in state.sources or []:
        source.location = moved(source.location)
    state.skipped = [item.model_copy(update={"location": moved(item.location)}) for item in state.skipped]
