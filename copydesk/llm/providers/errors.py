"""What a provider's error means for the call that met it: try again, send less, or stop with advice."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from importlib import import_module
from typing import Any

import httpx2
from socksio import SOCKSError

from copydesk.configs.addresses import keys_in
from copydesk.configs.endpoints import Endpoint
from copydesk.domain.errors import Refused, Stopped, TooLong
from copydesk.domain.text import one_line
from copydesk.store.journal import Answer

NETWORK_ERRORS = (httpx2.HTTPError, httpx2.InvalidURL, SOCKSError)
PARSING_ERRORS = (LookupError, TypeError, AttributeError, ValueError, AssertionError)  # a reply of another shape
BROKE_OFF = ("", "error", "insufficient_system_resource", "abort", "aborted")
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
    r"|credit balance|credits are depleted|billing_error"
)
SPEND_LIMIT = r"spend_limit_reached|specified (workspace )?api usage limits"  # Anthropic's lasts for the month
BAD_KEY = r"api_key_invalid|api key (not valid|expired)|pass a valid api key|authentication_error"  # some are 400s
NO_SUCH_MODEL = (
    r"model_not_found|deploymentnotfound|no such model|unknown model|invalid model|supported api model names"
    r"|not a valid model|\bmodels?\b.{0,80}(not exist|not found|no longer available|retired|shut down|decommissioned)"
)
ABOUT_IMAGES = r"image|\bvision|multi.?modal"  # OpenRouter says 404 to a model that cannot see, and llama.cpp 500
OUT_OF_ROOM = r"could not finish the message"  # OpenAI's 400 when thinking has spent the whole limit
STATED_WINDOW = (
    r"(?:context (?:length|size|window) (?:is|of|\()(?: only)?|n_ctx\W+|max_model_len\W+|tokens allowed|limit(?: of)?"
    r"|tokens >|\[1,)\W*(\d[\d,]{3,})"
)


class ErrorReply(Exception):
    """A server's error as it came. It may echo a key, so only `described` may quote it."""

    def __init__(self, status: int, body: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status)
        inner_status = re.search(r"code\W+([45]\d\d)\b", body)
        self.status = int(inner_status[1]) if status == 200 and inner_status else status
        self.body, self.headers = body, headers or {}

    @classmethod
    def check(cls, reply: dict[str, Any]) -> None:
        """Raises the error, if there is one, in a reply that came with status 200."""
        if reply.get("error"):
            raise cls(200, json.dumps(reply["error"], ensure_ascii=False))

    def described(self, endpoint: Endpoint) -> str:
        text = _message_in(self.body) or self.body
        if text.lstrip().lower().startswith(("<!doctype html", "<html")):
            text = "a web page, where an API was expected"
        keys = [endpoint.key.get_secret_value(), *keys_in(endpoint.address.get_secret_value())]
        for key in sorted(filter(None, keys), key=len, reverse=True):
            text = text.replace(key, "[key]")
        return f"{endpoint.server} answered {self.status}: {one_line(text)[:300].rstrip('.')}."


class Transient(Exception):
    """The call is worth another try, after `wait` seconds if the provider named them."""

    def __init__(self, detail: str, wait: float | None = None, advice: str = "") -> None:
        super().__init__(detail)
        self.wait = wait
        self.advice = advice or "Check that it is up and that --base-url is right."


class Rejected(Stopped):
    """The server objects to the request itself, and may accept it in another form."""

    def __init__(self, said: str, model: str) -> None:
        super().__init__("provider_rejected", f"{said} Check --model ({model}) and --base-url.")
        self.said = said


class UnknownModel(Rejected):
    """The endpoint does not serve the model, or is not at that address."""


class PictureRejected(Exception):
    """The model cannot see pictures, or will not take this one."""


@contextmanager
def sdk_errors(sdk_name: str, endpoint: Endpoint) -> Iterator[None]:
    """Turns what an SDK raises into `ErrorReply` or `Transient`. Its own messages could quote a key."""
    sdk = import_module(sdk_name)
    try:
        yield
    except (sdk.APIConnectionError, *NETWORK_ERRORS, *PARSING_ERRORS) as error:
        cause = type(error.__cause__ or error).__name__
        raise Transient(f"No whole answer came from {endpoint.server} ({cause}).") from None
    except sdk.APIError as error:
        if getattr(error, "status_code", 200) == 200:  # it came inside the stream
            raise ErrorReply(200, json.dumps(error.body, ensure_ascii=False)) from None
        raise ErrorReply(error.status_code, error.response.text, error.response.headers) from None


def error_in_answer(endpoint: Endpoint, answer: Answer) -> Exception | None:
    """The error for an answer whose finish reason says that it must not be used."""
    if answer.finish.startswith("content_filter"):
        reason = f": {one_line(answer.refusal).rstrip('.')}" if answer.refusal else ""
        return Refused(f"The moderation of {endpoint.server} stopped an answer{reason}.")
    if "malformed" in answer.finish.lower():  # Gemini says "function_call_filter: MALFORMED_FUNCTION_CALL"
        return Transient(f"{endpoint.model} gave a malformed answer.", 0, "Resume, or use another --model.")
    if answer.finish in BROKE_OFF:
        return Transient(f"The answer from {endpoint.server} broke off.")
    return None


def classify(endpoint: Endpoint, reply: ErrorReply) -> Exception:
    status, body, headers, said = reply.status, reply.body, reply.headers, reply.described(endpoint)

    def mentions(words: str) -> bool:
        return re.search(words, body, re.I) is not None

    is_throttled = mentions(THROTTLED) or ("dashscope" in said and mentions("insufficient_quota"))
    if mentions(SPEND_LIMIT):
        return Stopped("provider_no_credit", f"{said} Raise the spending limit there, or use another --model.")
    if mentions("anthropic-workspace-id"):
        return Stopped("provider_auth", f"{said} Set ANTHROPIC_WORKSPACE_ID to the id of the key's workspace.")
    if mentions(MODERATION) and status < 429:
        return Refused(said)
    if status == 413 or mentions(OVER_A_MINUTES_QUOTA) or (mentions(OVERFLOW) and status != 429):
        return TooLong(said, limit=_stated_window(body))
    if status == 402 and "retry-after" in headers:  # OpenRouter, while other calls hold the credit
        return Transient(said, _retry_after(headers))
    if status == 402 or (mentions(UNPAID) and not (status == 429 and is_throttled)):
        return Stopped("provider_no_credit", f"{said} Add credit there, or use another --model.")
    if status in (404, 410) or (status in (200, 400, 403) and mentions(NO_SUCH_MODEL)):
        return UnknownModel(said, endpoint.model)
    if status in (401, 403) or mentions(BAD_KEY):
        return Stopped("provider_auth", f"{said} {_key_advice(endpoint)}")
    if status in (200, 408, 409, 429) or status >= 500:
        return Transient(said, _retry_delay(body) or _retry_after(headers))
    return Rejected(said, endpoint.model)


def _key_advice(endpoint: Endpoint) -> str:
    if keys_in(endpoint.address.get_secret_value()):
        return "Check the key inside the base URL."
    if endpoint.key.get_secret_value():
        return f"Check {endpoint.key_env}."
    fix = f"Set {endpoint.key_env}." if endpoint.key_env else "Name the key's variable with `api_key_env`."
    return f"{fix} A key inside --base-url is never stored, and has to be given again."


def _retry_after(headers: Mapping[str, str]) -> float | None:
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


def _message_in(body: str) -> str:
    """The provider's own sentence, wherever its JSON has it."""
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
