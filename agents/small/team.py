"""The class that stands in for each role."""

from copydesk.agents.browser import BrowserAgent
from copydesk.agents.critic import Critic
from copydesk.agents.editor import Editor
from copydesk.agents.fact_checker import FactChecker
from copydesk.agents.outliner import Outliner
from copydesk.agents.planner import Planner
from copydesk.agents.researcher import Researcher
from copydesk.agents.role import Role
from copydesk.agents.router import Router
from copydesk.agents.small.browser import SmallBrowserAgent
from copydesk.agents.small.critic import SmallCritic
from copydesk.agents.small.editor import SmallEditor
from copydesk.agents.small.fact_checker import SmallFactChecker
from copydesk.agents.small.outliner import SmallOutliner
from copydesk.agents.small.researcher import SmallResearcher
from copydesk.agents.small.role import SmallRole
from copydesk.agents.small.router import SmallRouter
from copydesk.agents.small.stylist import SmallStylist
from copydesk.agents.small.writer import SmallWriter
from copydesk.agents.source_finder import SourceFinder
from copydesk.agents.stylist import Stylist
from copydesk.agents.summarizer import Summarizer
from copydesk.agents.translator import Translator
from copydesk.agents.writer import Writer
from copydesk.domain.text import Lang


class SmallSourceFinder(SmallRole, SourceFinder):
    pass


class SmallPlanner(SmallRole, Planner):
    pass


class SmallSummarizer(SmallWriter, Summarizer):
    pass


class SmallTranslator(SmallRole, Translator):
    async def translate(self, texts: list[str], lang: Lang, exact: bool = True) -> list[str]:
        """One at a time, since it loses its place in a list."""
        return [(await self.translate_part([text], lang, exact))[0] for text in texts]


SMALL_TEAM: dict[type[Role], type[Role]] = {
    SourceFinder: SmallSourceFinder,
    Researcher: SmallResearcher,
    Outliner: SmallOutliner,
    Router: SmallRouter,
    Writer: SmallWriter,
    FactChecker: SmallFactChecker,
    Editor: SmallEditor,
    Critic: SmallCritic,
    Planner: SmallPlanner,
    BrowserAgent: SmallBrowserAgent,
    Summarizer: SmallSummarizer,
    Stylist: SmallStylist,
    Translator: SmallTranslator,
}


def small_form_of(role: type[Role]) -> type[Role]:
    """A program's subclass of a role keeps its overrides, on top of the small role."""
    if role in SMALL_TEAM:
        return SMALL_TEAM[role]
    base = next((base for base in role.__mro__ if base in SMALL_TEAM), None)
    if base is None or issubclass(role, SmallRole) or role.__module__.startswith("copydesk."):
        return role
    return type(role.__name__, (role, SMALL_TEAM[base]), {})
