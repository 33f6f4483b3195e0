"""Brings a stored state up to today's format. Steps are only ever added to the end of MIGRATIONS."""

from collections.abc import Iterator
from typing import Any

Saved = dict[str, Any]


def migrated(saved: Saved) -> Saved:
    for step in MIGRATIONS[saved["format_version"] - 1 :]:
        step(saved)
        saved["format_version"] += 1
    return saved


def _from_format_1(saved: Saved) -> None:
    """A post keeps its mark on each sentence, and what was called a span's basis is its fingerprint."""
    for post in _posts(saved):
        post["citation_style"] = "sources"
        for section in post["sections"]:
            for span in section["spans"]:
                span["fingerprint"] = span.pop("basis", "")


def _from_format_2(saved: Saved) -> None:
    """Each change of format 3 is a function of its own, called from here."""
    _add_source_kinds(saved)


def _add_source_kinds(saved: Saved) -> None:
    """The author's notes and the experiment used to be told from documents by their `location`."""
    kinds = {"notes": "author", "experiment": "run"}
    for source in saved.get("sources") or []:
        source["kind"] = kinds.get(source["location"], "document")


def _posts(saved: Saved) -> Iterator[Saved]:
    if saved.get("draft"):
        yield saved["draft"]
    for earlier in saved.get("rounds", []):
        yield earlier["draft"]


MIGRATIONS = [_from_format_1, _from_format_2]
