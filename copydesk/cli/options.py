"""The options that commands share, and which files a command may write its result to."""

import glob
import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from copydesk.domain.errors import BadInput
from copydesk.store.runs import is_a_run

TEAM = "Models and limits"
RunName = Annotated[str, Argument(metavar="RUN", help="A run's folder, its id, or `latest`.")]
Sources = Annotated[
    list[str] | None, Option("-s", "--source", metavar="PATH_OR_URL", help="A file, folder or URL; repeats.")
]
NoLinks = Annotated[bool, Option("--no-links", help="Do not read what the post links to.")]
RunsDir = Annotated[Path | None, Option(help="Where runs are kept. Default: runs.")]
Config = Annotated[Path | None, Option(help="A TOML file. Default: copydesk.toml, if there is one.")]
Force = Annotated[bool, Option("--force", help="Overwrite the file if it exists.")]
Json = Annotated[bool, Option("--json", help="One JSON object on standard output; all else on standard error.")]

STANDARD_OUTPUT = Path("-")
# A run may not have written these yet. Any other stage is known by its rounds, such as planner.1.md.
STAGES = ("source_finder", "researcher", "outliner", "writer", "fact_checker", "editor", "critic", "reviewer")
POSTS = ("final", "original")


def brief_options(
    sources: Sources = None,
    notes: Annotated[Path | None, Option(help="Your own thesis, measurements and code, which lead the post.")] = None,
    voice: Annotated[list[str] | None, Option(metavar="PATH", help="Earlier posts to sound like; repeats.")] = None,
    lang: Annotated[Literal["en", "zh"] | None, Option(help="Default: the topic's language.")] = None,
    length: Annotated[int | None, Option(help="Words, or 字 in Chinese. Default: 800 words, 750 字.")] = None,
) -> None: ...


def team_options(
    auto: Annotated[bool | None, Option("--auto/--gates", help="With --auto there are no gates.")] = None,
    fresh: Annotated[bool | None, Option("--fresh", help="Reuse nothing from earlier runs.")] = None,
    model: Annotated[str | None, Option(help="A name, PROVIDER:NAME, or `local`.", rich_help_panel=TEAM)] = None,
    base_url: Annotated[str | None, Option(help="The address of the model's API.", rich_help_panel=TEAM)] = None,
    max_revisions: Annotated[
        int | None, Option(help="Rounds that the Critic may ask for.", rich_help_panel=TEAM)
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="USD", help="Stop before passing this.", rich_help_panel=TEAM)
    ] = None,
    max_tokens: Annotated[int | None, Option(help="Stop before passing this.", rich_help_panel=TEAM)] = None,
    concurrency: Annotated[int | None, Option(help="Model calls at once.", rich_help_panel=TEAM)] = None,
    search: Annotated[str | None, Option(metavar="NAME", help="Search the web with ddgs, searxng or tavily.")] = None,
    allow_hosts: Annotated[
        list[str] | None, Option("--allow-host", help="A private host that links may reach.")
    ] = None,
    run_code: Annotated[
        bool | None, Option("--run-code/--no-run-code", help="Let the team try things and run examples, in a sandbox.")
    ] = None,
    packages: Annotated[
        list[str] | None, Option("--with", metavar="PACKAGE", help="A package for the sandbox, with --run-code.")
    ] = None,
    config: Config = None,
    runs_dir: RunsDir = None,
    as_json: Json = False,
    verbose: Annotated[bool, Option("--verbose", help="Show the log.")] = False,
) -> None: ...


def taking(**groups: Callable[..., None]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Gives a command each group's options, and hands it their values as one dict a group."""
    parameters = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def with_groups(**values: Any) -> Any:
            grouped = {}
            for group, names in parameters.items():
                own = {name: values.pop(name) for name in names}
                grouped[group] = {name: value for name, value in own.items() if value is not None}
            return command(**values, **grouped)

        every = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        for shared in parameters.values():
            every += shared.values()
        every = [p.replace(kind=p.KEYWORD_ONLY) for p in every]
        with_groups.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        with_groups.__annotations__ = {p.name: p.annotation for p in every}
        return with_groups

    return decorate


def check_free(output: Path, force: bool, original: Path | None = None) -> None:
    """Refuses, before any work is done, a file that must not be replaced. `original` is the post being read."""
    if output.exists() and not output.is_file():
        raise BadInput(f"{output} is a folder or a device. Name a file.")
    if original and output.resolve() == original.resolve():
        raise BadInput(f"{output} is the post itself. Name a new file.")
    if _belongs_to_a_run(output.resolve()):
        raise BadInput(f"{output} is one of a run's own files. Name a file outside the run's folder.")
    if output.exists() and not force:
        raise BadInput(f"{output} exists. Add --force to overwrite it.")
    nearest = next(folder for folder in output.resolve().parents if folder.exists())
    if not nearest.is_dir():
        raise BadInput(f"Cannot write {output}: {nearest} is not a folder. Name another file.")


def _belongs_to_a_run(path: Path) -> bool:
    """Whether a run may need `path`. Only a page, or Markdown under no stage's name, may go in a run's folder."""
    run = next(filter(is_a_run, path.parents), None)
    if run is None:
        return False
    if run != path.parent:
        return True
    if path.suffix == ".html":
        return False
    name = path.name.lower().partition(".")[0]
    has_rounds = any(run.glob(f"{glob.escape(name)}.[0-9]*.md"))
    return path.suffix != ".md" or name in STAGES + POSTS or has_rounds
