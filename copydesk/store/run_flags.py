"""The flags that a run keeps in its state, so that `resume` goes on as the run began."""

from pathlib import Path
from typing import Any

from copydesk.configs.addresses import without_keys
from copydesk.configs.endpoints import is_local, main_model, provider_named
from copydesk.configs.settings import load_settings
from copydesk.state.state import State


def storable_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags with the run's model, and without any key."""
    kept = {name: value for name, value in flags.items() if name != "runs_dir"}
    settings = load_settings(**flags)
    kept["started_on"] = main_model(settings)
    if flags.get("allow_hosts"):
        kept["allow_hosts"] = settings.allow_hosts
    if flags.get("config"):
        kept["config"] = str(Path(flags["config"]).resolve())
    if flags.get("base_url"):
        kept["base_url"] = without_keys(flags["base_url"])
    return kept


def resumed_flags(state: State, given: dict[str, Any]) -> dict[str, Any]:
    """The flags that a stored run had, under those that are `given` now."""
    flags = state.flags_with(given)
    settings = load_settings(**flags)
    started_on = flags.pop("started_on", None)
    old_provider = provider_named(settings, state.options.get("model") or started_on)
    new_provider = provider_named(settings, given.get("model"))

    if new_provider and new_provider != old_provider and "base_url" not in given:
        flags.pop("base_url", None)  # or the new provider's key would go to the old one's address
    has_new_address = "base_url" in given and "base_url" not in state.options
    if has_new_address and (old_provider or is_local(started_on)):
        return flags
    return flags | {"started_on": started_on} if started_on else flags
