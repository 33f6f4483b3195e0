"""The stages of a post, a file each. One that is listed here runs where blog.py puts it, or `after` another."""

from copydesk.pipelines.stages.check_facts import Check, CheckExamples
from copydesk.pipelines.stages.critique import Critique
from copydesk.pipelines.stages.edit import Edit
from copydesk.pipelines.stages.find_sources import FindSources
from copydesk.pipelines.stages.learn_voice import LearnVoice
from copydesk.pipelines.stages.make_outline import MakeOutline
from copydesk.pipelines.stages.research import Research
from copydesk.pipelines.stages.review import FindErrata, OfferFixes
from copydesk.pipelines.stages.route import Route
from copydesk.pipelines.stages.write import Write
from copydesk.pipelines.translate import Translate

STAGES = (
    Translate,
    FindSources,
    LearnVoice,
    Research,
    MakeOutline,
    Route,
    Write,
    Check,
    CheckExamples,
    Edit,
    Critique,
    FindErrata,
    OfferFixes,
)
