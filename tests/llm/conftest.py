import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.llm.providers import KEY, PROVIDERS, serve

KEY_VARIABLES = {name: f"{name.upper()}_API_KEY" for name in PROVIDERS} | {"azure": "AZURE_OPENAI_API_KEY"}


@pytest.fixture
def provider(model, monkeypatch):
    """Moves every provider to a loopback server. Called with a name, it sets that one's key and gives its server."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "AZURE_")):
            monkeypatch.delenv(name)
    with ExitStack() as stack:
        servers = {name: stack.enter_context(serve(handler)) for name, handler in PROVIDERS.items()}
        addresses = "".join(f'{name}.base_url = "{server.url}"\n' for name, server in servers.items())
        Path("copydesk.toml").write_text(f"retry_delay = 0.001\n[providers]\n{addresses}")

        def with_key(name, key=KEY):
            monkeypatch.setenv(KEY_VARIABLES[name], key)
            if name == "azure":
                monkeypatch.setenv("COPYDESK_MODEL", "azure:my-deployment")
            return servers[name]

        yield with_key
