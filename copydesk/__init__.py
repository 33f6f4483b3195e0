"""A writing team in the terminal. Names load on first use, since AgentScope takes seconds to import."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

# agents/, configs/ and pipelines/ lie beside this folder in a checkout, and are linked into it where links exist.
if not (Path(__file__).parent / "agents").is_dir():
    __path__.append(str(Path(__file__).parents[1]))


if TYPE_CHECKING:
    from copydesk.agents.browser import BrowserAgent
    from copydesk.agents.critic import Critic
    from copydesk.agents.dialog import DialogAgent
    from copydesk.agents.editor import Editor
    from copydesk.agents.fact_checker import FactChecker
    from copydesk.agents.host import Host
    from copydesk.agents.outliner import Outliner
    from copydesk.agents.planner import Planner
    from copydesk.agents.researcher import Researcher
    from copydesk.agents.role import Role
    from copydesk.agents.router import Router
    from copydesk.agents.source_finder import SourceFinder
    from copydesk.agents.stylist import Stylist
    from copydesk.agents.translator import Translator
    from copydesk.agents.user import UserAgent
    from copydesk.agents.writer import Summarizer, Writer
    from copydesk.api import Desk, arun_blog_team, run_blog_team
    from copydesk.domain.errors import BadInput, CopydeskError, Stopped
    from copydesk.pipelines.operators import fanoutpipeline, sequentialpipeline, whilelooppipeline
    from copydesk.pipelines.stage import Stage
    from copydesk.pipelines.supervisor import decide_next_agent
    from copydesk.state.state import State

__all__ = [
    "BadInput",
    "BrowserAgent",
    "CopydeskError",
    "Critic",
    "Desk",
    "DialogAgent",
    "Editor",
    "FactChecker",
    "Host",
    "Outliner",
    "Planner",
    "Researcher",
    "Role",
    "Router",
    "SourceFinder",
    "Stage",
    "State",
    "Stopped",
    "Stylist",
    "Summarizer",
    "Translator",
    "UserAgent",
    "Writer",
    "arun_blog_team",
    "decide_next_agent",
    "fanoutpipeline",
    "run_blog_team",
    "sequentialpipeline",
    "whilelooppipeline",
]
_HOMES = {
    "api": "Desk arun_blog_team run_blog_team",
    "state.state": "State",
    "domain.errors": "BadInput CopydeskError Stopped",
    "pipelines.operators": "fanoutpipeline sequentialpipeline whilelooppipeline",
    "pipelines.supervisor": "decide_next_agent",
    "pipelines.stage": "Stage",
    "agents.role": "Role",
    "agents.user": "UserAgent",
    "agents.dialog": "DialogAgent",
    "agents.source_finder": "SourceFinder",
    "agents.researcher": "Researcher",
    "agents.outliner": "Outliner",
    "agents.writer": "Writer Summarizer",
    "agents.fact_checker": "FactChecker",
    "agents.editor": "Editor",
    "agents.critic": "Critic",
    "agents.planner": "Planner",
    "agents.browser": "BrowserAgent",
    "agents.translator": "Translator",
    "agents.stylist": "Stylist",
    "agents.host": "Host",
    "agents.router": "Router",
}

if not TYPE_CHECKING:  # or a type checker would take any misspelt name for one of ours

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"copydesk.{home}"), name)
        raise AttributeError(f"module 'copydesk' has no attribute {name!r}")
