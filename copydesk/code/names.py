"""Holds an example's calls against the sources, in the one case that needs no judgement. The Reviewer does the rest."""

import re
import sys
from collections import defaultdict
from functools import cached_property

from copydesk.code.examples import CodeExample
from copydesk.code.syntax import without_strings_and_comments
from copydesk.domain.evidence import Source

GO_PACKAGES = (
    "atomic bufio bytes context errors exec filepath flag fmt http io json log maps math net os rand reflect regexp "
    "runtime slices slog sort sql strconv strings sync testing time url"
)
JAVASCRIPT_GLOBALS = "Array Buffer Date JSON Math Number Object Promise String console document process this window"
STANDARD = {
    "python": sys.stdlib_module_names,
    "javascript": set(JAVASCRIPT_GLOBALS.split()),
    "go": set(GO_PACKAGES.split()),
}
MEMBER = re.compile(r"(?<![\w./@-])([A-Za-z_]\w*)\.([A-Za-z_]\w*)", re.A)
CALL = re.compile(rf"{MEMBER.pattern}\(", re.A)
PLAIN_IMPORT = re.compile(r"^import \w+$", re.M)
MISSING_MEMBER = re.compile(
    r"module '(\w+)' has no attribute '(\w+)'|undefined: (\w+)\.(\w+)|(\w+)\.(\w+) is not a function"
)
FILE_ENDINGS = "com org net io dev ai py js go md txt toml json yaml yml html conf log"  # of hosts too
LEAST_MEMBERS = 2  # that the sources must show, to count as documenting their owner


class DocumentedNames:
    def __init__(self, sources: list[Source], examples: list[CodeExample]) -> None:
        self.text = "\n".join(source.text for source in sources)
        self.code = PLAIN_IMPORT.sub("", "\n".join(example.program for example in examples))

    def unknown_calls(self, example: CodeExample) -> list[str]:
        """Calls such as `queue.PullAll()`, where the sources document `queue` and never say `PullAll`.

        If the post's code has `queue` or `PullAll` in any other way, it may be the post's own, and is left alone.
        """
        if example.language not in STANDARD:
            return []
        unknown = []
        for owner, member in CALL.findall(without_strings_and_comments(example.language, example.program)):
            is_documented = len(self.members[owner]) >= LEAST_MEMBERS and owner not in STANDARD[example.language]
            is_own = re.search(rf"\b{owner}\b(?!\.)|(?<!\.)\b{member}\b", self.code)
            if is_documented and not is_own and not re.search(rf"\b{member}\b", self.text):
                unknown.append(f"{owner}.{member}")
        return list(dict.fromkeys(unknown))

    def has_what_was_missing(self, error: str) -> bool:
        """Whether the sources document the very name that a runtime lacked, as a newer version's would."""
        missing = MISSING_MEMBER.search(error)
        if not missing:
            return False
        owner, member = filter(None, missing.groups())
        return member in self.members[owner]

    @cached_property
    def members(self) -> dict[str, set[str]]:
        """For `queue.Pull` and `queue.Peek` in the sources: {"queue": {"Pull", "Peek"}}."""
        members = defaultdict(set)
        for owner, member in MEMBER.findall(self.text):
            if member not in FILE_ENDINGS.split():
                members[owner].add(member)
        return members
