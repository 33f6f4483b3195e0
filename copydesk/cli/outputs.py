"""Which files a command may write its result to."""

import glob
from pathlib import Path

from copydesk.domain.errors import BadInput
from copydesk.store.listing import is_a_run

STANDARD_OUTPUT = Path("-")
# A run may not have written these yet. Any other stage is known by its rounds, such as planner.1.md.
STAGES = ("source_finder", "researcher", "outliner", "experimenter", "writer", "fact_checker", "editor", "critic")
POSTS = ("final", "original")


def check_free(output: Path, force: bool, original: Path | None = None) -> None:
    """Refuses, before any work is done, a file that must not be replaced. `original` is the post being read."""
    if output.exists() and not output.is_file():
        raise BadInput(f"{output} is a folder or a device. Name a file.")
    if original and output.resolve() == original.resolve():
        raise BadInput(f"{output} is the post itself. Name a new file.")
    if _belongs_to_a_run(output.resolve()):
        raise BadInput(f"{output} is one of a run's own files. Name a file outside the run's folder.")
    if output.exists() and not force:
        raise BadInput(f"{output} exists. Add --force to overwrite it.")
    nearest = next(folder for folder in output.resolve().parents if folder.exists())
    if not nearest.is_dir():
        raise BadInput(f"Cannot write {output}: {nearest} is not a folder. Name another file.")


def _belongs_to_a_run(path: Path) -> bool:
    """Every folder inside a run is the run's. Beside them may go a page, or Markdown under no stage's name."""
    run = next(filter(is_a_run, path.parents), None)
    if run is None:
        return False
    if run != path.parent:
        return True
    if path.suffix == ".html":
        return False
    name = path.name.lower().partition(".")[0]
    has_rounds = any(run.glob(f"{glob.escape(name)}.[0-9]*.md"))
    return path.suffix != ".md" or name in STAGES + POSTS or has_rounds
