"""The stages that replace the usual ones when the post is the author's own."""

from copydesk.pipelines.adopted.reading import CheckAgainstLinks, ReadLinks
from copydesk.pipelines.adopted.rearranging import Rearrange
from copydesk.pipelines.adopted.rewriting import Rewrite

ADOPTED_STAGES = (ReadLinks, CheckAgainstLinks, Rearrange, Rewrite)
