"""The calls, flags and settings that an example credits to the post's subject, and that no source has.

The subject is what the sources document. A library that they only mention in passing is none of it.
"""

import io
import re
import sys
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node

from copydesk.code.examples import CodeExample
from copydesk.code.languages import nodes_in, text_of, tree_of
from copydesk.domain.evidence import Source

DOTTED_NAME = re.compile(r"[\w$]+(?:\.[\w$]+)*")
CALLS = ("call", "call_expression", "new_expression")
ASSIGNMENTS = ("assignment", "assignment_expression", "variable_declarator", "short_var_declaration", "as_pattern")
DEFINITIONS = ("function_definition", "class_definition", "function_declaration", "class_declaration")
DEFINITIONS_OF_MEMBERS = ("method_definition", "method_declaration", "method_elem", "field_declaration", "type_spec")
PARAMETERS = ("parameters", "formal_parameters", "parameter_list")
NODE_MODULES = "assert buffer child_process crypto events fs http https net os path readline stream url util zlib"
JAVASCRIPT_GLOBALS = "Array Buffer Date JSON Math Number Object Promise String console document process window"
GO_PACKAGES = (
    "atomic bufio bytes context errors exec filepath flag fmt http io json log maps math net os rand reflect regexp "
    "runtime slices slog sort sql strconv strings sync testing time url"
)
STANDARD = {
    "python": sys.stdlib_module_names | {"self", "cls"},
    "javascript": {"this", *NODE_MODULES.split(), *JAVASCRIPT_GLOBALS.split()},
    "go": set(GO_PACKAGES.split()),
}

WORD = re.compile(r"[A-Za-z_]\w*", re.A)
MEMBER = re.compile(r"(?<![\w./@-])([A-Za-z_]\w*)\.([A-Za-z_]\w*)", re.A)
MISSING_MEMBER = re.compile(
    r"module '(\w+)' has no attribute '(\w+)'|undefined: (\w+)\.(\w+)|(\w+)\.(\w+) is not a function"
)
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*", re.A)
VARIABLE = re.compile(r"\b([A-Z][A-Z0-9]+)_[A-Z0-9_]+(?==)")
SETTING = re.compile(r"^[ \t-]*([a-z][a-z0-9]*(?:[_-][a-z0-9]+)+) *[=:]", re.M)
SETTINGS_LANGUAGES = ("toml", "yaml", "yml", "ini", "cfg", "conf")
ENDINGS = "com org net io dev ai py js go md txt toml json yaml yml html conf log"  # of hosts and files: no members
BUILT_IN_METHODS = {"push", "map", "filter", "forEach", "then", "catch", "on", "toString", "String", "Error", "Close"}
BUILT_IN_METHODS.update(dir(str), dir(bytes), dir(list), dir(dict), dir(set), dir(io.StringIO))
EVERYDAY_TOOLS = "apt bash brew cargo conda curl docker git go grep kubectl make node npm npx pip python python3 uv"
MAKERS = ("new", "open", "connect", "dial", "create")  # how calls that return the subject's own object begin


@dataclass(frozen=True)
class Invocation:
    path: list[str]  # `queue.Pull` is ["queue", "Pull"]
    keywords: list[str]


@dataclass
class Usage:
    """The names that a post's examples in one language import and define, since one may build on another."""

    language: str
    imports: dict[str, list[str]] = field(default_factory=dict)  # each local name, and the path that it stands for
    standard: set[str] = field(default_factory=set)  # the local names of what comes with the language
    defined: set[str] = field(default_factory=set)
    made_by: dict[str, list[str]] = field(default_factory=dict)  # each variable, and the call that it holds

    def read(self, program: str) -> None:
        tree = tree_of(self.language, program)
        for node in nodes_in(tree, *DEFINITIONS, *DEFINITIONS_OF_MEMBERS):
            self.defined.add(text_of(node, "name"))
        for node in nodes_in(tree, *PARAMETERS):
            self.defined.update(map(text_of, nodes_in(node, "identifier")))
        for node in nodes_in(tree, *ASSIGNMENTS):
            self._read_assignment(node)
        for node in nodes_in(tree, "import_statement", "import_from_statement", "import_spec"):
            self._read_import(node)

    def is_standard(self, name: str) -> bool:
        return name in self.standard or (name in STANDARD[self.language] and name not in self.imports)

    def _read_assignment(self, node: Node) -> None:
        target, value = node.named_children[0], node.named_children[-1]
        if node.type == "as_pattern":
            target, value = value, target
        names = [text_of(name) for name in nodes_in(target) if "identifier" in name.type]
        called = _path_of(next(nodes_in(value, *CALLS), None))
        if called == ["require"]:
            self._import_from_module(text_of(next(nodes_in(value, "string_fragment"), None)), target)
        elif names:
            self.defined.update(names)
            self.made_by[names[0]] = called

    def _read_import(self, node: Node) -> None:
        if self.language == "go":
            path = text_of(node, "path").strip('"').split("/")
            package = next((part for part in reversed(path) if not re.fullmatch(r"v\d+", part)), "")
            self._add_import(text_of(node, "name") or package, [package], is_standard="." not in path[0])
        elif self.language == "javascript":
            self._import_from_module(text_of(node, "source").strip("\"'"), node)
        else:
            self._read_python_import(node)

    def _read_python_import(self, node: Node) -> None:
        module = text_of(node, "module_name")
        for imported in node.children_by_field_name("name"):
            name = text_of(imported, "name") or text_of(imported)
            if not module and imported.type != "aliased_import":
                name = name.split(".")[0]  # `import a.b` binds `a`
            path = f"{module}.{name}".strip(".").split(".")
            self._add_import(text_of(imported, "alias") or name, path, path[0] in STANDARD["python"])

    def _import_from_module(self, module: str, names: Node) -> None:
        is_standard = module.startswith("node:") or module.split("/")[0] in STANDARD["javascript"]
        for name in nodes_in(names, "identifier", "shorthand_property_identifier_pattern"):
            path = [module]
            if name.parent and name.parent.type == "import_specifier":
                path.append(text_of(name.parent, "name"))
            elif name.type != "identifier":
                path.append(text_of(name))
            self._add_import(text_of(name), path, is_standard)

    def _add_import(self, name: str, path: list[str], is_standard: bool) -> None:
        if is_standard:
            self.standard.add(name)
        else:
            self.imports[name] = path


def invocations_in(language: str, program: str) -> list[Invocation]:
    invocations = []
    for call in nodes_in(tree_of(language, program), *CALLS):
        arguments = call.child_by_field_name("arguments")
        given = arguments.named_children if arguments else []
        keywords = [text_of(argument, "name") for argument in given if argument.type == "keyword_argument"]
        if _path_of(call):
            invocations.append(Invocation(_path_of(call), keywords))
    return invocations


def _path_of(call: Node | None) -> list[str]:
    called = text_of(call, "function") or text_of(call, "constructor")
    return called.split(".") if DOTTED_NAME.fullmatch(called) else []


class Subject:
    """What the sources show of the thing that the post is about."""

    def __init__(self, sources: list[Source], title: str, examples: list[CodeExample]) -> None:
        self.text = "\n".join(source.text for source in sources)
        self.title_words = set(WORD.findall(" ".join([title, *(source.title for source in sources)]).lower()))
        self.usages = {language: Usage(language) for language in STANDARD}
        self.own_modules = {example.file.split(".")[0] for example in examples if example.file}
        self.own_code = "\n".join(example.program for example in examples if example.language in self.usages)
        for example in examples:
            if example.language in self.usages:
                self.usages[example.language].read(example.program)

    def unknown_in(self, example: CodeExample) -> list[str]:
        if example.language in self.usages:
            names = self._unknown_calls(example)
        elif example.language == "shell":
            names = self._unknown_flags(example) + self._unknown_variables(example)
        elif example.language in SETTINGS_LANGUAGES:
            names = self._unknown_settings(example)
        else:
            names = []
        return list(dict.fromkeys(names))

    def has_what_was_missing(self, error: str) -> bool:
        """Whether the sources document the very name that a runtime lacked, as a newer version's would."""
        missing = MISSING_MEMBER.search(error)
        if not missing:
            return False
        owner, member = filter(None, missing.groups())
        return member in self.members.get(owner, ())

    @cached_property
    def words(self) -> set[str]:
        return set(WORD.findall(self.text))

    @cached_property
    def members(self) -> dict[str, set[str]]:
        """For `queue.Pull` and `queue.Peek` in the sources: {"queue": {"Pull", "Peek"}}."""
        members: dict[str, set[str]] = {}
        for owner, member in MEMBER.findall(self.text):
            if member not in ENDINGS.split():
                members.setdefault(owner, set()).add(member)
        return members

    def _unknown_calls(self, example: CodeExample) -> list[str]:
        usage = self.usages[example.language]
        names = []
        for call in invocations_in(example.language, example.program):
            if not self._is_credited(call, usage):
                continue
            called = (usage.imports.get(call.path[0], call.path[:1]) + call.path[1:])[-1]
            if called in usage.defined or called in BUILT_IN_METHODS or not WORD.fullmatch(called):
                continue
            if called not in self.words:
                names.append(".".join(call.path))
            else:
                names += [f"{keyword}=" for keyword in call.keywords if keyword not in self.words]
        return names

    def _is_credited(self, call: Invocation, usage: Usage) -> bool:
        owner = call.path[0]
        if owner not in usage.made_by:
            return self._belongs(call.path, usage)
        maker = usage.made_by[owner]
        if len(call.path) != 2 or not maker or not self._belongs(maker, usage):
            return False
        is_class = maker[-1][0].isupper() and usage.language != "go"
        return is_class or maker[-1].lower().startswith(MAKERS) or self._is_documented(owner)

    def _belongs(self, path: list[str], usage: Usage) -> bool:
        """Whether a name that no example assigns is the subject's."""
        owner = path[0]
        if usage.is_standard(owner):
            return False
        if owner in usage.imports:
            package = usage.imports[owner][0]
            if package in self.own_modules:
                return False
            is_imported_there = re.search(rf"(?:import|from) ['\"]?{re.escape(package)}\b", self.text)
            return self._is_documented(package) or bool(is_imported_there and package.lower() in self.title_words)
        return len(path) > 1 and owner not in usage.defined and self._is_documented(owner)

    def _is_documented(self, owner: str) -> bool:
        enough = 1 if owner.lower() in self.title_words else 2
        return len(self.members.get(owner, ())) >= enough

    def _unknown_flags(self, example: CodeExample) -> list[str]:
        known = {"--help", "--version", *FLAG.findall(self.text), *FLAG.findall(self.own_code)}
        names = []
        for command in nodes_in(tree_of("shell", example.program), "command"):
            tool = text_of(command, "name").rpartition("/")[2]
            if not self._is_documented_tool(tool):
                continue
            for argument in command.children_by_field_name("argument"):
                flag = FLAG.match(text_of(argument))
                if flag and flag[0] not in known:
                    names.append(f"{tool} {flag[0]}")
        return names

    def _is_documented_tool(self, tool: str) -> bool:
        if tool in EVERYDAY_TOOLS.split() or not tool:
            return False
        if tool.lower() in self.title_words and tool in self.words:
            return True
        return bool(re.search(rf"(?:^[ \t]*|\$ |`){re.escape(tool)}(?: [\w./-]+)* --\w", self.text, re.M))

    def _unknown_variables(self, example: CodeExample) -> list[str]:
        """The variables that no source has, though the sources have others with the same prefix, such as TERN_."""
        names = []
        for variable in VARIABLE.finditer(example.program):
            name, prefix = variable[0], variable[1]
            has_kin = prefix.lower() in self.title_words and f"{prefix}_" in self.text
            is_own = name in self.own_code or re.search(rf"\$\{{?{name}\b", example.program)
            if has_kin and name not in self.words and not is_own:
                names.append(name)
        return names

    def _unknown_settings(self, example: CodeExample) -> list[str]:
        """A file is the subject's if the sources have at least half of its settings."""
        settings = list(dict.fromkeys(SETTING.findall(example.program)))
        unknown = [name for name in settings if name not in self.text]
        return unknown if 2 * len(unknown) <= len(settings) else []
