"""A team maps each role to a class."""

from copydesk.agents.role import Role
from copydesk.agents.small.fact_checker import SmallFactChecker

SMALL_TEAM: dict[str, type[Role]] = {"fact_checker": SmallFactChecker}
