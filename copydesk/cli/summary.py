"""What a command says first and last: which model serves, and how the run ended."""

from pathlib import Path

from copydesk.cli.terminal import Terminal
from copydesk.cli.words import quoted
from copydesk.configs.endpoints import PICKED_BY_KEY
from copydesk.configs.settings import Settings
from copydesk.domain.post import Post
from copydesk.domain.state import State
from copydesk.store.journal import Journal

PROVIDER_NAMES = {
    "openai": "OpenAI",
    "anthropic": "Anthropic",
    "gemini": "Gemini",
    "deepseek": "DeepSeek",
    "azure": "Azure OpenAI",
}


def print_model(terminal: Terminal, settings: Settings) -> None:
    endpoint = settings.endpoint("writer")
    if not endpoint.base_url:
        keys = ", ".join(str(settings.providers[name].api_key_env) for name in PICKED_BY_KEY)
        advice = f"set one of {keys}, or give --model and --base-url"
        if settings.started_on or settings.model:  # a key alone would change nothing
            advice = "give --model"
        news = f"Using the embedded model ({endpoint.model}), which is small and slow."
        terminal.say(f"{news} For a stronger one, {advice}.", "yellow")
        return

    maker = f"{PROVIDER_NAMES[endpoint.provider]}'s " if endpoint.provider in PROVIDER_NAMES else ""
    news = f"Using {maker}{endpoint.model} at {endpoint.base_url}"
    if endpoint.key.get_secret_value():
        news += f", with {endpoint.key_env}"
    terminal.say(f"{news}.", "dim")


def print_ending(terminal: Terminal, state: State, seconds: float, checker_is_small: bool) -> None:
    if state.status == "stopped":
        Terminal(to_stderr=True).say(f"Stopped: {state.stop_reason}", "red")
    if state.status in ("paused", "stopped"):
        terminal.say(f"Saved. Go on with: copydesk resume {quoted(state.run_dir)}")
        return
    if not state.draft:
        return

    colour = "green" if state.status == "done" else "yellow"
    terminal.say(f"\n{state.status}: {Path(state.run_dir) / 'final.md'}", f"bold {colour}")
    length = f"{state.draft.length:,} {state.unit}"
    terminal.say(" · ".join([length, _support(state, state.draft), *_spending(state), f"{seconds:.0f} s"]))
    if checker_is_small and state.sources:
        terminal.say("A small model checked this, and it passes some false sentences. Read the receipts.", "yellow")
    for point in state.open_points:
        terminal.say(f"  ⚠ {point}", "yellow")


def _support(state: State, post: Post) -> str:
    if not state.sources:
        return "no sources, so unchecked"
    tally = post.tally
    claims = len(post.sentences) - tally["not_a_claim"]
    support = f"{tally['supported']} of {claims} factual sentences supported"
    if tally["vouched"]:
        support += f", {tally['vouched']} vouched for"
    return support


def _spending(state: State) -> list[str]:
    journal = Journal(Path(state.run_dir), state.trace_id)
    parts = [f"{journal.tokens:,} tokens"]
    if journal.cost:
        parts.append(f"${journal.cost:.4f}")
    return parts
