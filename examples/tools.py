"""Gives a role a tool: here, the Writer can look up the house style's word for a thing."""

from pathlib import Path

from agentscope.permission import PermissionBehavior, PermissionDecision
from agentscope.tool import FunctionTool, Toolkit

from copydesk import run_blog_team

HOUSE_TERMS = {"wal": "write-ahead log", "txn": "transaction"}


def house_term(word: str) -> str:
    """Gives the term that our style guide uses for a word or an abbreviation."""
    return HOUSE_TERMS.get(word.lower(), word)


# Nobody is asked during a run, so a tool is refused unless it is allowed.
allowed = PermissionDecision(behavior=PermissionBehavior.ALLOW, message="It only reads a table.")
toolkit = Toolkit(tools=[FunctionTool(house_term, permission=allowed)])

sources = Path(__file__).with_name("sources")
state = run_blog_team("How a write-ahead log works", sources, length=300, tools={"writer": toolkit})
print(state.status, Path(state.run_dir, "final.md"))
