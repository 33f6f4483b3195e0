"""Reads a Mermaid diagram, and says in plain sentences what it claims."""

import html
import json
import re
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from copydesk.domain.text import one_line

MOST_CHARACTERS = 10_000
# Mermaid's numbers for the lines of a sequence diagram.
NOTE = 2
ACTIVATIONS = (17, 18)
OPENS = {10: "repeatedly", 12: "if", 15: "if", 19: "in parallel", 27: "as one step", 30: "if", 32: "in parallel"}
TURNS = {13: "or else", 20: "in parallel", 28: "or else"}
CLOSES = (11, 14, 16, 21, 29, 31)


@dataclass(frozen=True)
class Diagram:
    fault: str = ""  # why it does not parse
    claims: list[str] = field(default_factory=list)  # none for a kind that is not read, such as a Gantt chart


def can_check_diagrams() -> bool:
    """Whether Merman is installed. It comes with the extra `diagrams`."""
    return find_spec("merman") is not None


def read_diagram(mermaid: str) -> Diagram:
    """Without Merman, a diagram has neither a fault nor a claim, and so stays unchecked."""
    if not can_check_diagrams():
        return Diagram()
    if len(mermaid) > MOST_CHARACTERS:
        return Diagram(f"it is longer than {MOST_CHARACTERS:,} characters")
    try:
        model = _parse(mermaid)
    except ValueError as fault:
        return Diagram(one_line(str(fault)))
    readers = {"flowchart": _flowchart, "sequence": _sequence, "stateDiagram": _states, "pie": _pie}
    reader = readers.get(model["type"].split("-")[0])
    claims = reader(model) if reader else []
    return Diagram(claims=list(dict.fromkeys(claims)))


def _parse(mermaid: str) -> dict[str, Any]:
    import merman

    try:
        return json.loads(merman.Merman().parse_json(mermaid, None))
    except merman.MermanError as error:
        raise ValueError(getattr(error, "message", str(error))) from None


def _flowchart(model: dict[str, Any]) -> list[str]:
    labels = {node["id"]: node["label"] or node["id"] for node in model["nodes"]}
    labels.update({group["id"]: group["title"] for group in model["subgraphs"]})
    claims = []
    placed: set[str] = set()
    for edge in model["edges"]:
        if edge["stroke"] == "invisible":
            continue
        is_one_way = edge["type"] != "arrow_open" and not edge["type"].startswith("double")
        verb = "leads to" if is_one_way else "is linked with"
        claims.append(_sentence(f"{_quoted(labels[edge['from']])} {verb} {_quoted(labels[edge['to']])}", edge["label"]))
        placed.update((edge["from"], edge["to"]))
    for group in model["subgraphs"]:
        members = ", ".join(_quoted(labels[member]) for member in sorted(group["nodes"]) if member in labels)
        if members:
            claims.append(_sentence(f"{_quoted(group['title'])} includes {members}"))
        placed.update((group["id"], *group["nodes"]))
    return claims + [_sentence(_quoted(label)) for node, label in labels.items() if node not in placed]


def _sequence(model: dict[str, Any]) -> list[str]:
    actors = {name: _plain(actor["description"]) for name, actor in model["actors"].items()}
    conditions: list[str] = []
    claims = []
    for line in model["messages"]:
        kind, words = line["type"], line["message"]
        if kind in CLOSES or kind in TURNS:
            conditions = conditions[:-1]
        if kind in OPENS or kind in TURNS:
            conditions.append(_plain(f"{(OPENS | TURNS)[kind]} {words}"))
        if line["from"] not in actors or kind in ACTIVATIONS:
            continue
        sender, receiver = actors[line["from"]], actors[line["to"]]
        if sender == receiver:
            parties = sender
        elif kind == NOTE:
            parties = f"{sender} and {receiver}"
        else:
            parties = f"From {sender} to {receiver}"
        claims.append(_sentence(f"{parties}: {_plain(words)}", "; ".join(conditions)))
    return claims


def _states(model: dict[str, Any]) -> list[str]:
    ends = {"stateStart": "the start", "stateEnd": "the end"}
    labels = {node["id"]: ends.get(node["shape"]) or _quoted(node.get("label")) for node in model["nodes"]}
    steps = [edge for edge in model["edges"] if "note" not in edge["classes"]]
    return [_sentence(f"From {labels[step['start']]} to {labels[step['end']]}", step.get("label")) for step in steps]


def _pie(model: dict[str, Any]) -> list[str]:
    return [_sentence(f"{_quoted(part['label'])} is {part['value']:g}", model["title"]) for part in model["sections"]]


def _sentence(words: str, aside: str | None = None) -> str:
    return f"{words} ({_plain(aside)})." if aside else f"{words}."


def _quoted(label: str | None) -> str:
    return f"“{_plain(label or '')}”"


def _plain(label: str) -> str:
    """A label without the HTML and the line breaks that lay it out."""
    return one_line(html.unescape(re.sub(r"</?\w+ ?/?>|\\n|\*\*|`", " ", str(label))))
