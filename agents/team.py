"""A team maps each role to a class. Here the small team is chosen, and a user's own roles, tools and middleware.

A new role needs no entry here: a stage hires it by its class. "Adding a role" in docs/architecture.md lists its parts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar, cast

from agentscope.agent import Agent
from agentscope.middleware import MiddlewareBase
from agentscope.tool import Toolkit

from copydesk.agents.role import Role
from copydesk.agents.small.team import small_form_of
from copydesk.domain.errors import BadInput
from copydesk.llm.gateway import Gateway
from copydesk.state.state import Brief

R = TypeVar("R", bound=Role)


@dataclass
class Team:
    roles: Mapping[str, type[Role] | Agent] = field(default_factory=dict)  # a subclass of the role, or any agent
    tools: Mapping[str, Toolkit] = field(default_factory=dict)  # by role
    middlewares: Sequence[MiddlewareBase] = ()  # for every role

    def check_names(self, known: Sequence[str]) -> None:
        for name in [*self.roles, *self.tools]:
            if name not in known:
                raise BadInput(f"There is no role {name!r}. The roles are {', '.join(known)}.")

    def hire(self, role: type[R], gateway: Gateway, brief: Brief, take: int) -> R:
        own = self.roles.get(role.role)
        chosen: type[Role] = role
        if isinstance(own, type):
            chosen = own
        elif own is None and gateway.settings.endpoint(role.role).small:
            chosen = small_form_of(role)
        agent = chosen(gateway, brief, take, **self._extras(role.role))
        if isinstance(own, Agent):
            agent.guest = own
        return cast(R, agent)

    def _extras(self, role: str) -> dict:
        """Only what was given, since a subclass's constructor need not take either."""
        extras = {"toolkit": self.tools.get(role), "middlewares": self.middlewares}
        return {name: value for name, value in extras.items() if value}
