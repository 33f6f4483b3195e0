"""Everything that a run knows. The next step is a function of this alone."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from pydantic import BaseModel, Field, computed_field, field_serializer

from copydesk.citations.rendering import render_post
from copydesk.domain.assets import Asset
from copydesk.domain.errata import Erratum, standing
from copydesk.domain.evidence import Fact, Findings, Skipped, Source
from copydesk.domain.outline import Outline
from copydesk.domain.post import Post, Section
from copydesk.domain.text import Lang, digest
from copydesk.state import FORMAT_VERSION
from copydesk.state.agenda import Agenda, Request
from copydesk.state.conversation import Conversation, GateName

LENGTHS = range(100, 10_001)
TOLERANCE = 0.1  # how far a post may land from its length, and the Editor from the draft's

Status = Literal["researching", "outlining", "writing", "reviewing", "paused", "stopped", "needs_human_review", "done"]


class Brief(BaseModel):
    """What the author asked for."""

    topic: str
    kind: Literal["post", "report", "translation", "check", "adopted"] = "post"
    lang: Lang = "en"
    length: int = 800
    notes: str = ""
    voice: str = ""  # the style sheet

    @property
    def unit(self) -> str:
        return "字" if self.lang == "zh" else "words"


class Review(BaseModel):
    """The Critic's judgement of a draft."""

    score: int
    passed: bool
    requests: list[Request] = []
    risks: list[str] = []
    errata: list[Erratum] = []  # confirmed by code, but not yet given the second reading
    description: str = ""
    tags: list[str] = []

    def keep_only(self, requests: list[Request]) -> None:
        """Drops the other requests. A review with no request left is a pass."""
        self.requests = requests
        self.passed = self.passed or not requests


class Round(BaseModel):
    """A draft as the Critic saw it."""

    draft: Post
    review: Review


class State(Brief):
    """The content of state.json. A field is renamed or reshaped only with a step in `store/migrations.py`."""

    # The run
    format_version: int = FORMAT_VERSION
    trace_id: str = Field(default_factory=lambda: uuid4().hex)
    created: datetime = Field(default_factory=lambda: datetime.now().astimezone())
    run_dir: str = Field("", exclude=True)  # set on opening, so that the folder can move
    home: str = ""  # the folder's path when it was last opened, to tell whether it has moved
    options: dict[str, Any] = {}  # the flags that it was started with, for `resume`; never a key
    max_revisions: int = 2
    batch_key: str = ""  # lets a batch recognise a run that it began

    # What the author gave
    given: list[str] = []  # the paths and URLs that have been read, so that `refresh` can look in them again
    samples: list[str] = []  # the paths given as --voice
    voice_file: str = ""  # their style sheet, relative to the runs folder
    notes_file: str = ""  # where the notes were read
    notes_encoding: str = "utf-8"  # what they were read as
    original: str = ""  # an adopted post, as they wrote it
    original_encoding: str = "utf-8"  # what its file was read as
    original_file: str = ""  # where it was read
    translated_file: str = ""  # in a translation, where the post that it translates was adopted from
    translated_runs: list[str] = []  # the names of the runs that it was translated from, whose pictures it shows
    reads_links: bool = True  # whether the pages that an adopted post links to are read as sources
    feedback: list[dict[str, Any]] = []  # AgentScope messages, dumped
    conversation: Conversation = Conversation()
    citations: Literal["footnotes", "links", "none"] | None = None  # as they asked the Host
    approvals: dict[GateName, Literal["author", "auto"]] = {}

    # What the team has made
    sources: list[Source] | None = None
    skipped: list[Skipped] = []
    replaced: list[str] = []  # the ids of the sources whose new text `refresh` has taken
    browsed: list[str] = []  # the ids of the sources that a report found for itself
    research: Findings | None = None
    research_key: str = ""  # a digest of what the research depends on, so that a later run can reuse it
    outline: Outline | None = None
    draft: Post | None = None
    assets: list[Asset] = []  # the charts and programs made so far, whether or not the draft links them
    examined: str | None = ""  # a digest of what the examples' statuses depend on; None trusts them as they are
    edits: list[str] = []  # what the Editor last did, and what code would not let it do
    review: Review | None = None
    description: str = ""  # for search results, from the Critic's last reading
    tags: list[str] = []
    errata: list[Erratum] = []  # as they were found; `open_errata` has those that still apply
    rounds: list[Round] = []  # the drafts reviewed since the author last asked for a change
    handoff: dict[str, Any] = {}  # the last stage's, so that a resumed run hands on the same

    # How it stands
    agenda: Agenda = Agenda()
    status: Status = "researching"
    revision_count: int = 0
    history: list[str] = []  # the path from first draft to final, a line a step
    errors: list[str] = []  # names, for programs
    stop_reason: str = ""  # the last error, for people
    written: dict[str, list[str]] = {}  # the last texts that we wrote to each editable file, newest first
    shown: dict[str, list[str]] = {}  # the same for the other stage files, as digests
    rendered: str = ""  # the post's Markdown at the last save
    rendered_from: str = Field("", exclude=True)  # the digest of the content that `rendered` shows

    def model_post_init(self, context: Any) -> None:
        """The digest is taken on opening and never stored, so that no release can disagree with another about it."""
        if self.rendered:
            self.rendered_from = self._content_digest()

    @field_serializer("rendered")
    def _only_if_current(self, rendered: str) -> str:
        return rendered if self._is_rendered() else ""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdicts(self) -> list[dict[str, Any]]:
        """Each sentence and its verdict, stored so that `copydesk runs` can count them from plain JSON."""
        if not self.draft:
            return []
        return [{"text": span.text, "verdict": span.verdict} for span in self.draft.sentences]

    @property
    def brief(self) -> Brief:
        return Brief(**{name: getattr(self, name) for name in Brief.model_fields})

    @property
    def documents(self) -> list[Source]:
        """The sources that were read or told, without the team's own runs."""
        return [source for source in self.sources or [] if source.kind != "run"]

    @property
    def facts(self) -> list[Fact]:
        return self.research.facts if self.research else []

    @property
    def linked_assets(self) -> list[Asset]:
        markdown = self.draft.join() if self.draft and self.assets else ""
        return [asset for asset in self.assets if asset.path in markdown]

    @property
    def stale(self) -> list[int]:
        """The sections that have not been written from their entry in the outline."""
        if not (self.draft and self.outline):
            return []
        stale = []
        for number, section in enumerate(self.draft.sections):
            plan = self.outline.plan_of(number)
            if plan and section.plan != plan.digest:
                stale.append(number)
        return stale

    @property
    def target(self) -> int | None:
        """The length that the post is held to. There is none once the author has changed the draft."""
        if self.kind == "post" and not self.agenda.steered:
            return self.length
        return None

    @property
    def is_on_length(self) -> bool:
        if not (self.target and self.draft):
            return True
        return abs(self.draft.length - self.target) <= TOLERANCE * self.target

    @property
    def length_in_words(self) -> str:
        return f"{self.draft.length if self.draft else 0:,} {self.unit}"

    @property
    def open_sections(self) -> list[int]:
        """The sections that this round may touch, and that have something to read or to mend."""
        sections = self.draft.sections if self.draft else []
        scope = self.agenda.scope or range(len(sections))
        return [number for number in scope if number < len(sections) and _needs_reading(sections[number])]

    @property
    def is_adopted(self) -> bool:
        """Whether the post is the author's own, or a translation of their own."""
        return self.kind == "adopted" or bool(self.draft and self.draft.adopted)

    @property
    def may_be_revised(self) -> bool:
        """Whether the Critic may send the draft back. An adopted post changes only when the author asks."""
        return not self.is_adopted and self.revision_count < self.max_revisions

    @property
    def markdown(self) -> str:
        """The post with its citations. It changes only when the content does, however a later release renders."""
        if self._is_rendered():
            return self.rendered
        if not self.draft:
            return ""
        return render_post(self.draft, self.sources or [], self.lang, cites=self.citations != "none")

    @property
    def open_errata(self) -> list[Erratum]:
        """The errata whose words are still in the draft and whose sources are still in the run, unless dismissed."""
        if not (self.draft and self.errata):
            return []
        known = {"", *(source.id for source in self.sources or [])}
        errata = [erratum for erratum in self.errata if all(item.source in known for item in erratum.evidence)]
        return [erratum for erratum in standing(errata, self.draft) if erratum.answer != "dismissed"]

    @property
    def proved_errors(self) -> list[Erratum]:
        return [erratum for erratum in self.open_errata if erratum.is_proved]

    @property
    def open_points(self) -> list[str]:
        """What a person still has to look at, each once. Failing sentences come first, as `/accept` counts them."""
        if not self.draft:
            return []
        points = []
        for span in self.draft.failing:
            what = f"failed: {span.example.label}" if span.example else f"{span.verdict}: {span.plain}"
            points.append(f"{what} ({span.reason})")
        points += [f"error: {erratum.summary}" for erratum in self.proved_errors]
        secret = self.conversation.off_record.found_in(self.draft.join()) if self.conversation.off_record.words else ""
        if secret:
            points.append(f"“{secret}” is off the record, and your own text has it")
        if not self.review or self.review.passed:
            return points
        points += [f"section {r.section}: {r.change}" for r in self.review.requests if r.by != "code"]
        if not self.is_on_length:
            points.append(f"it has {self.length_in_words}, not {self.length:,}")
        return points or ["the Critic rejects it"]

    def become(self, other: "State") -> None:
        """Takes on the values of `other` in place, since the stages of a run all hold this one object."""
        vars(self).update(vars(other))

    def note_answer(self, erratum: Erratum, answer: Literal["asked", "dismissed"]) -> None:
        for stored in filter(erratum.is_same_as, self.errata):
            stored.answer = answer

    def add_asset(self, asset: Asset) -> None:
        self.assets = [*(other for other in self.assets if other.path != asset.path), asset]

    def replace_asset(self, old: Asset, new: Asset, post: Post) -> None:
        """Has `post` link `new` wherever it linked `old`."""
        self.add_asset(new)
        post.afterword = post.afterword.replace(old.path, new.path)
        for span in [*post.spans, *post.afterword_spans]:
            span.text = span.text.replace(old.path, new.path)

    def keep_markdown(self) -> None:
        """Fixes the post's Markdown until its content changes."""
        self.rendered = self.markdown
        self.rendered_from = self._content_digest()

    def note_sources_read(self) -> None:
        self.given = list(dict.fromkeys(self.given + self.agenda.unread))
        self.agenda.sources_are_read()

    def reopen(self, gate: GateName) -> None:
        """Withdraws the approval that was given at `gate`."""
        self.approvals.pop(gate, None)

    def flags_with(self, given: dict[str, Any]) -> dict[str, Any]:
        """A run keeps the flags that it had, unless new ones replace them or its config file has gone."""
        kept = dict(self.options)
        if "config" in kept and not Path(kept["config"]).exists():
            del kept["config"]
        return kept | given

    def _is_rendered(self) -> bool:
        return bool(self.rendered) and self.rendered_from == self._content_digest()

    def _content_digest(self) -> str:
        """A digest of all that the Markdown is made from. A source's path is left out, since folders move."""
        sources = [source.model_dump_json(exclude={"location"}) for source in self.documents]
        return digest(self.draft.model_dump_json() if self.draft else "", sources, self.lang, self.citations)


def _needs_reading(section: Section) -> bool:
    return bool(section.sentences) or any(span.fails for span in section.spans)
