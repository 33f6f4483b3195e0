"""The problems that a repository already knows of, so that only new ones fail."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from copydesk.checking.report import Problem
from copydesk.domain.encoding import decode
from copydesk.domain.errors import BadInput
from copydesk.store.folder import write_atomically


class Entry(BaseModel, frozen=True, extra="forbid"):
    """It has no line, so that it outlives edits around it."""

    file: str  # relative to the baseline
    kind: str
    text: str


ENTRIES = TypeAdapter(list[Entry])


@dataclass
class Baseline:
    path: Path
    entries: list[Entry] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path | None, may_be_missing: bool) -> "Baseline":
        if path is None or (may_be_missing and not path.exists()):
            return cls(path or Path())
        try:
            text = decode(path.read_bytes())
            return cls(path, [] if text == "" else ENTRIES.validate_json(text or ""))
        except FileNotFoundError:
            raise BadInput(f"There is no baseline {path}. Add --update-baseline to write it.") from None
        except OSError as error:
            raise BadInput(f"Cannot read the baseline {path}: {error.strerror}. Name another file.") from None
        except ValidationError:
            raise BadInput(f"{path} is not a baseline. Name another file, or delete it and write it again.") from None

    def without_known(self, problems: list[Problem]) -> list[Problem]:
        """An entry excuses one problem: a second copy of a false sentence is new."""
        unused = Counter(self.entries)
        new = []
        for problem in problems:
            entry = self._entry_for(problem)
            if unused[entry] > 0:
                unused[entry] -= 1
            else:
                new.append(problem)
        return new

    def update(self, checked: list[Path], problems: list[Problem]) -> None:
        """Replaces the entries of the posts that were checked, and keeps those of others that still exist."""
        names = {self._name_of(file) for file in checked}
        others = [entry for entry in self.entries if entry.file not in names]
        kept = [entry for entry in others if (self.path.parent / entry.file).exists()]
        entries = kept + [self._entry_for(problem) for problem in problems]
        self.entries = sorted(entries, key=lambda entry: (entry.file, entry.kind, entry.text))
        try:
            write_atomically(self.path, ENTRIES.dump_json(self.entries, indent=2).decode() + "\n")
        except OSError as error:
            raise BadInput(f"Cannot write {self.path}: {error.strerror}. Name another file.") from None

    def _entry_for(self, problem: Problem) -> Entry:
        return Entry(file=self._name_of(problem.file), kind=problem.kind, text=problem.text)

    def _name_of(self, file: Path) -> str:
        return Path(os.path.relpath(file.resolve(), self.path.parent.resolve())).as_posix()
