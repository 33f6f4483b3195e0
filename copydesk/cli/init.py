"""`copydesk init`: a few questions, and a copydesk.toml."""

import asyncio
import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from copydesk.cli.options import check_free
from copydesk.cli.terminal import Terminal
from copydesk.configs.addresses import keys_in, without_keys
from copydesk.configs.endpoints import NEED_A_KEY, default_model, main_model, provider_named
from copydesk.configs.environment import secret
from copydesk.configs.settings import ENVIRONMENT, Settings, checked_address, shipped_settings
from copydesk.domain.errors import BadInput
from copydesk.llm.budget import Budget, Usage
from copydesk.store.folder import write_atomically

NEED_AN_ADDRESS = ("azure", "ollama", "lmstudio", "vllm", "other")
HEADER = "# Settings for copydesk. Keys do not belong here: put them in the environment or in .env.\n\n"


class Interview:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal, self.shipped = terminal, shipped_settings()

    def run(self) -> dict[str, Any]:
        """Asks the questions, and returns the settings that the answers make."""
        provider = self._provider()
        values = self._address(provider) if provider in NEED_AN_ADDRESS else {}
        values = {"model": self._model(provider)} | values
        settings = shipped_settings(**values)
        has_price = Budget(settings).price(settings.endpoint("writer"), Usage(1000, 1000))
        return values | (self._budget() if has_price else self._runs_dir())

    def _provider(self) -> str:
        choices = [*self.shipped.providers, "other", "local"]
        self.terminal.say(f"Providers: {', '.join(choices)}.")
        self.terminal.say("`other` is any OpenAI-compatible server, and `local` is the small embedded model.", "dim")
        while True:
            answer = self._ask("Provider", _provider_found(self.shipped)).lower()
            if answer in choices:
                return answer
            self.terminal.say(f"Type one of {', '.join(choices)}.", "yellow")

    def _address(self, provider: str) -> dict[str, Any]:
        known = self.shipped.providers.get(provider)
        usual = known.base_url if known else secret("OPENAI_BASE_URL")
        while True:
            try:
                address = checked_address(self._ask("Address", without_keys(usual)))
                break
            except ValueError as error:
                self.terminal.say(f"That is no address: {error}.", "yellow")
        if keys_in(address):
            self.terminal.say("The key in that address is left out. Give it whole in OPENAI_BASE_URL.", "yellow")
        table = {"base_url": without_keys(address)}
        return {"providers": {provider: table}} if known else table

    def _model(self, provider: str) -> str:
        if provider == "local":
            name = self._ask("Model", self.shipped.embedded_model)
            return "local" if name == self.shipped.embedded_model else f"local:{name}"
        if provider == "other":
            return self._ask("Model", "")
        question = "Deployment" if provider == "azure" else "Model"
        name = self._ask(question, default_model(self.shipped, provider) or "")
        return f"{provider}:{name.removeprefix(f'{provider}:')}"

    def _budget(self) -> dict[str, Any]:
        while True:
            answer = self._ask("Most to spend on one post, in USD", "no limit")
            if answer == "no limit":
                return {}
            with suppress(ValueError):
                budget = float(answer.removeprefix("$"))
                if 0 < budget < math.inf:
                    return {"budget": budget}
            self.terminal.say("Type an amount such as 2.50, or press Enter.", "yellow")

    def _runs_dir(self) -> dict[str, Any]:
        return {"runs_dir": self._ask("Folder for the runs", str(self.shipped.runs_dir))}

    def _ask(self, question: str, usual: str) -> str:
        """Enter takes the usual answer. A question that has none is asked until it is answered."""
        prompt = f"{question} [{usual}]> " if usual else f"{question}> "
        while True:
            line = asyncio.run(self.terminal.ask(prompt))
            answer = (line or "").strip() or usual
            if answer:
                return answer
            if line is None:
                raise BadInput(f"The input ended before the {question.lower()} was given, so nothing was written.")


def write_config(path: Path, force: bool, as_json: bool = False) -> None:
    if path.exists() and not force:
        raise BadInput(f"{path} exists already. Edit it, or give --force to start again.")
    check_free(path, force)
    terminal = Terminal(to_stderr=as_json)
    values = Interview(terminal).run()
    write_atomically(path.resolve(), HEADER + tomli_w.dumps(values))
    terminal.say(f"Wrote {path}.", "bold green")

    endpoint = shipped_settings(**values).endpoint("writer")
    if endpoint.key_env and not endpoint.key.get_secret_value():
        advice = "Put your key in" if endpoint.provider in NEED_A_KEY else "If the server needs a key, put it in"
        terminal.say(f"{advice} {endpoint.key_env}, in the environment or in .env.", "yellow")
    for variable in filter(secret, ENVIRONMENT):
        terminal.say(f"{variable} is set, and comes before this file.", "yellow")
    terminal.say("Try the set-up with: copydesk doctor")
    if as_json:
        print(json.dumps({"path": str(path), "settings": values}))


def _provider_found(settings: Settings) -> str:
    if secret("OPENAI_BASE_URL"):
        return "other"
    model = main_model(settings)
    if model == "local":
        return "local"
    return provider_named(settings, model) or "openai"
