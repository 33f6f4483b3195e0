"""Asks the author whether the team may run code. The answer covers the team's own writing, and nobody's draft."""

from copydesk.code.sandbox import open_sandbox
from copydesk.domain.errors import BadInput
from copydesk.domain.events import Event, ask_author, is_yes
from copydesk.pipelines.run import Run
from copydesk.store.folder import write_atomically

ANSWER_FILE = "team_may_run_code.txt"  # in the folder of runs, so that later runs find it
REMEMBERED = {"always": "yes", "never": "no"}
QUESTION = (
    "The team writes a better post when it can try things. May it run code, in a sandbox with no network? "
    "Type y for this post, or `always` or `never` to have the answer remembered. Enter means no."
)


async def offer_to_run_code(run: Run) -> None:
    """On a yes, the run goes on as if it had been started with --run-code."""
    is_settled = run.sandbox or "run_code" in run.state.options or run.settings.run_code is False
    if is_settled or run.settings.endpoint("researcher").small or not await _may_run_code(run):
        return
    try:
        run.sandbox = await open_sandbox(run.settings.runtimes)
    except BadInput as error:
        run.emit(Event("warning", f"The team will write from reading alone. {error}"))
        return
    run.settings.run_code = run.state.options["run_code"] = True


async def _may_run_code(run: Run) -> bool:
    file = run.settings.runs_dir / ANSWER_FILE
    if file.is_file():
        return is_yes(file.read_bytes().decode(errors="replace"))
    answer = (await ask_author(run.author, QUESTION) or "").lower()
    if answer in REMEMBERED:
        answer = REMEMBERED[answer]
        write_atomically(file, f"{answer}\n")
        run.emit(Event("note", f"To be asked again, delete {file}."))
    return is_yes(answer)
