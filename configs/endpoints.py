"""Which model serves a role, at which address, and with which key."""

import json
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, SecretStr

from copydesk.configs.addresses import host_of, without_keys
from copydesk.configs.environment import secret
from copydesk.domain.errors import BadInput

if TYPE_CHECKING:
    from copydesk.configs.settings import ModelSettings, Settings

PICKED_BY_KEY = ("openai", "anthropic", "gemini", "deepseek")  # in this order, when no model is named
KEY_FOLLOWS_PREFIX = ("anthropic", "gemini", "azure")  # to any `base_url` that is named beside the model
NEED_A_KEY = ("openai", "anthropic", "gemini", "deepseek", "azure", "dashscope", "openrouter")
EMBEDDED_CONTEXT = 6144


class Endpoint(BaseModel, frozen=True):
    model: str
    base_url: str | None  # without any key that it held; None for the embedded model
    key: SecretStr = SecretStr("")
    key_env: str | None = None
    small: bool
    context: int | None = None  # the window, if the settings give it
    provider: str = ""  # its name under [providers], if it is one of those
    address: SecretStr = SecretStr("")  # the base URL as it was given
    reasoning_effort: str | None = None  # the author's choice
    default_effort: str | None = None  # ours, for this provider
    extra_body: str = "{}"  # JSON, so that an endpoint can be hashed
    caches_for_an_hour: bool = False  # Anthropic's usual five minutes would run out while the author reads at a gate

    @property
    def server(self) -> str:
        """Names the server in a message."""
        return self.base_url or "The embedded model"

    @property
    def token_ratio(self) -> float:
        """The model's tokens for each one that `tokens_in` estimates. Claude's have 2.5 characters, not 4."""
        return 1.6 if self.provider == "anthropic" or "claude" in self.model else 1


def provider_named(settings: "Settings", model: str | None) -> str:
    """The provider in a name such as `deepseek:deepseek-flash`, or ""."""
    prefix, colon, _ = (model or "").partition(":")
    return prefix if colon and prefix in settings.providers else ""


def is_local(model: str | None) -> bool:
    return (model or "").partition(":")[0] == "local"


def default_model(settings: "Settings", provider: str) -> str | None:
    """The model when none is named. An endpoint of no known provider is taken to serve OpenAI's models."""
    if provider in ("", "openai"):
        return settings.providers["openai"].model or settings.hosted_model
    return settings.providers[provider].model


def main_model(settings: "Settings") -> str:
    """The model for all roles, written as `--model` takes it."""
    named = settings.model or settings.started_on
    if named:
        return named
    if settings.base_url or secret(settings.api_key_env or ""):
        return _default_at(settings, settings.base_url)
    for provider in PICKED_BY_KEY:
        if secret(settings.providers[provider].api_key_env or ""):
            model = default_model(settings, provider)
            return str(model) if provider == "openai" else f"{provider}:{model}"
    return "local"


def endpoint_for(settings: "Settings", own: "ModelSettings") -> Endpoint:
    """Builds a role's endpoint. `own` holds the role's own settings, which come before those for all roles."""
    model = _model_for(settings, own)
    profile, context = own.profile or settings.profile, own.context or settings.context
    if is_local(model):
        name = model.partition(":")[2] or settings.embedded_model
        context = context or EMBEDDED_CONTEXT
        return Endpoint(model=name, base_url=None, small=profile != "strong", context=context)

    provider = provider_named(settings, model)
    if provider:
        model = model.partition(":")[2] or default_model(settings, provider) or ""
        address, key_env = _route_by_prefix(settings, own, provider)
    else:
        address, key_env = _route_by_address(settings, own)
        provider = _provider_at(settings, address)

    extra_body: dict[str, Any] = settings.extra_body | own.extra_body
    return Endpoint(
        model=model,
        base_url=without_keys(address),
        address=SecretStr(address),
        key=SecretStr(secret(key_env or "")),
        key_env=key_env,
        small=profile == "small",
        context=context,
        provider=provider,
        reasoning_effort=own.reasoning_effort or settings.reasoning_effort,
        default_effort=settings.providers[provider].reasoning_effort if provider else None,
        extra_body=json.dumps(extra_body, sort_keys=True, default=str),
        caches_for_an_hour=provider == "anthropic" and not settings.auto,
    )


def _model_for(settings: "Settings", own: "ModelSettings") -> str:
    named = own.model or settings.model
    if named:
        return named
    picked = main_model(settings)
    has_own_endpoint = own.base_url or secret(own.api_key_env or "")
    if has_own_endpoint and (is_local(picked) or provider_named(settings, picked)):
        return _default_at(settings, own.base_url)
    return picked


def _default_at(settings: "Settings", address: str | None) -> str:
    provider = _provider_at(settings, address) if address else ""
    return default_model(settings, provider) or settings.hosted_model


def _route_by_prefix(settings: "Settings", own: "ModelSettings", name: str) -> tuple[str, str | None]:
    provider = settings.providers[name]
    address = own.base_url or provider.base_url
    if not address:
        raise BadInput(f"`{name}:` needs an address. Set {provider.base_url_env or 'base_url'}, or give --base-url.")
    key_env = own.api_key_env
    if name in KEY_FOLLOWS_PREFIX or host_of(address) == host_of(provider.base_url):
        key_env = key_env or provider.api_key_env
    return address, key_env or _key_env_at(settings, address)


def _route_by_address(settings: "Settings", own: "ModelSettings") -> tuple[str, str | None]:
    if own.base_url:
        return own.base_url, own.api_key_env or _key_env_at(settings, own.base_url)
    address = settings.base_url or settings.providers["openai"].base_url
    return address, own.api_key_env or settings.api_key_env or _key_env_at(settings, address)


def _provider_at(settings: "Settings", address: str) -> str:
    """Anthropic's host also speaks OpenAI's API, so only the prefix `anthropic:` picks its own."""
    for name, provider in settings.providers.items():
        if name != "anthropic" and host_of(provider.base_url) == host_of(address):
            return name
    return ""


def _key_env_at(settings: "Settings", address: str) -> str | None:
    """A key goes to its own provider. OPENAI_API_KEY also goes to the endpoint set for all roles."""
    paired = secret("OPENAI_BASE_URL")
    if paired and host_of(paired) == host_of(address):
        return "OPENAI_API_KEY"

    name = _provider_at(settings, address)
    key_env = settings.providers[name].api_key_env if name else None
    if key_env == "OPENAI_API_KEY" and paired:
        return None  # that key is for the other address
    if key_env and (secret(key_env) or name not in KEY_FOLLOWS_PREFIX):
        return key_env
    return "OPENAI_API_KEY" if address == settings.base_url else None
