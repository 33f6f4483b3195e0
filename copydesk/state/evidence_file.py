"""The content of evidence.json."""

from typing import Any

from copydesk.domain.assets import Asset
from copydesk.domain.errata import Erratum
from copydesk.domain.evidence import Receipt, Source
from copydesk.domain.post import Example, Post, Span
from copydesk.state.state import State

SOURCE_FIELDS = {"id", "kind", "title", "location", "url", "author", "date", "is_code", "text_file"}


def evidence_of(state: State) -> dict[str, Any]:
    post = state.draft or Post(title="", sections=[])
    return {
        "sources": [_source(source) for source in state.sources or []],
        "skipped": [skipped.model_dump() for skipped in state.skipped],
        "sentences": [_sentence(span) for span in post.sentences],
        "blocks": [_block(span.example, span.receipts) for span in post.spans if span.example],
        "errata": [_erratum(erratum, state.markdown) for erratum in state.open_errata],
        "assets": [_asset(asset, state) for asset in state.linked_assets],
    }


def _source(source: Source) -> dict[str, Any]:
    return source.model_dump(include=SOURCE_FIELDS) | (source.work.model_dump() if source.work else {})


def _sentence(span: Span) -> dict[str, Any]:
    entry = {"text": span.text, "verdict": span.verdict or "unchecked", "receipts": _dumped(span.receipts)}
    if span.verdict == "supported":
        entry["basis"] = span.basis or "stated"
    if span.fails:
        entry |= {"reason": span.reason, "nearest": _dumped(span.nearest)}
    return entry


def _block(example: Example, receipts: list[Receipt]) -> dict[str, Any]:
    return example.model_dump() | {"receipts": _dumped(receipts)}


def _erratum(erratum: Erratum, markdown: str) -> dict[str, Any]:
    """Its line is that of final.md, where a notice or a caption may have pushed it down."""
    first_line = erratum.quote.strip().partition("\n")[0]
    lines = enumerate(markdown.split("\n"), 1)
    found = (number for number, line in lines if number >= erratum.line and first_line in line)
    return erratum.as_json() | {"line": next(found, erratum.line)}


def _asset(asset: Asset, state: State) -> dict[str, Any]:
    """An asset whose source was dropped has no receipt."""
    has_source = any(source.id == asset.receipt.source for source in state.sources or [])
    return {"path": asset.path, "kind": asset.kind, "receipts": _dumped([asset.receipt] if has_source else [])}


def _dumped(receipts: list[Receipt]) -> list[dict[str, Any]]:
    return [receipt.model_dump(exclude_none=True) for receipt in receipts]
