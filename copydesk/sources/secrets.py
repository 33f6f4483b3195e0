"""Masks passwords and keys in a text, so that they reach neither a model nor the disk.

The shapes of services' tokens and the names that suggest a password come from detect-secrets. Its rules are made to
warn, and would also flag `password: str`, so each value is checked here before it is masked.
"""

import re
from collections.abc import Iterator
from functools import cache

MASK = "•"

# In these files a bare word after a name is a value. In a program it is a variable or a type.
SETTINGS_SUFFIXES = (".yml", ".yaml", ".ini", ".cfg", ".cnf", ".conf", ".properties", ".env")

# The scanner lacks these, or knows only their older shapes: GitHub, Google, Hugging Face and the model providers.
NEWER_TOKENS = (
    r"github_pat_\w{60,}",
    r"AIza[\w-]{35}",
    r"hf_(?<!\whf_)[A-Za-z\d]{34}\b",
    r"sk-(?<!\wsk-)(?:(?:proj|svcacct|admin|ant|or)-[\w-]{40,}|[A-Za-z\d]{32,})",
    r"eyJ(?<![\w-]eyJ)[\w-]++\.[\w-]++\.[\w-]++",  # the scanner's rule for a JWT leaves its signature out
)
WORD_GOES_ON = re.compile(r"(?<=[A-Za-z\d])")
PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----(?P<body>(?:(?!-----)[\s\S]){1,20000})")
LINE_OF_KEY = re.compile(r"(?<![A-Za-z\d+/])[A-Za-z\d+/]{40,}=*")
PASSWORD_IN_URL = re.compile(r"://[^\s/:@]*+:(?P<value>[^\s/?#\"'`]{1,200})@")
BEARER_TOKEN = re.compile(r"Bearer (?P<value>[\w.~+/=-]++)")

# What follows a name such as `password`: the rest of the name, a sign, and the value.
ASSIGNMENT = re.compile(
    r"""
    (?:word|wd|phrase)? (?:[_-]?(?:access_?)?key(?:_base)?)? ["'\]]{0,2}
    (?P<sign> (?::\ ?\w+)?[ \t]*+(?::=|=>|=(?!=)) | :(?!:) | \n[ \t+-]*+value: ) [ \t]*+
    (?: [bru]?(?P<quote>["'`]) (?P<quoted>[^\n]{1,500}?) (?P=quote) (?!\w)
      | (?P<bare>[^\s"'`;]{1,500}+) (?P<rest>;|[^\n]{0,2}) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
PLACEHOLDER_WORDS = (
    "my|your|the|an?|some|example|sample|dummy|fake|test|new|old|db|api|user|access|change|replace|me|goes|here|"
    "password|passwd|pass|pwd|pw|secret|key|token|value|str|string|bytes|true|false|yes|no|none|null|nil|undefined|"
    "not|required|optional|redacted|x"
)
PLACEHOLDER = re.compile(
    rf"(?i:(?:(?:{PLACEHOLDER_WORDS})[-_ ]?){{1,8}}|your[-_ ].*|.*(?:xxx|\.\.\.|…).*)"
    r"|\$[A-Za-z_]+|\$\d|[$%][({].*|%s|<.*>|\[.*\]|.*\{[\w. {}\[\]'\"]*\}.*"  # a variable or a template
    r"|[A-Z]+(?:_[A-Z]+)+|[~.]*/[a-z_./-]*|\w+://.*|\W*"  # the name of a variable, a path, a URL, or only signs
)
SENTENCE = re.compile(r"\s.*|.*\s|[A-Z].* .*|.*[^\x00-\x7f]{2}.*|.*, .*")
EXPRESSION = re.compile(r"[&*!@(\[{-]*(?:[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+\W*|[\w.$:]*[(\[<].*)")
VARIABLE = re.compile(rf"\W*(?:[A-Za-z]+|\w*_\w*|(?i:{PLACEHOLDER_WORDS})\d)\W*|.*[,)]")


def mask_secrets(text: str, file_name: str = "") -> str:
    """The text with a dot for each character of a secret, so that every offset and line stays where it was.

    It takes any text, such as a diff. With the name of a settings file, it also finds passwords that are plain words.
    """
    is_settings = file_name.lower().removesuffix(".txt").endswith(SETTINGS_SUFFIXES)
    ranges = [*_tokens(text), *_private_keys(text), *_logins(text), *_assigned_values(text, is_settings)]
    pieces, done = [], 0
    for start, end in sorted(ranges):
        start = max(start, done)
        if start < end:
            pieces += [text[done:start], re.sub(r"[^\r\n]", MASK, text[start:end])]
            done = end
    return "".join(pieces) + text[done:]


def _tokens(text: str) -> Iterator[tuple[int, int]]:
    for pattern in _token_patterns():
        for found in pattern.finditer(text):
            is_example = len(set(found[0][-16:])) <= 4 or "EXAMPLE" in found[0]  # such as sk-xxxxxxxx…
            is_inside_word = WORD_GOES_ON.match(text, found.start())
            if not (is_example or is_inside_word):
                yield found.span()


def _private_keys(text: str) -> Iterator[tuple[int, int]]:
    for key in PRIVATE_KEY.finditer(text):
        lines = list(LINE_OF_KEY.finditer(text, *key.span("body")))
        if lines and lines[0].start() - key.start("body") < 200:
            is_closed = text.startswith("-----END", key.end())
            yield lines[0].start(), key.end() if is_closed else lines[-1].end()


def _logins(text: str) -> Iterator[tuple[int, int]]:
    for found in PASSWORD_IN_URL.finditer(text):
        if not PLACEHOLDER.fullmatch(found["value"]):
            yield found.span("value")
    for found in BEARER_TOKEN.finditer(text):
        if _looks_random(found["value"]):
            yield found.span("value")


def _assigned_values(text: str, is_settings: bool) -> Iterator[tuple[int, int]]:
    for name in _secret_names().finditer(text):
        found = ASSIGNMENT.match(text, name.end())
        if not found:
            continue
        group = "quoted" if found["quoted"] else "bare"
        value = found[group]
        if PLACEHOLDER.fullmatch(value) or SENTENCE.fullmatch(value):
            continue
        if name[0].lower() == "token" and not _looks_random(value):  # parsers and models have tokens too
            continue
        if group == "quoted" or _is_literal(name[0], found, is_settings):
            yield found.span(group)


def _is_literal(name: str, assignment: re.Match[str], is_settings: bool) -> bool:
    """Whether a value with no quotes around it is the secret itself, and neither code nor the start of a sentence."""
    value, sign = assignment["bare"], assignment["sign"]
    if is_settings:
        return not value.startswith(("!", "*", "&")) or not value[1:].replace("_", "").isalpha()  # YAML's own marks
    if EXPRESSION.fullmatch(value) or len(value) < 4:
        return False
    if not VARIABLE.fullmatch(value):
        return True
    is_in_code = value.endswith((",", ")")) or assignment["rest"] == ";"
    ends_line = assignment["rest"].strip() in ("", "#", "\\")
    return name.isupper() and not is_in_code and (sign == "=" or (sign.endswith(":") and ends_line))


def _looks_random(value: str) -> bool:
    has_both = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return len(value) >= 16 and has_both and " " not in value


@cache
def _token_patterns() -> list[re.Pattern[str]]:
    """The scanner is loaded on first use, since commands that read no source should start quickly."""
    from detect_secrets.plugins import (
        aws,
        azure_storage_key,
        discord,
        github_token,
        gitlab_token,
        mailchimp,
        pypi_token,
        sendgrid,
        slack,
        square_oauth,
        stripe,
        telegram_token,
    )

    detectors = [
        aws.AWSKeyDetector(),
        azure_storage_key.AzureStorageKeyDetector(),
        discord.DiscordBotTokenDetector(),
        github_token.GitHubTokenDetector(),
        gitlab_token.GitLabTokenDetector(),
        mailchimp.MailchimpDetector(),
        pypi_token.PypiTokenDetector(),
        sendgrid.SendGridDetector(),
        slack.SlackDetector(),
        square_oauth.SquareOAuthDetector(),
        stripe.StripeDetector(),
        telegram_token.TelegramBotTokenDetector(),
    ]
    patterns = [pattern for detector in detectors for pattern in detector.denylist]
    return patterns + [re.compile(pattern, re.ASCII) for pattern in NEWER_TOKENS]


@cache
def _secret_names() -> re.Pattern[str]:
    from detect_secrets.plugins.keyword import DENYLIST

    return re.compile("|".join([*DENYLIST, "api-key", "passphrase", "_pass", "token"]), re.IGNORECASE)
