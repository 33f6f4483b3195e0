"""The class that plays each role on a small model."""

from itertools import chain, zip_longest

from pydantic import BaseModel, Field

from copydesk.agents.browser import BrowserAgent
from copydesk.agents.critic import Critic
from copydesk.agents.editor import Editor
from copydesk.agents.fact_checker import FactChecker
from copydesk.agents.outliner import Outliner
from copydesk.agents.planner import Planner
from copydesk.agents.researcher import Researcher
from copydesk.agents.role import Role
from copydesk.agents.router import Router
from copydesk.agents.small.critic import SmallCritic
from copydesk.agents.small.editor import SmallEditor
from copydesk.agents.small.fact_checker import SmallFactChecker
from copydesk.agents.small.outliner import SmallOutliner
from copydesk.agents.small.researcher import SmallBrowserAgent, SmallResearcher
from copydesk.agents.small.role import SmallRole
from copydesk.agents.small.router import SmallRouter
from copydesk.agents.small.writer import SmallWriter
from copydesk.agents.source_finder import SourceFinder
from copydesk.agents.stylist import Stylist
from copydesk.agents.translator import Translator
from copydesk.agents.writer import Summarizer, Writer
from copydesk.domain.text import Lang

EXCERPTS = 4
SENTENCES_EACH = 4


class Rules(BaseModel):
    rules: list[str] = Field(min_length=1, max_length=6)


class SmallStylist(SmallRole, Stylist):
    form = Rules
    size = 300

    async def to_show(self, samples: list[str], posts: list[list[str]]) -> list[str]:
        by_post = []
        for post in posts:
            starts = range(0, len(post), SENTENCES_EACH)
            by_post.append([" ".join(post[at : at + SENTENCES_EACH]) for at in starts])
        in_turn = chain(*zip_longest(*by_post))
        return [excerpt for excerpt in in_turn if excerpt][:EXCERPTS]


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
