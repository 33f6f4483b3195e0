"""The commands. Each imports what it needs when it runs, so that --help, `runs` and `show` stay quick."""

import json
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from copydesk.cli.check import check
from copydesk.cli.options import Config, Json, RunName, RunsDir, brief_options, taking, team_options
from copydesk.cli.publish import export
from copydesk.domain.errors import BadInput, CopydeskError

if TYPE_CHECKING:
    from copydesk.cli.session import Session

Values = dict[str, Any]
app = typer.Typer(
    help="A writing team in the terminal. With no command, it asks for a topic and sources.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _session(flags: Values, run: str | None = None) -> "Session":
    from copydesk.cli.session import Session

    return Session(flags, run)


@app.command()
@taking(brief=brief_options, flags=team_options)
def write(brief: Values, flags: Values, topic: Annotated[str | None, Argument()] = None) -> None:
    """Write a cited post on TOPIC."""
    session = _session(flags)
    subject = session.ask_for_brief(brief) if topic is None else topic
    session.finish(session.do(lambda desk: desk.start(desk.brief(subject, **brief))))


@app.command()
@taking(brief=brief_options, flags=team_options)
def report(question: str, brief: Values, flags: Values) -> None:
    """Answer QUESTION with a cited report."""
    session = _session(flags)
    session.finish(session.do(lambda desk: desk.start(desk.brief(question, **brief, kind="report"))))


@app.command()
@taking(flags=team_options)
def resume(flags: Values, run: RunName = "latest") -> None:
    """Go on from where a run stopped, taking up your edits."""
    session = _session(flags, run)
    session.finish(session.do(lambda desk: desk.resume(run)))


@app.command()
@taking(flags=team_options)
def rerun(run: RunName, stage: str, flags: Values, feedback: str | None = None) -> None:
    """Run one STAGE afresh, then whatever its change touches."""
    session = _session(flags, run)
    session.finish(session.do(lambda desk: desk.rerun(run, stage, feedback)))


@app.command()
@taking(flags=team_options)
def revise(
    run: RunName,
    text: str,
    flags: Values,
    section: Annotated[int | None, Option(help="Change only this section, counted from 1.")] = None,
    unpin: Annotated[bool, Option("--unpin", help="Let the team rewrite your own sentences too.")] = False,
) -> None:
    """Change a finished post as TEXT asks."""
    session = _session(flags, run)
    session.finish(session.do(lambda desk: desk.revise(run, text, section, unpin)))


@app.command()
@taking(flags=team_options)
def translate(run: RunName, lang: Annotated[Literal["en", "zh"], Option()], flags: Values) -> None:
    """Make a new run with the same post and receipts in the other language."""
    session = _session(flags, run)
    session.finish(session.do(lambda desk: desk.translate(run, lang), author=None))


@app.command()
@taking(brief=brief_options, flags=team_options)
def batch(file: Path, brief: Values, flags: Values) -> None:
    """Write one post for each line of FILE, unattended."""
    from copydesk.cli.batch import run_batch

    run_batch(_session(flags | {"auto": True}), file, brief)


app.command()(check)
app.command()(export)


@app.command()
def runs(runs_dir: RunsDir = None, config: Config = None, as_json: Json = False) -> None:
    """List the runs."""
    from copydesk.cli.reports import print_table, run_summary
    from copydesk.cli.terminal import Terminal
    from copydesk.store.listing import list_runs, runs_dir_of

    rows = [run_summary(path) for path in list_runs(runs_dir or runs_dir_of(config))]
    if as_json:
        print(json.dumps({"runs": rows}))
    elif rows:
        print_table(Terminal(), rows)
    else:
        print('There are no runs yet. Start one with: copydesk write "TOPIC"')


@app.command()
def show(run: RunName = "latest", runs_dir: RunsDir = None, config: Config = None, as_json: Json = False) -> None:
    """Show a run: time, tokens and cost per stage, and the path from first draft to final."""
    from copydesk.cli.reports import print_table, run_summary, stage_costs
    from copydesk.cli.terminal import Terminal
    from copydesk.store.listing import find_run, read_state, runs_dir_of

    path = find_run(run, runs_dir or runs_dir_of(config))
    state, stages, terminal = read_state(path / "state.json"), stage_costs(path), Terminal()
    if as_json:
        return print(
            json.dumps(run_summary(path) | {"run_dir": str(path), "stages": stages, "history": state["history"]})
        )
    terminal.say(f"{state['topic']}\n{path}: {state['status']}\n", "bold")
    print_table(terminal, stages)
    terminal.say("".join(f"\n{number:>2}. {step}" for number, step in enumerate(state["history"], 1)))
    if state["errors"]:
        terminal.say(state["stop_reason"], "red")


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments = ["write", *arguments]
    logging.disable()  # libraries would repeat, less clearly, what our own messages say
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(arguments, prog_name="copydesk")
    except (CopydeskError, OSError) as error:
        from copydesk.cli.terminal import Terminal

        if isinstance(error, OSError):
            error = BadInput(
                f"Cannot use {error.filename or 'the disk'}: {error.strerror}. Check the path and the free space."
            )
        Terminal(to_stderr=True).say(f"Error: {error}", "red")
        if "--json" in arguments:
            print(
                json.dumps({"status": "error", "errors": [getattr(error, "name", "bad_input")], "message": str(error)})
            )
        sys.exit(error.exit_code)
