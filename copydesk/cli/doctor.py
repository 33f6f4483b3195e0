"""`copydesk doctor`: small checks of the set-up. Each says what it found, or raises an error that names the fix."""

import asyncio
import json
import sys
from collections.abc import Callable, Coroutine
from contextlib import aclosing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple

from copydesk.cli.terminal import Terminal
from copydesk.configs.endpoints import Endpoint
from copydesk.configs.settings import Settings, load_settings
from copydesk.domain.errors import BadInput, CopydeskError
from copydesk.llm.budget import Budget
from copydesk.llm.call import Call
from copydesk.llm.gateway import Gateway
from copydesk.llm.local.weights import download_needed
from copydesk.llm.pool import ModelPool
from copydesk.store.journal import Journal

LONGEST_STALL = 12  # seconds, so that a silent server is given up in two minutes
GREETING = [{"role": "user", "content": "Answer with the one word OK."}]


class Check(NamedTuple):
    name: str
    run: Callable[[], Coroutine[Any, Any, str]]


class Finding(NamedTuple):
    check: str
    message: str
    exit_code: int = 0


def checks_for(settings: Settings) -> list[Check]:
    checks = [Check("model", partial(check_model, settings, roles)) for roles in _roles_by_endpoint(settings)]
    checks.append(Check("runs", partial(check_runs_dir, settings)))
    if settings.budget is not None:
        checks.append(Check("budget", partial(check_budget, settings)))
    if settings.search:
        checks.append(Check("search", partial(check_search, settings.search)))
    checks.append(Check("sandbox", partial(check_sandbox, settings)))
    return checks


async def check_model(settings: Settings, roles: list[str]) -> str:
    role = roles[0]
    endpoint = settings.endpoint(role)
    if not endpoint.base_url:
        download = download_needed(endpoint.model)
        if download:
            return f"The embedded model is not here yet. The first run downloads {download}."

    with TemporaryDirectory(prefix="copydesk-") as scratch:
        async with aclosing(ModelPool(settings)) as models:
            gateway = Gateway(models, Journal(Path(scratch), "doctor"))
            answer = await gateway.ask(Call(role, GREETING, 0, room=16, may_be_cut=True))
            window = await gateway.window(role)

    found = f"{endpoint.model} at {endpoint.base_url or 'this machine'} answered in {answer.seconds:.1f} s"
    if endpoint.key.get_secret_value():
        found += f", with {endpoint.key_env}"
    found += f". A call may use {window:,} tokens."
    if len(roles) <= len(settings.roles) / 2:
        found += f" It serves: {', '.join(roles)}."
    return found


async def check_runs_dir(settings: Settings) -> str:
    folder = settings.runs_dir.resolve()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise BadInput(f"Cannot write to {nearest}: {error.strerror}. Give another --runs-dir.") from None
    return f"They can be kept in {folder}."


async def check_budget(settings: Settings) -> str:
    Budget(settings).check_prices()
    return f"Every model has a price, and a run stops before ${settings.budget:g}."


async def check_search(backend: str) -> str:
    from copydesk.sources.web.search import check_backend

    check_backend(backend)
    return f"{backend} has the settings that it needs. No search was made."


async def check_sandbox(settings: Settings) -> str:
    from copydesk.code.sandbox import open_sandbox

    try:
        sandbox = await open_sandbox(settings.runtimes)
    except BadInput as refusal:
        if settings.run_code:
            raise
        return f"None, which matters only for --run-code. {refusal}"
    languages = await sandbox.versions()
    return f"{sandbox.name} can run {', '.join(languages) or 'no language yet'}."


def run_doctor(flags: dict[str, Any]) -> None:
    as_json = flags.pop("as_json")
    flags.pop("verbose")
    terminal, settings = Terminal(to_stderr=as_json), load_settings(**flags)
    settings.retries, settings.stall_seconds = 0, min(settings.stall_seconds, LONGEST_STALL)

    findings = [_examine(check, terminal) for check in checks_for(settings)]
    exit_code = max(finding.exit_code for finding in findings)
    terminal.say("Mend what is marked, and try again." if exit_code else "Ready to write.", "bold")
    if as_json:
        checks = [{"name": found.check, "ok": not found.exit_code, "message": found.message} for found in findings]
        print(json.dumps({"ok": not exit_code, "checks": checks}))
    sys.exit(exit_code)


def _examine(check: Check, terminal: Terminal) -> Finding:
    terminal.start(check.name, quietly=True)
    try:
        finding = Finding(check.name, asyncio.run(check.run()))
    except CopydeskError as error:
        finding = Finding(check.name, str(error), error.exit_code)
    finally:
        terminal.stop()
    if finding.exit_code:
        terminal.say(f"✗ {check.name:<8} {finding.message}", "red")
    else:
        terminal.say(f"✓ {check.name:<8} {finding.message}")
    return finding


def _roles_by_endpoint(settings: Settings) -> list[list[str]]:
    roles: dict[Endpoint, list[str]] = {}
    for role in settings.roles:
        roles.setdefault(settings.endpoint(role), []).append(role)
    return list(roles.values())
