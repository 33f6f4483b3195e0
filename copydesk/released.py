"""Keeps released names importable from where they were, and overrides of them in force."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# A module that was split or moved, and where its names are now.
MOVED = {
    "agents.fact_checker": "agents.small.fact_checker checking.objections retired",
    "agents.outliner": "agents.small.grouping agents.small.outliner",
    "agents.researcher": "agents.small.researcher",
    "agents.role": "agents.forms",
    "agents.stylist": "agents.small.stylist",
    "api": "api.briefs api.batches",
    "cli.reports": "retired",
    "domain.drafts": "drafts.answers agents.small.lists",
    "domain.editing": "drafts.edit_limits drafts.repeats drafts.stock_phrases agents.small.length",
    "domain.edits": "drafts.carrying drafts.taking_up",
    "domain.outline": "drafts.outline_file",
    "domain.parse": "drafts.parsing",
    "domain.views": "domain.stage_files domain.evidence_file",
    "exports.article": "exports.metadata exports.front_matter retired",
    "exports.body": "retired exports.markup",
    "pipelines.checking": "pipelines.stages.check_facts",
    "pipelines.gate": "pipelines.gate_commands",
    "pipelines.planning": "pipelines.stages.research pipelines.languages",
    "pipelines.report": "pipelines.stages.browse pipelines.stages.summarize",
    "pipelines.reviewing": "pipelines.stages.edit pipelines.stages.critique retired",
    "pipelines.run": "pipelines.context",
    "pipelines.sourcing": "pipelines.stages.find_sources pipelines.stages.learn_voice",
    "pipelines.translate": "pipelines.translation pipelines.stages.translate",
    "pipelines.writing": "pipelines.stages.write agents.small.length",
    "sources.library": "sources.terms",
    "sources.passages": "sources.sentences",
}
RENAMED = {
    "agents.editor.Edit": "agents.editor.SentenceEdit",
    "domain.evidence.Research": "domain.findings.Findings",
    "domain.outline.Plan": "domain.outline.SectionPlan",
    "domain.parse.BLOCKS": "markdown.parser.EXTENDED",
    "domain.state.Gate": "domain.state.GateName",
    "pipelines.planning.Outline": "pipelines.stages.make_outline.MakeOutline",
    "pipelines.report.Plan": "pipelines.stages.split_question.SplitQuestion",
    "pipelines.sourcing.add_sources": "pipelines.context.add_sources",
}


def moved_from(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for `module` that finds the names which it once had."""
    old_home = module.removeprefix("copydesk.")

    def find(name: str) -> Any:
        if f"{old_home}.{name}" in RENAMED:
            home, _, new_name = RENAMED[f"{old_home}.{name}"].rpartition(".")
            return getattr(import_module(f"copydesk.{home}"), new_name)
        homes = [] if name.startswith("__") else MOVED.get(old_home, "").split()
        for home in homes:
            names = vars(import_module(f"copydesk.{home}"))
            if name in names:
                return names[name]
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


def is_overridden(instance: object, *methods: str) -> bool:
    """Whether a program's subclass has its own version of any of these."""
    return not all(getattr(instance, name).__module__.startswith("copydesk.") for name in methods)


class MovedModules(MetaPathFinder, Loader):
    """Asked last, so only for a module that no longer exists."""

    def find_spec(self, fullname: str, *_: Any) -> ModuleSpec | None:  # type: ignore[override]
        if fullname.startswith("copydesk.") and fullname.removeprefix("copydesk.") in MOVED:
            return ModuleSpec(fullname, self)
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = moved_from(module.__name__)


def keep_moved_modules() -> None:
    sys.meta_path.append(MovedModules())
