"""The files of a folder that no model should see. Each function gives the reason, or "" for a file that is wanted."""

import re
from fnmatch import translate
from pathlib import PurePath

KEYS = "holds keys or passwords"
LOCKS = "a lock file"
VENDORED = "vendored code"
GENERATED = "generated code"

VENDORED_FOLDERS = {
    "node_modules", "bower_components", "vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty",
    "3rdparty", "site-packages", "venv", "pods",
}  # fmt: skip
GENERATED_FOLDERS = {"__pycache__", "__generated__", "dist"}
NAMES = {
    KEYS: "*.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.env *.tfvars *.tfstate *.tfstate.* "
    "id_rsa* id_dsa* id_ecdsa* id_ed25519* kubeconfig* credentials secrets service?account*.json client_secret*.json",
    LOCKS: "*.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.* npm-shrinkwrap.json go.sum pylock*.toml",
    GENERATED: "*.min.js *.min.css *.map *.pb.go *.pb.cc *.pb.h *_pb2.py *_pb2.pyi *_pb2_grpc.py *.generated.* "
    "*_generated.* *.g.dart *.designer.cs *.snap",
}
PATTERNS = {reason: re.compile("|".join(map(translate, names.split()))) for reason, names in NAMES.items()}
SETTINGS_WITH_KEYS = re.compile(r"(credentials?|secrets?|passwords?|api.?keys?)\b.*\.(json|ya?ml|toml|ini|cfg|txt|csv)")
# A private key, and the tokens of AWS, GitHub, GitLab, Slack, Google, Stripe, Hugging Face and the model providers.
# One pattern each: a pattern that opens with fixed letters is searched many times faster.
KEY_TEXTS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"PRIVATE KEY(?: BLOCK)?-----[\s\S]{1,120}?[A-Za-z\d+/]{40}",
        r"AKIA(?![A-Z\d]{9}EXAMPLE)[A-Z\d]{16}\b",
        r"gh[pousr]_[A-Za-z\d]{36}",
        r"github_pat_\w{60}",
        r"glpat-[\w-]{20}",
        r"xox[abp]-\d{8}[\w-]{20}",
        r"AIza[\w-]{35}",
        r"sk_live_\w{24}",
        r"hf_(?<!\whf_)[A-Za-z]{34}\b",
        r"sk-(?<!\wsk-)(?:(?:proj|ant|or)-[\w-]{40}|[A-Za-z\d]{32})",
    )
]
GENERATED_NOTICE = re.compile(
    r"^\W*(@generated\b|(code |this (file|code) (is|was) )?(auto-?|automatically )?generated\b.{0,200}"
    r"do not (edit|modify)|(this (file|code) (is|was) )?(auto-?|automatically )generated (by|from|file|code)\b)",
    re.I | re.M,
)
MINIFIED_LINE = 1000  # characters, on average


def by_name(path: PurePath) -> str:
    """`path` is relative to the folder that the author named."""
    *folders, name = [part.lower() for part in path.parts]
    if VENDORED_FOLDERS.intersection(folders):
        return VENDORED
    if GENERATED_FOLDERS.intersection(folders):
        return GENERATED
    if SETTINGS_WITH_KEYS.fullmatch(name):
        return KEYS
    return next((reason for reason, pattern in PATTERNS.items() if pattern.match(name)), "")


def by_text(text: str, is_code: bool) -> str:
    if holds_key(text):
        return KEYS
    is_minified = len(text) > 5 * MINIFIED_LINE and len(text) / (text.count("\n") + 1) > MINIFIED_LINE
    if is_code and (is_minified or GENERATED_NOTICE.search(text[:1000])):
        return GENERATED
    return ""


def holds_key(text: str) -> bool:
    matches = (found[0] for pattern in KEY_TEXTS for found in pattern.finditer(text))
    return any(len(set(key[-16:])) > 4 for key in matches)  # sk-xxxxxxxx… only shows where a key would go
