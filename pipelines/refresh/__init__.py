"""`copydesk refresh`: reads the sources again, and mends what their changes touch."""

from copydesk.pipelines.refresh.stage import Refresh

__all__ = ["Refresh"]
