"""A post's metadata and front matter. Each value is as given, else as the author typed it, else derived."""

import json
import tomllib
from datetime import datetime

import rjieba
import yaml
from bm25s.stopwords import STOPWORDS_EN_PLUS

from copydesk.citations.references import public
from copydesk.domain.post import Post
from copydesk.domain.text import HAN, LATIN_WORD, one_line, slugify
from copydesk.exports.article import Article, Meta
from copydesk.markdown import Splice, find_inlines, plain_text, splice

DESCRIPTION = 120  # characters: fits a search result and a WeChat digest
UNTITLED = {"en": "Untitled", "zh": "无标题"}

YAML, TOML = "---", "+++"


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
    return own | {
        "title": title,
        "date": own.get("date") or _date(article.date),
        "slug": slug,
        "description": one_line(article.description or "") or own.get("description") or _opening(article.post),
        "tags": _listed(article.tags or own.get("tags") or _terms(title, article.post)),
        "canonical_url": public(canonical),
    }


def title_of(post: Post) -> str:
    """The post's title without its Markdown. A tag or a shortcode in a title is only words."""
    tags = [inline for inline in find_inlines(post.title) if inline.kind in ("html", "shortcode")]
    escapes = [Splice(tag.start, tag.end, tag.text.replace("<", "\\<").replace("{", "\\{")) for tag in tags]
    return one_line(plain_text(splice(post.title, escapes)))


def _date(written: datetime) -> str:
    """The date to publish. It is never in the future, where Hugo would hide the post."""
    date = min(written.astimezone(written.tzinfo), datetime.now().astimezone())
    return date.isoformat(timespec="seconds")


def _listed(tags: object) -> list[str]:
    given = tags if isinstance(tags, list) else str(tags).split(",")
    names = [str(tag).strip() for tag in given]
    return [name for name in names if name]


def _opening(post: Post) -> str:
    """A description made of as many of the post's first sentences as fit, without any that fails."""
    sentences = [span.plain for span in post.sentences if not span.fails][:3]
    if not sentences:
        return ""
    opening = sentences[0]
    if len(opening) > DESCRIPTION:
        return _shortened(opening)
    for sentence in sentences[1:]:
        gap = "" if opening.endswith(("。", "！", "？")) else " "
        if len(opening + gap + sentence) > DESCRIPTION:
            break
        opening += gap + sentence
    return opening


def _shortened(sentence: str) -> str:
    start = sentence[: DESCRIPTION - 1]
    whole_words, _, last_word = start.rpartition(" ")
    if whole_words and last_word.isascii():
        start = whole_words
    return start.rstrip(" ,;:") + "…"


def _terms(title: str, post: Post) -> list[str]:
    """The four words of the title that the post uses most."""
    latin = LATIN_WORD.findall(title.lower().replace("’", "'"))
    words = [word.removesuffix("'s") for word in latin if word[0].isalpha()]
    if HAN.search(title):
        words += [word for word, part_of_speech in rjieba.tag(title) if "n" in part_of_speech and HAN.match(word)]
    terms = dict.fromkeys(word for word in words if len(word) > 1 and word not in STOPWORDS_EN_PLUS)
    text = " ".join(span.plain for span in post.sentences).lower()
    return sorted(terms, key=text.count, reverse=True)[:4]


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
