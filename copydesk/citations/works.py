"""What a work is called in a reference. Code names the files of a project, and a model names the rest."""

import re
from pathlib import PurePath

from copydesk.domain.evidence import Source, Work, forge_file
from copydesk.domain.text import Lang

CHANGELOG_FILE = re.compile(r"change_?log|changes|history|news|release[-_]?notes|releases", re.I)
CHANGELOG_OF = {"en": "{}'s changelog", "zh": "{} 的更新日志"}
DOCS_FOLDERS = ("doc", "docs", "source")  # these lie between a project's folder and its changelog


def work_of(source: Source, lang: Lang) -> Work:
    """The title, author and date to give. Without a model's reading, they are those that the file declares."""
    title = _title_by_path(source, lang)
    if title:
        return Work(title=title)
    if source.work:
        return source.work
    has_no_title = source.kind == "document" and source.title == PurePath(source.location).stem
    return Work(title=file_name(source) if has_no_title else source.title, author=source.author, date=source.date)


def needs_naming(source: Source) -> bool:
    """Whether a model should read the source's opening to name it."""
    return source.kind == "document" and not (source.work or source.is_code or _title_by_path(source, "en"))


def file_name(source: Source) -> str:
    """What to call a work that has no title: its file's name without the folders, or a web page's address."""
    if "://" not in source.location:
        return PurePath(source.location).name
    return source.url.partition("://")[2].rstrip("/") if source.url else source.title


def is_changelog(source: Source) -> bool:
    """Whether the file is named as a changelog is, and has versions among its headings."""
    if not CHANGELOG_FILE.fullmatch(PurePath(source.location).stem):
        return False
    return any(re.search(r"\d\.\d", heading.title) for heading in source.headings)


def _title_by_path(source: Source, lang: Lang) -> str:
    """The title of a project's changelog, or of a text file on a forge. Any other source has none."""
    file = forge_file(source.url)
    project = file.project if file else _project_folder(source)
    if project and is_changelog(source):
        return CHANGELOG_OF[lang].format(project)
    is_publication = source.author or not source.lines  # such as a proposal or a PDF that is kept in a repository
    if not file or is_publication:
        return ""
    return file.path if file.path.startswith(f"{project}/") else f"{project}/{file.path}"


def _project_folder(source: Source) -> str:
    if "://" in source.location:
        return ""
    folders = [folder.name for folder in PurePath(source.location).parents]
    return next((name for name in folders if name not in DOCS_FOLDERS), "")
