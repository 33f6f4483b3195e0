"""What a provider's error means for the call that met it."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from copydesk.configs.addresses import keys_in
from copydesk.configs.settings import Endpoint
from copydesk.domain.errors import Refused, Stopped, TooLong
from copydesk.domain.text import one_line

MODERATION = (
    r"data_?inspection_?failed|content_filter|content_policy|content exists risk|moderation|flagged|invalid_prompt"
)
OVERFLOW = (
    r"context.(length|size|window|limit)|maximum context|(prompt|input) is too long|range of input length"
    r"|input tokens exceed|input token count|max_model_len"
)
OVER_A_MINUTES_QUOTA = r"request too large for"  # OpenAI's 429 for a prompt that no wait will let through
THROTTLED = r"(?<!free )allocated quota|per minute|token-limit|throttling"  # DashScope calls this a quota
UNPAID = (
    r"insufficient_quota|insufficient (balance|credits)|arrearage|billing_hard_limit|freetieronly|free allocated"
    r"|credit balance|credits are depleted|billing_error|specified api usage limits"
)
BAD_KEY = r"api_key_invalid|api key (not valid|expired)|pass a valid api key|authentication_error"  # some are 400s
NO_SUCH_MODEL = (
    r"model_not_found|deploymentnotfound|no such model|unknown model|invalid model|supported api model names"
    r"|not a valid model|\bmodels?\b.{0,80}(not exist|not found|no longer available|retired|shut down|decommissioned)"
)
OUT_OF_ROOM = r"could not finish the message"  # OpenAI's 400 when thinking has spent the whole limit
STATED_WINDOW = (
    r"(?:context (?:length|size|window) (?:is|of|\()(?: only)?|n_ctx\W+|max_model_len\W+|tokens allowed|limit(?: of)?"
    r"|tokens >|\[1,)\W*(\d[\d,]{3,})"
)


class Transient(Exception):
    """Worth another try, after `wait` seconds if the provider named them."""

    def __init__(self, detail: str, wait: float | None = None) -> None:
        super().__init__(detail)
        self.wait = wait


class Rejected(Stopped):
    """The request is at fault, and may pass in other words."""

    def __init__(self, said: str, model: str) -> None:
        super().__init__("provider_rejected", f"{said} Check --model ({model}) and --base-url.")
        self.said = said


class UnknownModel(Rejected):
    """The endpoint does not serve the model, or is not at that address."""


def classify(endpoint: Endpoint, status: int, body: str, headers: Mapping[str, str]) -> Exception:
    """`status` is 200 for an error inside a stream or a body."""

    def mentions(words: str) -> bool:
        return re.search(words, body, re.I) is not None

    inner_status = re.search(r"code\W+([45]\d\d)\b", body)
    if status == 200 and inner_status:
        status = int(inner_status[1])
    said = f"{endpoint.base_url or 'The embedded model'} answered {status}: {_quoted(endpoint, body)}."
    is_throttled = mentions(THROTTLED) or ("dashscope" in said and mentions("insufficient_quota"))

    if mentions(MODERATION) and status < 429:
        return Refused(said)
    if status == 413 or mentions(OVER_A_MINUTES_QUOTA) or (mentions(OVERFLOW) and status != 429):
        return TooLong(said, limit=_stated_window(body))
    if status == 402 and "retry-after" in headers:  # OpenRouter, while other calls hold the credit
        return Transient(said, retry_after(headers))
    if status == 402 or (mentions(UNPAID) and not (status == 429 and is_throttled)):
        return Stopped("provider_no_credit", f"{said} Add credit there, or use another --model.")
    if status in (404, 410) or (status in (200, 400, 403) and mentions(NO_SUCH_MODEL)):
        return UnknownModel(said, endpoint.model)
    if status in (401, 403) or mentions(BAD_KEY):
        return Stopped("provider_auth", f"{said} {key_advice(endpoint)}")
    if status in (200, 408, 409, 429) or status >= 500:
        return Transient(said, _retry_delay(body) or retry_after(headers))
    return Rejected(said, endpoint.model)


def key_advice(endpoint: Endpoint) -> str:
    if keys_in(endpoint.address.get_secret_value()):
        return "Check the key inside the base URL."
    if endpoint.key.get_secret_value():
        return f"Check {endpoint.key_env}."
    fix = f"Set {endpoint.key_env}." if endpoint.key_env else "Name the key's variable with `api_key_env`."
    return f"{fix} A key inside --base-url is never stored, and has to be given again."


def retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _retry_delay(body: str) -> float | None:
    """Gemini names its wait in the body."""
    delay = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", body)
    return float(delay[1]) if delay else None


def _stated_window(body: str) -> int | None:
    stated = re.search(STATED_WINDOW, body, re.I)
    return int(stated[1].replace(",", "")) if stated else None


def _quoted(endpoint: Endpoint, body: str) -> str:
    """The provider's own sentence if it has one, without any key that it echoes."""
    if body.lstrip().lower().startswith(("<!doctype html", "<html")):
        return "a web page, where an API was expected"
    text = _message_in(body) or body
    keys = [endpoint.key.get_secret_value(), *keys_in(endpoint.address.get_secret_value())]
    for key in sorted(filter(None, keys), key=len, reverse=True):
        text = text.replace(key, "[key]")
    return one_line(text)[:300].rstrip(".")


def _message_in(body: str) -> str:
    try:
        error = json.loads(body)
    except ValueError:
        return ""
    match error:
        case {"error": {"metadata": {"raw": str(message)}}}:  # OpenRouter, passing on another's error
            return message
        case {"error": {"message": str(message)}} | [{"error": {"message": str(message)}}]:
            return message
        case {"error": str(message)} | {"message": str(message)}:
            return message
    return ""
