"""Writes a report: the answer to each sub-question. All else is the Writer's."""

from copydesk.agents.writer import Writer


class Summarizer(Writer):
    role = "summarizer"
