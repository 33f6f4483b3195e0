"""What a program imports, defines and calls, read from its syntax tree."""

import re
import sys
from dataclasses import dataclass, field

from tree_sitter import Node

from copydesk.listings.trees import nodes_in, text_of, tree_of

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


@dataclass(frozen=True)
class Invocation:
    path: list[str]  # `queue.Pull` is ["queue", "Pull"]
    keywords: list[str]


@dataclass
class Usage:
    """Of all the examples of one language in a post, since one may build on another."""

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
