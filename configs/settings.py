"""Settings, from flags, then the environment and .env, then copydesk.toml, then defaults.toml."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from copydesk.configs.endpoints import KEY_FOLLOWS_PREFIX, Endpoint, endpoint_for, provider_named
from copydesk.configs.environment import secret
from copydesk.domain.encoding import decode
from copydesk.domain.errors import BadInput

DEFAULTS = Path(__file__).with_name("defaults.toml")
ENVIRONMENT = {"OPENAI_BASE_URL": "base_url", "COPYDESK_MODEL": "model"}
MERGED_TABLES = ("roles", "providers", "stock_phrases")  # a config names only what it changes in these


def checked_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # its message could quote a key
        is_whole = False
    if url and (not is_whole or len(url.split()) > 1 or not url.isprintable()):
        raise ValueError("it should look like https://host/v1")
    return url


def _host_of(typed: str) -> str:
    """People paste a whole URL where its host is asked for."""
    return urlsplit(typed).netloc.rpartition("@")[2] if "://" in typed else typed


Address = Annotated[str, AfterValidator(checked_address)]
Host = Annotated[str, AfterValidator(_host_of)]


class Table(BaseModel, extra="forbid"):
    """A table of the config file. An unknown name in it is an error, since it is most likely a slip."""


class Provider(Table):
    base_url: Address
    api_key_env: str | None = None
    base_url_env: str | None = None  # a variable that replaces `base_url`
    model: str | None = None  # when none is named
    reasoning_effort: str | None = None  # when none is set; it also says that the provider's models think


class ModelSettings(Table):
    """Which model serves, and how. Each can be set for all roles, or under [roles.NAME]."""

    model: str | None = None
    base_url: Address | None = None
    api_key_env: str | None = Field(None, pattern=r"^[A-Z_][A-Z\d_]*$")
    profile: Literal["strong", "small"] | None = None
    context: int | None = Field(None, ge=1024)
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    extra_body: dict[str, Any] = {}


class RoleSettings(ModelSettings):
    temperature: float = Field(0.4, ge=0, le=2)
    prompt: str | None = None


class Price(Table):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)


class Settings(ModelSettings):
    auto: bool = False
    fresh: bool = False
    runs_dir: Path
    max_revisions: int = Field(ge=0)
    concurrency: int = Field(ge=1)
    budget: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=1)
    retries: int = Field(ge=0)
    retry_delay: float = Field(ge=0)
    stall_seconds: float = Field(gt=0)
    search: Literal["ddgs", "searxng", "tavily"] | None = None
    allow_hosts: list[Host] = []
    chromium: str | None = None
    browse_steps: int = Field(ge=1)
    browse_pages: int = Field(ge=1)
    reading_limit: int = Field(400_000, ge=1000)
    run_code: bool | None = None  # with None, the author is asked
    packages: list[str] = []  # for the sandbox, besides those that the sources declare
    runtimes: dict[str, str | list[str]] = {}
    started_on: str | None = None  # a stored run's model, which serves unless another is named
    hosted_model: str
    embedded_model: str
    angles: dict[str, str] = Field(min_length=1)
    stock_phrases: dict[str, str]
    glossary: dict[str, str] = {}
    source_urls: dict[str, str] = {}
    prices: dict[str, Price] = {}
    providers: dict[str, Provider]
    roles: dict[str, RoleSettings]

    def endpoint(self, role: str) -> Endpoint:
        return endpoint_for(self, self.roles.get(role, RoleSettings()))


def load_settings(config: str | Path | None = None, **flags: Any) -> Settings:
    path = Path(config or "copydesk.toml")
    defaults = _read(DEFAULTS)
    from_file = _read(path) if config or path.exists() else {}
    flags = {name: value for name, value in flags.items() if value not in (None, [])}

    values = defaults | from_file | _from_environment() | flags
    for name in MERGED_TABLES:
        values[name] = merged(defaults[name], values[name])
    has_moved = from_file.get("base_url") and values["base_url"] != from_file["base_url"]
    if has_moved and "api_key_env" not in flags:
        values.pop("api_key_env", None)  # that key was for the file's endpoint

    settings = _validated(values, path)
    unknown = settings.roles.keys() - defaults["roles"].keys()
    if unknown:
        raise BadInput(f"{path} has no role {min(unknown)!r}. The roles are {', '.join(defaults['roles'])}.")
    settings.source_urls = {_anchored(key, path.parent): url for key, url in settings.source_urls.items()}
    _move_providers(settings, flags, from_file)
    for role in settings.roles.values():
        if flags.get("model"):  # --model is for all roles
            role.model = role.base_url = role.api_key_env = None
        if role.prompt and role.prompt.endswith((".md", ".txt")) and "\n" not in role.prompt:
            role.prompt = _text(path.parent / role.prompt)
    return settings


def shipped_settings(**values: Any) -> Settings:
    """The defaults and `values` alone, whatever the config file says."""
    settings = Settings(**merged(_read(DEFAULTS), values))
    _move_providers(settings, {}, {})
    return settings


def _from_environment() -> dict[str, str]:
    return {name: secret(variable) for variable, name in ENVIRONMENT.items() if secret(variable)}


def _validated(values: dict[str, Any], path: Path) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            name = ".".join(map(str, fault["loc"]))
            faults.append(f"{name}: {fault['msg'].removeprefix('Value error, ')}")
        raise BadInput(f"Bad setting. {'; '.join(faults)}. Fix the flag, the environment or {path}.") from None


def _move_providers(settings: Settings, flags: dict[str, Any], from_file: dict[str, Any]) -> None:
    """A provider is at the address named beside its model, or else at the one in its own variable."""
    name = provider_named(settings, settings.model or settings.started_on)
    if name in KEY_FOLLOWS_PREFIX and settings.model == from_file.get("model") and from_file.get("base_url"):
        settings.providers[name].base_url = from_file["base_url"]
    for provider in settings.providers.values():
        address = secret(provider.base_url_env or "")
        try:
            provider.base_url = checked_address(address) or provider.base_url
        except ValueError as error:
            raise BadInput(f"Fix {provider.base_url_env}: {error}.") from None
    if name and flags.get("base_url"):
        settings.providers[name].base_url = flags["base_url"]


def merged(base: Any, change: Any) -> Any:
    """Tables are merged at every depth. Any other value is replaced."""
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    return base | {name: merged(base.get(name), value) for name, value in change.items()}


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_text(path))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}. Fix that line.") from None


def _text(path: Path) -> str:
    try:
        text = decode(path.read_bytes())
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if text is None:
        raise BadInput(f"{path} is not a text file. Save it as UTF-8.")
    return text


def _anchored(key: str, config_folder: Path) -> str:
    """A key of `[source_urls]` that names a folder becomes its full path. A file's name matches in any folder."""
    path = config_folder / os.path.expanduser(key)  # noqa: PTH111  (Path's form raises on an unknown ~user)
    return str(path.resolve()) if path.is_dir() or key.startswith(("~", "..")) else key
