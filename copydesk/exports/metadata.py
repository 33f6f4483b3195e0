"""A post's metadata and front matter. Each value is as given, else as the author typed it, else the team's."""

import json
import re
import tomllib
from contextlib import suppress
from datetime import date, datetime, time
from pathlib import Path

import dateutil.parser
import yaml

from copydesk.citations.references import public
from copydesk.domain.figures import missing_figures
from copydesk.domain.post import Post
from copydesk.domain.text import one_line, slugify
from copydesk.exports.article import Article, Meta
from copydesk.markdown import Splice, find_inlines, plain_text, splice

UNTITLED = {"en": "Untitled", "zh": "无标题"}

YAML, TOML = "---", "+++"
# What the generators and their themes call these fields.
DATES = ("date", "pubDate", "pubDatetime", "publishDate", "publishedAt", "published_at", "published", "created")
DESCRIPTIONS = ("description", "summary", "excerpt")
DATE_IN_PATH = re.compile(r"(?<![^/])((?:19|20)\d\d)[-/](\d\d?)[-/](\d\d?)(?=[-_/.]|$)")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d\S*)?")


def completed(article: Article, warnings: list[str]) -> Meta:
    """The author's front matter, with every key that a platform needs filled in."""
    own = fields_of(article.post.front_matter)
    if own is None:
        warnings.append("The post's front matter is left out: it is not valid YAML or TOML with named keys.")
        own = {}
    canonical = article.canonical_url or own.get("canonical_url")
    if canonical and not public(canonical):
        warnings.append("The canonical URL is left out: it must start with http:// or https://.")
    title = str(own.get("title") or title_of(article.post))
    if not title:
        title = UNTITLED[article.lang]
        warnings.append(f"The post has no title, so it is called “{title}”. Start it with a # heading.")
    slug = slugify(article.slug, 200) if article.slug else own.get("slug")
    has_an_address = bool(article.original and own)  # from its file's name, which a new slug would replace
    if not slug and not has_an_address:
        slug = slugify(title)
    description = one_line(article.description or "") or next(filter(None, map(own.get, DESCRIPTIONS)), "")
    given_tags = [tag.strip() for tag in article.tags if tag.strip()]
    return own | {
        "title": title,
        "date": _date(article, own),
        "slug": slug,
        "description": description or _suggested_description(article, title),
        "tags": given_tags or tags_in(own, article.file) or article.suggested_tags,
        "canonical_url": public(canonical),
    }


def title_of(post: Post) -> str:
    """The post's title without its Markdown. A tag or a shortcode in a title is only words."""
    tags = [inline for inline in find_inlines(post.title) if inline.kind in ("html", "shortcode")]
    escapes = [Splice(tag.start, tag.end, tag.text.replace("<", "\\<").replace("{", "\\{")) for tag in tags]
    return one_line(plain_text(splice(post.title, escapes)))


def date_in(fields: Meta, file: Path | None) -> datetime | None:
    """A post's date: from its front matter, or else from its address there, or else from the end of its file's path."""
    addresses = [str(fields.get(name, "")) for name in ("path", "permalink", "url")]
    addresses += ["/".join(file.parts[-5:])] if file else []
    in_paths = ["-".join(day) for address in addresses for day in reversed(DATE_IN_PATH.findall(address))]
    return next(filter(None, map(as_date, [*map(fields.get, DATES), *in_paths])), None)


def warn_if_undated(article: Article, warnings: list[str]) -> None:
    if article.file and not date_in(fields_of(article.post.front_matter) or {}, article.file):
        warnings.append(f"{article.file.name} has no date in its front matter or its path, so it gets the run's.")


def as_date(value: object) -> datetime | None:
    """A date in any usual spelling. One with no offset is taken for local time, so that it keeps its day."""
    if isinstance(value, str) and re.search(r"\d{4}", value):
        with suppress(ValueError, OverflowError):
            value = dateutil.parser.parse(value, default=datetime(2000, 1, 1))
    if not isinstance(value, date) or value.year < 1971:
        return None
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    return moment if moment.tzinfo else moment.astimezone()


def tags_in(fields: Meta, file: Path | None) -> list[str]:
    taxonomies = fields.get("taxonomies")  # Zola's
    tags = fields.get("tags") or (taxonomies.get("tags") if isinstance(taxonomies, dict) else None) or []
    if not isinstance(tags, list):
        return words_in(str(tags), file)
    return [str(tag).strip() for tag in tags if isinstance(tag, str | int | float) and str(tag).strip()]


def words_in(typed: str, file: Path | None) -> list[str]:
    """Tags on one line are split at commas. With none, Jekyll splits them at spaces, and Hexo takes them for one."""
    is_hexo = bool(file) and "source/_posts/" in Path(file or "").as_posix()
    names = typed.split(",") if "," in typed or is_hexo else typed.split()
    return [name.strip() for name in names if name.strip()]


def _date(article: Article, own: Meta) -> date | str:
    """The author's date as typed, if Hugo reads that. The run's date is never in the future, which hides a post."""
    typed = own.get("date")
    if isinstance(typed, date) or (isinstance(typed, str) and ISO_DATE.fullmatch(typed)):
        return typed
    of_the_run = min(article.date.astimezone(article.date.tzinfo), datetime.now().astimezone())
    return (date_in(own, article.file) or of_the_run).isoformat(timespec="seconds")


def _suggested_description(article: Article, title: str) -> str:
    """No checker has read it, so it is used only while each of its figures is in a sentence that holds."""
    sound = " ".join([title, *(span.plain for span in article.post.sentences if not span.fails)])
    return "" if missing_figures(article.suggested_description, sound) else article.suggested_description


def fields_of(block: str) -> Meta | None:
    """The fields of a block of front matter, or None if it is not YAML or TOML with named keys."""
    inside = "\n".join(block.split("\n")[1:-1]) + "\n"
    try:
        fields = tomllib.loads(inside) if block.startswith(TOML) else yaml.safe_load(inside)
    except (yaml.YAMLError, ValueError):
        return None
    if fields is None:
        return {}
    return fields if isinstance(fields, dict) else None


def front_matter(meta: Meta, typed: str = "") -> str:
    """A block of the fields of `meta` that are not None. Where `typed` already says the same, its lines stay."""
    wanted = {key: value for key, value in meta.items() if value is not None}
    own = fields_of(typed)
    if own:
        changed = {key: value for key, value in wanted.items() if own.get(key) != value}
        stale = [key for key, value in own.items() if wanted.get(key) != value]
        block = _amended(typed, stale, changed)
        if fields_of(block) == {key: value for key, value in own.items() if key not in stale} | changed:
            return block + "\n\n"
    return "\n".join([YAML, *_lines(wanted, ": "), YAML]) + "\n\n"


def _amended(typed: str, stale: list[str], changed: Meta) -> str:
    opener, *lines, _ = typed.split("\n")
    new = {key: value for key, value in changed.items() if key not in stale}
    if opener.startswith(TOML):  # new keys go first, since below a [table] they would belong to it
        return "\n".join([TOML, *_lines(new, " = "), *_replaced(lines, stale, changed, " = "), TOML])
    return "\n".join([YAML, *_replaced(lines, stale, changed, ": "), *_lines(new, ": "), YAML])


def _replaced(lines: list[str], stale: list[str], changed: Meta, sign: str) -> list[str]:
    """A stale key's lines go, and its new value takes their place."""
    result: list[str] = []
    is_stale = False
    for at, line in enumerate(lines):
        if line.startswith("["):  # TOML's tables have keys of their own
            return result + lines[at:]
        goes_on = line.startswith((" ", "\t", "- ", "]"))
        if not goes_on:
            key = line.partition(sign.strip())[0].strip("\"' ")
            is_stale = key in stale
            if is_stale and key in changed:
                result += _lines({key: changed[key]}, sign)
        if not is_stale:
            result.append(line)
    return result


def _lines(fields: Meta, sign: str) -> list[str]:
    """A line for each field. As JSON, a value is always quoted and on one line, and both YAML and TOML read it."""
    lines = []
    for key, value in fields.items():
        name = key if str(key).isidentifier() else json.dumps(str(key), ensure_ascii=False)
        lines.append(name + sign + json.dumps(value, ensure_ascii=False, default=str, skipkeys=True))
    return lines
