"""Replaces a role with an AgentScope agent of your own. It gets the role's task, and must answer in its form."""

import os
from pathlib import Path

from agentscope.agent import Agent
from agentscope.credential import OpenAICredential
from agentscope.model import OpenAIChatModel

from copydesk import run_blog_team

credential = OpenAICredential(
    api_key=os.environ.get("OPENAI_API_KEY", "none"), base_url=os.environ.get("OPENAI_BASE_URL")
)
sceptic = Agent(
    name="sceptic",
    system_prompt="You are a sceptical database engineer. Reject a post that would lead a reader to lose data.",
    model=OpenAIChatModel(credential, "gpt-6-luna"),
)

sources = Path(__file__).with_name("sources")
state = run_blog_team("How a write-ahead log works", sources, length=300, team={"critic": sceptic})
print(state.status, state.review)
