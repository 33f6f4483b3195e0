"""The commands. Each imports what it needs when it runs, so that --help, `runs` and `show` stay quick."""

import json
import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from copydesk.cli.check import check
from copydesk.cli.export import export
from copydesk.cli.options import (
    Config,
    Force,
    Json,
    NoLinks,
    RunName,
    RunsDir,
    Sources,
    brief_options,
    taking,
    team_options,
)
from copydesk.domain.errors import BadInput, CopydeskError

if TYPE_CHECKING:
    from copydesk.cli.session import Session

Values = dict[str, Any]
UsageError: Any = typer.BadParameter.__base__  # typer does not export it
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
    subject = session.ask_for_brief(brief, topic)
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
    """Go on from where a run stopped, with your edits."""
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
def adopt(
    post: Path,
    flags: Values,
    sources: Sources = None,
    no_links: NoLinks = False,
) -> None:
    """Make a run of your own POST: checked, and not a word changed."""
    from copydesk.cli.check import refuse_url

    refuse_url(post)
    session = _session(flags)
    session.finish(session.do(lambda desk: desk.adopt(post, sources or (), links=not no_links)))


@app.command()
@taking(flags=team_options)
def refresh(flags: Values, run: RunName = "latest") -> None:
    """Read the sources again, and mend what their changes touch."""
    session = _session(flags, run)
    session.finish(session.do(lambda desk: desk.refresh(run)))


@app.command()
@taking(flags=team_options)
def undo(flags: Values, run: RunName = "latest") -> None:
    """Take back the last change to a post. No model is called."""
    session = _session(flags, run)
    session.finish(session.do(lambda desk: desk.undo(run)))


@app.command()
@taking(flags=team_options)
def redo(flags: Values, run: RunName = "latest") -> None:
    """Make again the change that was last undone. No model is called."""
    session = _session(flags, run)
    session.finish(session.do(lambda desk: desk.redo(run)))


@app.command()
@taking(flags=team_options)
def translate(run: RunName, lang: Annotated[Literal["en", "zh"], Option()], flags: Values) -> None:
    """Make a new run of a post in the other language."""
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
@taking(flags=team_options)
def mcp(flags: Values, sources: Sources = None) -> None:
    """Serve the tool `check` to a coding agent, over standard input and output."""
    from copydesk.cli.mcp_server import server_for
    from copydesk.cli.session import Session
    from copydesk.pipelines.brief import locations

    session = Session(flags, to_stderr=True)
    server_for(session.flags, locations(sources or []), _version()).run()


@app.command()
def skill() -> None:
    """Print the Agent Skill that teaches a coding agent these commands."""
    print((Path(__file__).parents[1] / "skills/copydesk/SKILL.md").read_text(encoding="utf-8"), end="")


@app.command()
def runs(runs_dir: RunsDir = None, config: Config = None, as_json: Json = False) -> None:
    """List the runs."""
    from copydesk.cli.runs import print_table, run_summary
    from copydesk.cli.terminal import Terminal
    from copydesk.store.runs import list_runs, runs_dir_of

    rows = [run_summary(path) for path in list_runs(runs_dir or runs_dir_of(config))]
    if as_json:
        print(json.dumps({"runs": rows}))
    elif rows:
        print_table(Terminal(), rows)
    else:
        print('There are no runs yet. Start one with: copydesk write "TOPIC"')


@app.command()
def show(run: RunName = "latest", runs_dir: RunsDir = None, config: Config = None, as_json: Json = False) -> None:
    """Show a run's history, and time, tokens and cost per stage."""
    from copydesk.cli.runs import print_table, run_summary, stage_costs
    from copydesk.cli.terminal import Terminal
    from copydesk.store.migrations import read_state
    from copydesk.store.runs import find_run, runs_dir_of

    path = find_run(run, runs_dir or runs_dir_of(config))
    state, stages = read_state(path / "state.json"), stage_costs(path)
    if as_json:
        details = {"run_dir": str(path), "stages": stages, "history": state["history"]}
        print(json.dumps(run_summary(path) | details))
        return
    terminal = Terminal()
    terminal.say(f"{state['topic']}\n{path}: {state['status']}\n", "bold")
    print_table(terminal, stages)
    terminal.say("".join(f"\n{number:>2}. {step}" for number, step in enumerate(state["history"], 1)))
    if state["errors"]:
        terminal.say(state["stop_reason"], "red")


@app.command()
def init(config: Config = None, force: Force = False, as_json: Json = False) -> None:
    """Ask a few questions, and write copydesk.toml."""
    from copydesk.cli.init import write_config

    write_config(config or Path("copydesk.toml"), force, as_json)


@app.command()
@taking(flags=team_options)
def doctor(flags: Values) -> None:
    """Try the set-up, with one tiny call to each model."""
    from copydesk.cli.doctor import run_doctor

    run_doctor(flags)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"copydesk {_version()}")
        raise typer.Exit


def _version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("copydesk")
    except PackageNotFoundError:  # a checkout
        import tomllib

        project = Path(__file__).parents[2] / "pyproject.toml"
        return tomllib.loads(project.read_text(encoding="utf-8"))["project"]["version"]


@app.callback()
def _before_any_command(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version and exit.")] = False,
) -> None: ...


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version")):
        arguments = ["write", *arguments]
    logging.disable()  # libraries would repeat, less clearly, what our own messages say
    _prepare_streams()
    as_json = "--json" in arguments
    try:
        app(arguments, prog_name="copydesk")
    except SystemExit as ending:
        if as_json and isinstance(ending.__context__, UsageError):  # typer has told it on standard error
            _print_json_error(BadInput(ending.__context__.format_message()))
        raise
    except CopydeskError as error:
        _fail(error, as_json)
    except OSError as error:
        cause = f"Cannot use {error.filename or 'the disk'}: {error.strerror}."
        _fail(BadInput(f"{cause} Check the path and the free space."), as_json)
    finally:
        _flush_output()


def _prepare_streams() -> None:
    """A stream that was closed, as by `<&-` or `>&-`, reads as empty or takes output to nowhere."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115 (open until the end)
    for stream in (sys.stdout, sys.stderr):
        encoding = stream.encoding if stream.isatty() else "utf-8"  # Windows would give a pipe its ANSI code page
        stream.reconfigure(encoding=encoding, errors="replace")  # type: ignore[union-attr]


def _flush_output() -> None:
    """Left to the interpreter's exit, a reader that has gone would be reported as an error."""
    try:
        sys.stdout.flush()
    except OSError as error:
        from copydesk.cli.terminal import discard_output

        discard_output(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            sys.exit(f"Error: Cannot write to standard output: {error.strerror}.")


def _fail(error: CopydeskError, as_json: bool) -> None:
    from copydesk.cli.terminal import Terminal

    Terminal(to_stderr=True).say(f"Error: {error}", "red")
    if as_json:
        _print_json_error(error)
    sys.exit(error.exit_code)


def _print_json_error(error: CopydeskError) -> None:
    name = getattr(error, "name", "bad_input")
    print(json.dumps({"status": "error", "errors": [name], "message": str(error)}))
