"""Makes the author's own post into a run, with a draft, and an outline that is only its headings."""

from pathlib import Path

from copydesk.agents.stylist import Style
from copydesk.configs.prompting import render_task
from copydesk.domain.errors import BadInput
from copydesk.domain.evidence import Findings
from copydesk.domain.outline import Outline, SectionPlan
from copydesk.domain.post import Post
from copydesk.domain.text import Lang, language_of, one_line
from copydesk.drafts.parsing import parse_post
from copydesk.markdown import parse_blocks
from copydesk.pipelines.brief import Paths, locations
from copydesk.sources.files import existing, read_text_and_encoding, storable
from copydesk.sources.formats.document import Document
from copydesk.sources.formats.markdown import described
from copydesk.state.state import State

LONGEST_TOPIC = 200

LONGEST_POST = 500_000  # characters


def adopted_state(post: str | Path, sources: Paths, links: bool) -> tuple[State, bytes]:
    """Returns the state of a new run for `post`, and the bytes of its file."""
    markdown, encoding = read_text_and_encoding(post)
    if len(markdown) > LONGEST_POST:
        raise BadInput(f"{post} is over {LONGEST_POST:,} characters. Adopt it in parts.")
    path = existing(post).resolve()
    if path.name in ("final.md", "writer.md") and path.with_name("state.json").is_file():
        raise BadInput(f"{post} belongs to a run already. Go on with: copydesk resume {path.parent}")
    state = _state_of(markdown, Path(storable(path)))
    state.original_encoding = encoding
    state.reads_links = links
    for location in locations(sources):
        state.agenda.read(location)
    return state, path.read_bytes()


def _state_of(markdown: str, path: Path) -> State:
    post = parse_post(markdown, pinned=True)
    lang = language_of(" ".join(span.plain for span in post.sentences))
    topic = one_line(post.title or _title_in(post.front_matter) or path.stem)[:LONGEST_TOPIC]
    state = State(topic=topic, kind="adopted", lang=lang, length=post.length, voice=_voice_of(post, lang))
    state.original, state.original_file = markdown, str(path)
    state.draft, state.outline = post, _outline_of(post, topic)
    state.research = Findings(facts=[])
    state.approvals = {"research": "auto", "outline": "auto"}
    state.agenda.leave_length_to_author()
    state.agenda.run_again("reviewer")
    return state


def _title_in(front_matter: str) -> str:
    blocks = parse_blocks(front_matter)
    return described(Document(""), blocks[0]).title if blocks else ""


def _voice_of(post: Post, lang: Lang) -> str:
    """The style sheet. The Writer sees the post itself, so no Stylist has to describe it."""
    rules = Style.of([span.plain for span in post.sentences]).rules()
    return render_task("own_voice", rules=rules if lang == "en" else [])


def _outline_of(post: Post, topic: str) -> Outline:
    """An outline of the post's headings. Each section is marked as written from it, so that none is written again."""
    plans = []
    for section in post.sections[1:]:
        plans.append(SectionPlan(heading=section.heading, point=section.heading, length=section.length))
        section.plan = plans[-1].digest
    return Outline(title=topic, sections=plans)
