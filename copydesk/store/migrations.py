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


def _posts(saved: Saved) -> Iterator[Saved]:
    if saved.get("draft"):
        yield saved["draft"]
    for earlier in saved.get("rounds", []):
        yield earlier["draft"]


MIGRATIONS = [_from_format_1]
