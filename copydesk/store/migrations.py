"""Reads a stored state in today's format. Only this module knows what earlier formats looked like.

A step changes the plain JSON of state.json, of a snapshot in undo/ or redo/, or of a check's state. Steps are only
ever added to the end of MIGRATIONS. Nothing slow is imported here, since `show` should answer at once.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from encodings.aliases import aliases
from pathlib import Path
from typing import Any

from copydesk.domain.errors import BadInput
from copydesk.state import FORMAT_VERSION
from copydesk.store.runs import damaged, read_journal

Saved = dict[str, Any]


def read_state(path: Path) -> Saved:
    """The state in the file at `path`, brought up to today's format."""
    try:
        saved = json.loads(path.read_bytes())
        version = saved["format_version"]
        if version > FORMAT_VERSION:
            raise BadInput(f"{path} has format_version {version}, from a newer copydesk. Upgrade to open it.")
        for step in MIGRATIONS[version - 1 :]:
            step(saved, path)
            saved["format_version"] += 1
        return saved
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(path) from None


def _from_format_1(saved: Saved, path: Path) -> None:
    _rename_basis_to_fingerprint(saved)
    _gather_agenda(saved)
    _note_the_model(saved, _folder_of(path))


def _rename_basis_to_fingerprint(saved: Saved) -> None:
    for post in _posts(saved):
        for section in post["sections"]:
            for span in section["spans"]:
                span["fingerprint"] = span.pop("basis", "")


def _gather_agenda(saved: Saved) -> None:
    """The agenda's fields used to be the state's own."""
    names = ("unread", "queries", "requests", "redo", "takes", "scope", "steered")
    saved["agenda"] = {name: saved.pop(name) for name in names if name in saved}


def _note_the_model(saved: Saved, folder: Path) -> None:
    """A run did not note its model. If the journal shows that most roles were on a default of the time, it stays so."""
    defaults = {"gpt-5-mini": "gpt-5-mini", "ibm-granite/granite-3.3-2b-instruct": "local"}
    latest = {record.get("role"): record["model"] for record in read_journal(folder) if "model" in record}
    for model, _ in Counter(latest.values()).most_common(1):
        if model in defaults:
            saved["options"]["started_on"] = defaults[model]


def _from_format_2(saved: Saved, path: Path) -> None:
    _add_source_kinds(saved)
    _note_the_encoding(saved, _folder_of(path))
    _name_the_experiment(saved)
    _keep_the_final_text(saved, is_snapshot=path.name != "state.json")
    _trust_the_examples(saved)
    _make_the_experiment_a_finding(saved, _folder_of(path))


def _add_source_kinds(saved: Saved) -> None:
    """The author's notes and the experiment used to be told from documents by their `location`."""
    kinds = {"notes": "author", "experiment": "run"}
    for source in saved.get("sources") or []:
        source["kind"] = kinds.get(source["location"], "document")


def _name_the_experiment(saved: Saved) -> None:
    """An experiment had a footnote, and a run keeps one only if it is named as a work."""
    for source in saved.get("sources") or []:
        if source["kind"] == "run":
            source["work"] = {"title": source["title"]}


def _keep_the_final_text(saved: Saved, is_snapshot: bool) -> None:
    """final.md stays as it was written, if it still shows the draft. It does if writer.md was written the same."""
    draft, final = (saved["written"].get(name, [""])[0] for name in ("writer.md", "final.md"))
    # A snapshot could be taken after an edited outline had reshaped the draft, and before either file was written.
    may_be_behind = is_snapshot and saved["history"][-1:] == ["Author edited outliner.md"]
    if draft == final and not may_be_behind:
        saved["rendered"] = final


def _trust_the_examples(saved: Saved) -> None:
    """A post that had reached its last gate is not examined again because the digest is now taken in another way."""
    is_at_last_gate = saved["status"] == "paused" and saved.get("rendered") and saved.get("examined")
    if saved["status"] in ("done", "needs_human_review") or is_at_last_gate:
        saved["examined"] = None


def _make_the_experiment_a_finding(saved: Saved, folder: Path) -> None:
    """Its source and experimenter.md stay. A Writer who has yet to start is shown a run only through a finding."""
    experiment = saved.pop("experiment", None)
    source = next((source for source in saved.get("sources") or [] if source["kind"] == "run"), None)
    if not (experiment and source) or saved.get("draft"):
        return
    text = (folder / source["text_file"]).read_bytes().decode()
    facts = saved["research"]["facts"]
    finding = {
        "id": f"F{max((int(fact['id'][1:]) for fact in facts), default=0) + 1}",
        "text": " ".join([experiment["finding"], *experiment["caveats"]]),
        "receipts": [{"source": source["id"], "quote": text, "start": 0, "end": len(text)}],
        "is_discovery": True,
        "is_against_thesis": not experiment["supports_thesis"],
    }
    facts.append(finding)


def _note_the_encoding(saved: Saved, folder: Path) -> None:
    """An adopted post's encoding was guessed and not stored. It is the one that turns its file into its stored text."""
    original = folder / "original.md"
    if not original.is_file():
        return
    from copydesk.domain.encoding import decoded

    data = original.read_bytes()
    for encoding in ["utf-8", "utf-16", "cp1252", "gb18030", *sorted(set(aliases.values()))]:
        with suppress(LookupError):  # some codecs are not for text, or only for Windows
            if decoded(data, encoding) == saved["original"]:
                saved["original_encoding"] = encoding
                return


def _folder_of(path: Path) -> Path:
    """The run folder that holds this state.json, or this snapshot."""
    return path.parent if path.name == "state.json" else path.parents[1]


def _posts(saved: Saved) -> Iterator[Saved]:
    if saved.get("draft"):
        yield saved["draft"]
    for earlier in saved.get("rounds", []):
        yield earlier["draft"]


MIGRATIONS = [_from_format_1, _from_format_2]
