"""A writing team in the terminal. Names load on first use, since AgentScope takes seconds to import."""

from importlib import import_module
from pathlib import Path
from typing import Any

# agents/, configs/ and pipelines/ lie beside this folder in a checkout, and are linked into it where links exist.
if not (Path(__file__).parent / "agents").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

_HOMES = {
    "api": "run_blog_team arun_blog_team Desk",
    "domain.state": "State",
    "domain.errors": "CopydeskError BadInput Stopped",
    "pipelines.operators": "sequentialpipeline whilelooppipeline fanoutpipeline",
    "pipelines.supervisor": "decide_next_agent",
    "pipelines.stage": "Stage",
    "agents.role": "Role",
    "agents.user": "UserAgent",
    "agents.dialog": "DialogAgent",
    "agents.source_finder": "SourceFinder",
    "agents.researcher": "Researcher",
    "agents.outliner": "Outliner",
    "agents.writer": "Writer",
    "agents.fact_checker": "FactChecker",
    "agents.editor": "Editor",
    "agents.critic": "Critic",
    "agents.planner": "Planner",
    "agents.browser": "BrowserAgent",
    "agents.summarizer": "Summarizer",
    "agents.translator": "Translator",
    "agents.stylist": "Stylist",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'copydesk' has no attribute {name!r}")
    return getattr(import_module(f"copydesk.{_MODULES[name]}"), name)
