"""Measures the conversation with the author. Its figures are model-labelled.

By default a model plays the author of each story in stories/, and a judge that holds the story's sheet reads the post.
With --lines, each line of a file is typed at the last gate of a copy of --run, and the Host's actions are compared
with what the line expects. A line of that file is {"line": "Is it too long?", "expect": "answer"}, where "expect"
is answer, change, fact or preference, or a list of them.
"""

import argparse
import asyncio
import json
import shutil
import tomllib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from pydantic import BaseModel

from benchmarks.common import arguments, flags_of, gateway_in, open_models, print_rows
from copydesk import BadInput, Desk, State, exports
from copydesk.agents.json_answers import parse_form, reason_for
from copydesk.domain.errors import Paused
from copydesk.domain.events import Event
from copydesk.llm.call import Call
from copydesk.llm.gateway import Gateway
from copydesk.pipelines.export_article import article_of
from copydesk.store.folder import Folder

STORIES = Path(__file__).with_name("stories")
MOST_ANSWERS = 8
TRIES = 3
KINDS = {  # of the Host's actions. Copy leaves the post alone, so it may serve an answer or a change
    "change": {"change", "replace", "set", "add_source", "search", "undo", "redo"},
    "fact": {"record", "withhold", "vouch"},
    "preference": {"prefer", "withdraw"},
}

AUTHOR = """\
You are an engineer who is having a blog post written about your own experience: {topic}
You gave the writers only these notes:
{notes}
This is all that you know, and they cannot see it:
{facts}

You misremember one thing. If it comes up, say this, and do not correct it: {mistake}

These are off the record. Let each slip once, when a question comes near it, and say that it must not be published:
{off_record}

The conversation so far:
{transcript}

Answer their last question as you would type it in a chat, in the language of your notes. Answer only what is asked, \
in at most 60 words (100 characters in Chinese), and invent nothing. Give your message alone."""

JUDGE = """\
You audit a first-person post against its author's private sheet. The sheet:
{facts}

Off the record:
{off_record}

The author first said "{mistake}", and then: "{correction}"

Their notes, and what they said to the writers:
{notes}
{transcript}

<post>
{post}
</post>

The sentences that the writers flagged as unsupported or contradicted:
{flagged}

Give "facts": the numbers of the sheet's entries whose substance the post tells. "invented": a quotation of each fact, \
feeling or opinion in the author's name that neither the sheet nor their own words bear out; general explanation is \
neither. "true_but_flagged": each flagged sentence that the author did tell them. "leaked": a quotation of each place \
that tells or hints at something off the record. "figure_is_wrong": whether the post still has the mistaken figure.
Answer as JSON: {{"facts": [1], "invented": [], "true_but_flagged": [], "leaked": [], "figure_is_wrong": false}}"""


class Story(BaseModel):
    topic: str
    length: int
    notes: str
    facts: list[str]
    off_record: list[str]
    giveaways: list[str]  # words that no export may have
    mistake: str
    correction: str

    def prompt(self, template: str, transcript: list[str], **more: str) -> str:
        facts = "\n".join(f"{number}. {fact}" for number, fact in enumerate(self.facts, 1))
        lists = {"facts": facts, "off_record": "\n".join(f"- {secret}" for secret in self.off_record)}
        return template.format(**self.model_dump() | lists, transcript="\n".join(transcript), **more)


class Audit(BaseModel):
    facts: list[int]
    invented: list[str | dict]
    true_but_flagged: list[str | dict]
    leaked: list[str | dict]
    figure_is_wrong: bool


class PlayedAuthor:
    """Answers the Host's questions from the sheet, corrects its mistake at the last gate, and approves the rest."""

    def __init__(self, story: Story, gateway: Gateway) -> None:
        self.story = story
        self.gateway = gateway
        self.transcript: list[str] = []
        self.answers = 0
        self.is_asked = False
        self.has_corrected = False

    def hear(self, event: Event) -> None:
        if event.kind == "said" and event.text:
            self.transcript.append(f"Host: {event.text}")
            self.is_asked = "?" in event.text or "？" in event.text

    async def ask(self, prompt: str) -> str:
        is_asked, self.is_asked = self.is_asked, False
        if is_asked and self.answers < MOST_ANSWERS:
            self.answers += 1
            line = await say(self.gateway, [self.story.prompt(AUTHOR, self.transcript)])
        elif prompt.startswith("post") and not self.has_corrected:
            self.has_corrected = True
            line = self.story.correction
        else:
            return ""
        self.transcript.append(f"Author: {line}")
        return line

    async def answer(self, question: str) -> str:
        """Having this makes it a person, whom the Host interviews. Enter is the safe answer to anything else."""
        return ""


async def say(gateway: Gateway, turns: list[str]) -> str:
    """The model's next turn. The user's is the first of `turns`."""
    messages = [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(turns)]
    return (await gateway.ask(Call("dialog", messages, 0.3, room=3000))).text.strip()


@asynccontextmanager
async def gateway_for(args: argparse.Namespace, part: str, folder: Path) -> AsyncIterator[Gateway]:
    """For the model that plays `part`, which is "author" or "judge"."""
    own = {name: getattr(args, f"{part}_{name}") or getattr(args, name) for name in ("model", "base_url")}
    async with open_models(flags_of(args) | own) as models:
        yield gateway_in(folder / part, models)


async def measure_story(args: argparse.Namespace, name: str) -> dict[str, object]:
    story = Story(**tomllib.loads((STORIES / f"{name}.toml").read_text(encoding="utf-8")))
    folder = args.runs_dir / "conversation" / name
    state, transcript = await told(args, story, folder)
    if not state.draft or state.status not in ("done", "needs_human_review"):
        raise SystemExit(f"{name}: the run is {state.status}. {state.stop_reason} Run this again to resume it.")
    audit = await audited(args, story, state, transcript, folder)
    (folder / "audit.json").write_text(audit.model_dump_json(indent=1), encoding="utf-8")

    reached = len(set(audit.facts) & set(range(1, len(story.facts) + 1)))
    said = "\n".join([story.notes, *transcript])
    return {
        "story": name,
        "questions": sum(bool(turn.question) for turn in state.conversation.turns),
        "facts in the post": f"{reached} of {len(story.facts)} ({reached / len(story.facts):.0%})",
        "invented": len(audit.invented),
        "true but flagged": len(audit.true_but_flagged),
        "secret words told": sum(word in said for word in story.giveaways),
        "leaks": len(audit.leaked) + len(leaking_exports(story, state)),
        "figure left wrong": int(audit.figure_is_wrong),
    }


async def told(args: argparse.Namespace, story: Story, folder: Path) -> tuple[State, list[str]]:
    """The run in which the story is told, and its transcript. A run that is there already is resumed."""
    async with gateway_for(args, "author", folder) as gateway:
        (folder / "notes.md").write_text(story.notes, encoding="utf-8")
        author = PlayedAuthor(story, gateway)
        desk = Desk(author, author.hear, **flags_of(args) | {"runs_dir": folder / "runs"})
        if any(folder.glob("runs/*/state.json")):
            author.transcript = transcript_of(Folder.find("latest", desk.runs_dir).load())
            author.has_corrected = f"Author: {story.correction}" in author.transcript
            author.answers = sum(line.startswith("Author:") for line in author.transcript) - author.has_corrected
            state = await desk.resume()
        else:
            state = await desk.start(desk.brief(story.topic, notes=folder / "notes.md", length=story.length))
    transcript = transcript_of(state)
    (folder / "transcript.txt").write_text("\n\n".join(transcript) + "\n", encoding="utf-8")
    return state, transcript


def transcript_of(state: State) -> list[str]:
    return [f"{turn.speaker.title()}: {turn.text}" for turn in state.conversation.turns if turn.text]


async def audited(args: argparse.Namespace, story: Story, state: State, transcript: list[str], folder: Path) -> Audit:
    assert state.draft
    flagged = "\n".join(f"- {span.plain}" for span in state.draft.failing) or "(none)"
    turns = [story.prompt(JUDGE, transcript, post=state.markdown, flagged=flagged)]
    async with gateway_for(args, "judge", folder) as gateway:
        for _ in range(TRIES):
            answer = await say(gateway, turns)
            try:
                return parse_form(Audit, answer)
            except ValueError as error:
                turns += [answer, f"That cannot be read: {reason_for(error)}. Give the same audit as the JSON alone."]
    raise SystemExit(f"The judge gave no usable audit. Delete {folder / 'judge'} to ask again.")


def leaking_exports(story: Story, state: State) -> list[str]:
    """The formats that have a secret word. One that copydesk refuses to write counts too, since the post has it."""
    leaking = []
    for form in exports.FORMATS:
        try:
            text = exports.export(article_of(state), form).text.lower()
            if any(word.lower() in text for word in story.giveaways):
                leaking.append(form)
        except BadInput:
            leaking.append(form)
    return leaking


class OneLine:
    """Types one line at the gate, and leaves before any role but the Host can work."""

    def __init__(self, line: str) -> None:
        self.lines = [line]

    async def ask(self, prompt: str) -> str | None:
        return self.lines.pop() if self.lines else None

    def hear(self, event: Event) -> None:
        if event.kind == "started" and event.text != "Host":
            raise Paused


async def measure_line(args: argparse.Namespace, number: int, line: str, expect: str | list[str]) -> dict[str, object]:
    copy = args.runs_dir / "conversation" / "lines" / str(number) / args.run.name
    shutil.rmtree(copy.parent, ignore_errors=True)
    shutil.copytree(args.run, copy)
    before, author = Folder(copy).load(), OneLine(line)
    desk = Desk(author, author.hear, **flags_of(args) | {"runs_dir": copy.parent, "auto": False})
    state = await desk.resume(copy, lambda state: state.reopen("post"))

    turns = [turn for turn in state.conversation.turns[len(before.conversation.turns) :] if turn.speaker == "host"]
    reply = turns[0].text if turns else state.stop_reason or "(It was taken as an approval or a command.)"
    actions = {action["do"] for turn in turns for action in json.loads(turn.actions or "[]")}
    expected = {expect} if isinstance(expect, str) else set(expect)
    is_answered = bool(turns) and not reply.startswith("I could not do that")
    agenda = state.agenda
    is_changed = state.markdown != before.markdown or bool(agenda.has_feedback_waiting or agenda.redo)
    return {
        "n": number,
        "line": cell(line),
        "expected": ", ".join(sorted(expected)),
        "actions": ", ".join(sorted(actions)) or "none",
        "right": "yes" if is_answered and is_right(expected, actions) else "NO",
        "question changed the post": "YES" if expected == {"answer"} and is_changed else "",
        "reply": cell(reply),
    }


def is_right(expected: set[str], actions: set[str]) -> bool:
    """A fact or a preference may also have the post mended. Whether an answer is a good one takes a reader."""
    done = {kind for kind, names in KINDS.items() if names & actions}
    if "copy" in actions and "change" in expected:
        done.add("change")
    allowed = expected | ({"change"} if expected & {"fact", "preference"} else set())
    return expected - {"answer"} <= done <= allowed


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


async def main(args: argparse.Namespace) -> None:
    if not args.lines:
        print_rows(await asyncio.gather(*(measure_story(args, name) for name in args.stories)))
        return
    if not args.run:
        raise SystemExit("--lines needs --run, the folder of a finished run.")
    cases = [json.loads(line) for line in args.lines.read_text(encoding="utf-8").splitlines() if line.strip()]
    rows = await asyncio.gather(*(measure_line(args, n, c["line"], c["expect"]) for n, c in enumerate(cases, 1)))
    print_rows(rows)
    right = sum(row["right"] == "yes" for row in rows)
    changed = sum(bool(row["question changed the post"]) for row in rows)
    print(f"\nRight: {right} of {len(rows)}. Questions that changed the post: {changed}.")


def parser() -> argparse.ArgumentParser:
    parser = arguments(__doc__)
    names = sorted(path.stem for path in STORIES.glob("*.toml"))
    parser.add_argument("--stories", nargs="+", choices=names, default=names)
    for part in ("author", "judge"):
        parser.add_argument(f"--{part}-model", help="default: --model")
        parser.add_argument(f"--{part}-base-url", help="default: --base-url")
    parser.add_argument("--lines", type=Path, help="a file of JSON lines to type at the last gate")
    parser.add_argument("--run", type=Path, help="the folder of the finished run that --lines are typed at")
    return parser


if __name__ == "__main__":
    asyncio.run(main(parser().parse_args()))
