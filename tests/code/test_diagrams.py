import re

import pytest

from copydesk.code.diagrams import can_check_diagrams, read_diagram
from copydesk.exports.diagrams import draw_svg, png_of

pytestmark = pytest.mark.skipif(not can_check_diagrams(), reason="needs the extra `diagrams`")


def test_a_flowchart_claims_its_arrows_and_groups():
    diagram = read_diagram(
        'flowchart LR\n P["The<br>producer"] -->|push| B\n'
        " subgraph S [Server]\n B[代理] --- L[Log]\n end\n L ~~~ X[Alone]"
    )
    assert diagram.claims == [
        "“The producer” leads to “代理” (push).",
        "“代理” is linked with “Log”.",
        "“Server” includes “代理”, “Log”.",
        "“Alone”.",
    ]


def test_a_sequence_claims_each_message_under_its_condition():
    diagram = read_diagram(
        "sequenceDiagram\n participant A as Thread\n A->>+GIL: acquire\n alt busy\n Note over A: waits\n"
        " else free\n GIL-->>-A: go\n end\n A->>GIL: release"
    )
    assert diagram.claims == [
        "From Thread to GIL: acquire.",
        "Thread: waits (if busy).",
        "From GIL to Thread: go (or else free).",
        "From Thread to GIL: release.",
    ]


def test_states_and_shares_are_claims_too():
    states = read_diagram("stateDiagram-v2\n [*] --> Idle\n Idle --> Busy: push\n note right of Busy: one at a time")
    assert states.claims == ["From the start to “Idle”.", "From “Idle” to “Busy” (push)."]
    assert read_diagram('pie title Time\n "Disk": 80').claims == ["“Disk” is 80 (Time)."]


@pytest.mark.parametrize(
    "mermaid", ["flowchart LR\n A[f(x)] --> B", "sequenceDiagram\n A->>B", "words", "", "graph TD\n" + "A-->B\n" * 2000]
)
def test_a_broken_diagram_has_a_fault_and_no_picture(mermaid):
    assert read_diagram(mermaid).fault
    assert draw_svg(mermaid) is None


def test_a_picture_has_the_labels_and_points_nowhere():
    mermaid = 'flowchart LR\n A[Producer] --> B["<script>go()</script>Broker"]\n click A "https://example.com/"'
    svg = draw_svg(mermaid)
    assert "Producer" in svg and "Broker" in svg
    assert "example.com" not in svg and "<script" not in svg
    assert png_of(draw_svg(mermaid)).startswith(b"\x89PNG")


def test_every_filter_of_a_picture_is_defined():
    svg = draw_svg("sequenceDiagram\n A->>B: acquire\n Note over A: works")
    named = set(re.findall(r"url\(#([\w-]*shadow)\)", svg))
    assert named and all(f'id="{name}"' in svg for name in named)


@pytest.mark.parametrize(
    "mermaid",
    [
        "A --> B",
        "graph TD\n A[f(x)] --> B",
        "graph TD\n A[open --> B",
        'graph TD\n A["open] --> B',
        "graph TD\n A -> B",
        "graph TD\n A -->",
        "graph TD\n A --> end",
        "graph TD\n subgraph S\n A --> B",
        "sequenceDiagram\n A->>B",
        "sequenceDiagram\n loop always\n A->>B: go",
    ],
)
def test_a_plain_fault_is_found(mermaid):
    assert read_diagram(mermaid).fault


@pytest.mark.parametrize(
    "mermaid",
    [
        "graph TD; A-->B; B-->C;",
        '---\ntitle: T\n---\nflowchart LR\n %% note\n A(["f(x)"]) -- yes --> B{Free?} -.->|"no (yet)"| C[(Log)]:::hot',
        "flowchart LR\n a-1((One)) ==> b & c{{Two}}\n b <--> d>Flag]\n c -. maybe .-> e[/In/]\n style b fill:#f9f",
        'flowchart TB\n subgraph one["First (1)"]\n direction LR\n A["two\n lines"] --x B[a; b]\n end\n B --- C',
        "flowchart LR\n 生产者-->|推送|代理[消息代理（主）]",
        "sequenceDiagram\n autonumber\n actor U as The user\n U-)web-1: GET /a?b=c: now\n web-1--xU: a -> b",
        "sequenceDiagram\n par one\n A->>B: x\n and two\n rect rgb(0,0,0)\n Note over A,B: both\n end\n B-->A: y\n end",
    ],
)
def test_each_form_of_a_sound_diagram_is_read(mermaid):
    assert read_diagram(mermaid).claims
