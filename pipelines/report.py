"""A report is planned first, and then researched. Gates, checks, folder and resume are those of a post."""

from copydesk.pipelines.stages.browse import Browse
from copydesk.pipelines.stages.split_question import SplitQuestion
from copydesk.pipelines.stages.summarize import Summarize

REPORT_STAGES = (SplitQuestion, Browse, Summarize)
