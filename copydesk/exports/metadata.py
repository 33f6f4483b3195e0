"""A post's metadata: as given, else from its front matter, else derived."""

from datetime import datetime

import rjieba
from bm25s.stopwords import STOPWORDS_EN_PLUS

from copydesk.citations.references import public
from copydesk.domain.post import Post
from copydesk.domain.text import HAN, LATIN_WORD, one_line, slugify
from copydesk.exports.article import Article, Meta
from copydesk.exports.front_matter import fields_of
from copydesk.markdown import Splice, find_inlines, plain_text, splice

DESCRIPTION = 120  # characters: fits a search result and a WeChat digest
UNTITLED = {"en": "Untitled", "zh": "无标题"}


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
    """Without its Markdown. A tag or a shortcode in a title is only words."""
    tags = [inline for inline in find_inlines(post.title) if inline.kind in ("html", "shortcode")]
    escapes = [Splice(tag.start, tag.end, tag.text.replace("<", "\\<").replace("{", "\\{")) for tag in tags]
    return one_line(plain_text(splice(post.title, escapes)))


def _date(written: datetime) -> str:
    """Never in the future, where Hugo would hide the post."""
    date = min(written.astimezone(written.tzinfo), datetime.now().astimezone())
    return date.isoformat(timespec="seconds")


def _listed(tags: object) -> list[str]:
    given = tags if isinstance(tags, list) else str(tags).split(",")
    names = [str(tag).strip() for tag in given]
    return [name for name in names if name]


def _opening(post: Post) -> str:
    """As many whole sentences as fit, and none that fails."""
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
