"""The embedded model's weights: where they are kept, and how they are fetched."""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from copydesk.domain.errors import BadInput, Stopped
from copydesk.domain.events import Emit, Event
from copydesk.llm.providers.errors import NETWORK_ERRORS

PREFERRED = ("q4_k_m", "q4_0", "q5_k_m", "q8_0", ".gguf")


def cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "copydesk"


def weights(model: str, emit: Emit) -> Path:
    """The GGUF file for a path or a hub repository, fetched on first use."""
    target = _path_of(model)
    if not target.exists():
        from filelock import FileLock

        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                _fetch(model, target, emit)
    return target


def download_needed(model: str) -> str | None:
    """What the first use will fetch, in words. None if the model is here."""
    if _path_of(model).exists():
        return None
    with _reaching_the_hub(model):
        return str(_download_for(model))


class Download(NamedTuple):
    repo: str
    names: list[str]
    size: int

    def __str__(self) -> str:
        return f"{self.repo} ({self.size / 1e9:.1f} GB)"


def _path_of(model: str) -> Path:
    if not model.lower().endswith(".gguf"):
        return cache_dir() / f"{model.replace('/', '--')}.gguf"
    path = Path(model).expanduser()
    if not path.is_file():
        raise BadInput(f"There is no file {path}. Check the path after `local:`.")
    return path


def _download_for(model: str) -> Download:
    """Picks a GGUF file if the hub has one, or else the checkpoint."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, list_repo_files
    from huggingface_hub.errors import HfHubHTTPError

    try:
        repo, files = f"{model}-GGUF", list_repo_files(f"{model}-GGUF")
    except HfHubHTTPError:
        repo, files = model, list_repo_files(model)
    checkpoint = [name for name in files if name.endswith((".json", ".safetensors")) and "/" not in name]
    names = _best_gguf(files) or checkpoint
    size = sum(get_hf_file_metadata(hf_hub_url(repo, name)).size or 0 for name in names)
    return Download(repo, names, size)


def _best_gguf(files: list[str]) -> list[str]:
    for word in PREFERRED:
        for name in files:
            if name.endswith(".gguf") and word in name.lower():
                return [name]
    return []


@contextmanager
def _reaching_the_hub(model: str) -> Iterator[None]:
    from huggingface_hub.utils import disable_progress_bars, logging

    logging.set_verbosity_error()
    disable_progress_bars()
    try:
        yield
    except (OSError, ValueError, *NETWORK_ERRORS) as error:
        cause = str(error).strip().split("\n")[0]
        raise Stopped(
            "model_unavailable", f"Cannot download {model} ({cause}). Check the name and the network."
        ) from None


def _fetch(model: str, target: Path, emit: Emit) -> None:
    from huggingface_hub import hf_hub_download

    staging = target.with_suffix(".download")  # whole files stay here until the end, so a second try skips them
    with _reaching_the_hub(model):
        download = _download_for(model)
        emit(Event("note", f"First use: downloading {download} to {target.parent}."))
        for leftover in staging.rglob("*.incomplete"):
            leftover.unlink()
        for name in download.names:
            hf_hub_download(download.repo, name, local_dir=staging, tqdm_class=_progress_bar(name, emit))
    if download.names and download.names[0].endswith(".gguf"):
        (staging / download.names[0]).replace(target)
    else:
        from copydesk.llm.local.convert import convert

        convert(staging, target, lambda done, total: emit(Event("progress", f"converting {done / total:.0%}")))
    shutil.rmtree(staging)


def _progress_bar(name: str, emit: Emit) -> type:
    from tqdm import tqdm

    class Progress(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), file=io.StringIO(), mininterval=1)

        def display(self, *_: Any, **__: Any) -> None:
            emit(Event("progress", f"downloading {name}: {self.n / 1e6:,.0f} of {(self.total or 0) / 1e6:,.0f} MB"))

    return Progress
