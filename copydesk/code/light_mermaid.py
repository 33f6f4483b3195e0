"""Reads flowcharts and sequence diagrams where the extra `diagrams` is not installed, into the shape that Merman gives.

It finds the plain faults. A line that it does not understand is passed over.
"""

import re
from typing import Any

Model = dict[str, Any]

FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n---\n", re.S)
QUOTED = re.compile(r'"[^"]*"')

NODE = re.compile(r"\s*(\w+(?:[.-]\w+)*)")
SHAPE = re.compile(r'(?:[\[({]+[/\\]?|>)(?:"([^"]*)"|([^\[\](){}"]*?))[/\\]?[\])}]+')
CLASS = re.compile(r":::[\w-]+")
LINK = re.compile(
    r"\s*(?P<back><?)(?:(?:--|==|-\.)\s+(?P<inside>[^\n]+?)\s+(?=--|==|\.-))?"
    r"(?P<line>-{2,}[->ox]|={2,}[=>ox]|-?\.+-[>ox]?|~{3,})\s*(?:\|(?P<beside>[^|]*)\|)?"
)
STYLING = ("classDef", "class", "style", "linkStyle", "click", "direction", "accTitle", "accDescr")

PARTICIPANT = re.compile(r"(?:create )?(?:participant|actor) +([^@]+?)(?: +as +(.+))?")
MESSAGE = re.compile(r"([^:<>]+?)\s*(?:<<)?--?(?:>>|>|[x)](?=[^:>]*:))\s*[+-]?\s*([^:<>]*?)\s*(?::(.*))?")
NOTE = re.compile(r"note +(?:over|left of|right of) +([^:,]+?)(?:, *([^:]+?))? *:(.*)", re.I)
# Mermaid's numbers for these lines.
SOLID_ARROW, NOTE_KIND, END_KIND = 0, 2, 11
OPENERS = {"loop": 10, "alt": 12, "opt": 15, "par": 19, "critical": 27, "break": 30, "rect": None, "box": None}
DIVIDERS = {"else": 13, "and": 20, "option": 28}


def parse_lightly(mermaid: str) -> Model:
    """Raises ValueError, with the fault."""
    lines = [line.strip() for line in FRONT_MATTER.sub("", mermaid).split("\n")]
    lines = [line.rstrip(";") for line in lines if line and not line.startswith("%%")]
    if not lines or "->" in lines[0].partition(";")[0]:
        raise ValueError("the first line must name the kind of diagram")
    header, _, rest = lines[0].partition(";")
    kind = header.split(" ")[0]
    if kind in ("flowchart", "graph"):
        return _Flowchart().read([rest.strip(), *lines[1:]])
    if kind == "sequenceDiagram":
        return _sequence(lines[1:])
    return {"type": "other"}


class _Flowchart:
    def __init__(self) -> None:
        self.labels: dict[str, str] = {}
        self.edges: list[Model] = []
        self.groups: list[Model] = []
        self.open_groups: list[Model] = []

    def read(self, lines: list[str]) -> Model:
        if "".join(lines).count('"') % 2:
            raise ValueError("a quotation mark is not closed")
        # A label may run over several lines.
        joined = QUOTED.sub(lambda label: label[0].replace("\n", " "), "\n".join(lines))
        for line in filter(None, joined.split("\n")):
            self._read_line(line)
        if self.open_groups:
            raise ValueError("a subgraph has no `end`")
        nodes = [{"id": name, "label": label} for name, label in self.labels.items()]
        return {"type": "flowchart", "nodes": nodes, "edges": self.edges, "subgraphs": self.groups}

    def _read_line(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        if word == "subgraph":
            name, _, title = rest.partition("[")
            group = {"id": name.strip(), "title": (title.removesuffix("]") or name).strip('" '), "nodes": []}
            self.open_groups.append(group)
        elif line == "end":
            if not self.open_groups:
                raise ValueError("an `end` has no subgraph")
            self.groups.append(self.open_groups.pop())
        elif word.rstrip(":") not in STYLING and "@" not in QUOTED.sub("", line):
            self._read_chain(line)

    def _read_chain(self, line: str) -> None:
        starts, rest = self._read_nodes(line)
        while starts and rest.strip():
            if rest.lstrip().startswith(";"):
                return self._read_line(rest.lstrip("; "))
            link = LINK.match(rest)
            if not link and rest.lstrip().startswith(("->", "[", "(", "{", "]", ")", "}")):
                raise ValueError(f"an arrow or a bracket is wrong in `{line}`; a label with brackets needs quotes")
            if not link:
                return
            if not rest[link.end() :].strip():
                raise ValueError(f"an arrow leads nowhere in `{line}`")
            ends, rest = self._read_nodes(rest[link.end() :])
            for start in starts:
                self.edges += [_edge(start, end, link) for end in ends]
            starts = ends

    def _read_nodes(self, text: str) -> tuple[list[str], str]:
        """The names in `A[label] & B`, and the text after them."""
        node = NODE.match(text)
        if not node:
            return [], text
        name, rest = node[1], text[node.end() :]
        if name == "end":
            raise ValueError("a node cannot be named `end`")
        is_placed = any(name in group["nodes"] for group in self.groups + self.open_groups[-1:])
        if self.open_groups and not is_placed:
            self.open_groups[-1]["nodes"].append(name)
        self.labels.setdefault(name, name)
        shape = SHAPE.match(rest)
        if shape:
            self.labels[name] = shape[1] or shape[2]
            rest = rest[shape.end() :]
        styled = CLASS.match(rest)
        if styled:
            rest = rest[styled.end() :]
        if not rest.lstrip().startswith("&"):
            return [name], rest
        others, rest = self._read_nodes(rest.lstrip("& "))
        return [name, *others], rest


def _edge(start: str, end: str, link: re.Match[str]) -> Model:
    is_one_way = link["line"][-1] in ">ox" and not link["back"]
    return {
        "from": start,
        "to": end,
        "label": (link["inside"] or link["beside"] or "").strip('" '),
        "type": "arrow_point" if is_one_way else "arrow_open",
        "stroke": "invisible" if "~" in link["line"] else "normal",
    }


def _sequence(lines: list[str]) -> Model:
    actors: Model = {}
    messages = []
    open_blocks = []

    def add(kind: int | None, words: str, sender: str | None = None, receiver: str | None = None) -> None:
        for name in filter(None, (sender, receiver)):
            actors.setdefault(name, {"description": name})
        messages.append({"type": kind, "message": words, "from": sender, "to": receiver or sender})

    for line in lines:
        word, _, rest = line.partition(" ")
        participant, note, message = (pattern.fullmatch(line) for pattern in (PARTICIPANT, NOTE, MESSAGE))
        if word in OPENERS:
            open_blocks.append(word)
            add(OPENERS[word], rest)
        elif word in DIVIDERS:
            add(DIVIDERS[word], rest)
        elif line == "end":
            if not open_blocks:
                raise ValueError("an `end` closes nothing")
            if OPENERS[open_blocks.pop()]:
                add(END_KIND, "")
        elif participant:
            actors[participant[1]] = {"description": participant[2] or participant[1]}
        elif note:
            add(NOTE_KIND, note[3], note[1], note[2])
        elif message and word != "title":
            if not message[2] or message[3] is None:
                raise ValueError(f"`{line}` needs a receiver, a colon and a text")
            add(SOLID_ARROW, message[3], message[1], message[2])
    if open_blocks:
        raise ValueError(f"`{open_blocks[-1]}` has no `end`")
    return {"type": "sequence", "actors": actors, "messages": messages}
