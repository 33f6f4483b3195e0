"""Deals the most promising passages out among the Researchers, when they cannot read them all."""

from copydesk.domain.evidence import Receipt
from copydesk.sources.library import Library
from copydesk.sources.passages import is_prose

OPENING = 3  # passages: a source says most in its first few


def deal(library: Library, topic: str, angles: dict[str, str], each: int) -> dict[str, list[Receipt]]:
    """By angle. The Researchers pick in turn, so that no passage is paid for twice."""
    by_source = _usable(library)
    on_topic = library.scores(topic)
    most = each * len(angles)
    queues = {name: _ranked(by_source, on_topic, library.scores(words), most) for name, words in angles.items()}
    shares: dict[str, list[Receipt]] = {name: [] for name in angles}
    taken: set[Receipt] = set()
    for _ in range(each):
        for name, queue in queues.items():
            passage = next((p for p in queue if p not in taken), None)
            if passage:
                taken.add(passage)
                shares[name].append(passage)
    return {name: share for name, share in shares.items() if share}


def _usable(library: Library) -> list[list[Receipt]]:
    """Each source's prose. The author's notes need no research."""
    prose = [p for p in library.passages if library.sources[p.source].location != "notes" and is_prose(p)]
    by_source: dict[str, list[Receipt]] = {}
    for passage in prose or library.passages:
        by_source.setdefault(passage.source, []).append(passage)
    return list(by_source.values())


def _ranked(
    by_source: list[list[Receipt]], on_topic: dict[Receipt, float], on_angle: dict[Receipt, float], most: int
) -> list[Receipt]:
    worth: dict[Receipt, float] = {}
    for passages in by_source:
        # A source that is about the topic beats one that mentions it.
        best_four = sorted(on_topic.get(passage, 0) for passage in passages)[-4:]
        fit = sum(best_four) ** 2 + 0.1
        scores = {}
        for place, passage in enumerate(passages):
            for_opening = 0.4 if place < OPENING else 0
            scores[passage] = on_topic.get(passage, 0) + 0.6 * on_angle.get(passage, 0) + for_opening
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)[:most]
        for rank, passage in enumerate(ranked):
            worth[passage] = fit * (scores[passage] + 0.1) * 0.95**rank  # no source says all
    return sorted(worth, key=worth.__getitem__, reverse=True)
