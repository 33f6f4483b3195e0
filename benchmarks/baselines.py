"""What the team is measured against: one prompt that holds all the sources."""

from benchmarks.jobs import Job
from copydesk.configs.prompting import load_prompt
from copydesk.domain.evidence import Source
from copydesk.domain.text import length_of
from copydesk.drafts.parsing import parse_post

REFERENCE_HEADINGS = {"references", "sources", "notes", "参考资料", "参考文献", "资料来源", "参考"}


def sources_text(sources: list[Source]) -> str:
    documents = []
    for source in sources:
        about = "; ".join(filter(None, [source.title, source.author, source.date, source.url]))
        documents.append(f"<source about={about!r}>\n{source.text}\n</source>")
    return "\n\n".join(documents)


def plain_prompt(job: Job, sources: list[Source]) -> list[dict[str, str]]:
    """Only the topic and the length."""
    order = f"Write a technical blog post from these sources, in Markdown.\nTopic: {job.topic}"
    return [{"role": "user", "content": f"{sources_text(sources)}\n\n{order}\nLength: {job.length} {job.unit}."}]


def briefed_prompt(job: Job, sources: list[Source]) -> list[dict[str, str]]:
    """With the Writer's own brief, and asked for citations as the team's post has them."""
    order = (
        f"Topic: {job.topic}\nLength: {job.length} {job.unit}, counting tables but not code or references.\n"
        "Cite the sources with Markdown footnotes that name the section. Answer with the Markdown alone."
    )
    brief = load_prompt("writer")[0]
    return [{"role": "system", "content": brief}, {"role": "user", "content": f"{sources_text(sources)}\n\n{order}"}]


RIVALS = {"plain": plain_prompt, "briefed": briefed_prompt}


def length_of_post(markdown: str) -> int:
    """As copydesk counts its own: prose and tables, without code, headings, marks or references."""
    lines = [line for line in markdown.split("\n") if not (line.startswith("[^") and "]:" in line)]
    sections = parse_post("\n".join(lines)).sections
    body = [section for section in sections if section.heading.strip().lower() not in REFERENCE_HEADINGS]
    return sum(length_of(span.plain) for section in body for span in section.sentences)
