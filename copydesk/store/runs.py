"""Finding runs and their records. It imports nothing slow, since `runs` and `show` should answer at once."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from copydesk.domain.errors import BadInput


def is_a_run(folder: Path) -> bool:
    """Whether this is a run's folder. A state.json alone is no proof, since other programs have one too."""
    return (folder / "state.json").is_file() and any((folder / name).exists() for name in (".lock", "journal.jsonl"))


def runs_dir_of(config: Path | None) -> Path:
    if not (config or Path("copydesk.toml").exists()):
        return Path("runs")
    from copydesk.configs.settings import load_settings

    return load_settings(config).runs_dir


def list_runs(runs_dir: Path) -> list[Path]:
    """The folders of the runs, oldest first."""
    found = [state.parent for state in runs_dir.glob("*/state.json")]
    return sorted(found, key=lambda run: (run.name[:15], (run / "state.json").stat().st_mtime))


def find_run(run: str | Path, runs_dir: Path) -> Path:
    """`run` is a folder, a file in that folder, an id or "latest"."""
    candidates = [Path(run), runs_dir / run]
    if run == "latest":
        candidates = list_runs(runs_dir)[-1:]
    elif Path(run).is_file():
        candidates.append(Path(run).parent)
    for path in candidates:
        if (path / "state.json").is_file():
            return path
    raise BadInput(f"There is no run {str(run)!r} in {runs_dir}. See `copydesk runs`, or give --runs-dir.")


def read_journal(run: Path) -> Iterator[dict[str, Any]]:
    path = run / "journal.jsonl"
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError):  # a torn record costs only itself
            record = json.loads(line)
            if isinstance(record, dict):
                yield record


def damaged(path: Path) -> BadInput:
    """The error to raise for a file of a run that cannot be read."""
    is_of_a_check = "checks" in path.parts[-4:-2]
    fix = "Check again with --fresh." if is_of_a_check else "Restore it from a copy, or start a new run."
    return BadInput(f"{path} is damaged or missing. {fix}")
