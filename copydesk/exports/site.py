"""A post for the author's own blog, which looks as the newest posts there do."""

import re
from collections import Counter
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w
import yaml

from copydesk.domain.text import HAN, slugify
from copydesk.exports.article import Article, Meta
from copydesk.exports.assets import Assets
from copydesk.exports.blog import Blog, slug_of
from copydesk.exports.body import Body
from copydesk.exports.generators import DOCUSAURUS, HUGO, JEKYLL, ZOLA
from copydesk.exports.markdown import published
from copydesk.exports.metadata import DATES, DESCRIPTIONS, TOML, YAML, as_date, fields_of, front_matter, warn_if_undated
from copydesk.markdown import Splice, inlines_in, parse_blocks, splice, walk

ADDRESSES = ("slug", "url", "permalink", "path", "aliases", "redirect_from")
SITE_WIDE = ("layout", "template", "author", "authors")  # the newest posts' commonest value serves
# What these say is true of one post or one series, even if all the newest posts agree.
NEVER_COPIED = re.compile(
    r"(?i)series|weight|order|part\b|canonical|featured|pin|sticky|draft|hidden|modif|lastmod|update|date|id$|link"
    r"|title|summary|excerpt|description|keywords|tags|lang"
)
MOST_TAGS = 5


def destination(article: Article, meta: Meta, blog: Blog) -> Path:
    """A post that was adopted from this blog goes back to its file."""
    if article.file and _is_home(article, blog):
        return blog.root / article.file.relative_to(blog.root.resolve())
    name = slug_of(article.file) if article.file and not article.slug else str(meta["slug"])
    suffix = ".mdx" if article.file and article.file.suffix == ".mdx" else ".md"
    written = as_date(meta["date"]) or article.date
    path = blog.path_for(slugify(name, 80), written, suffix)
    if blog.holds(article.file) and path.resolve() == article.file:  # a translation must not replace its original
        return blog.path_for(f"{slugify(name, 80)}-{article.lang}", written, suffix)
    return path


def render(article: Article, meta: Meta, warnings: list[str], assets: Assets, blog: Blog) -> str:
    assert assets.output
    generator, folder = blog.generator, blog.asset_folder_for(assets.output)
    is_home = _is_home(article, blog)
    if is_home:
        body = Body(_with_changed_fields(article, meta, blog))
        head, changes = "", []
    else:
        body = Body(article, meta)
        warn_if_undated(article, warnings)
        fields = _Fields(article, meta, blog, assets.output).completed(warnings)
        head, changes = assets.covers_into(folder, _front_matter(fields, blog)), body.below_the_title()
    changes += assets.into(folder, body)
    if not blog.draws_mermaid:
        changes += assets.diagrams_into(folder, body, authors_too=not is_home)
    escape = partial(_escaped, blog, warnings)
    text = published(body, changes, warnings, escape, between_notes="\n\n")  # or an older Zola runs them together
    has_own_notes = is_home and "[^" in article.post.join()  # so the site has a plugin for them
    return head + (text if generator.has_footnotes or has_own_notes else _with_notes_as_html(text))


def _escaped(blog: Blog, warnings: list[str], text: str) -> str:
    return blog.generator.escape(text, blog.settings, warnings)


def _is_home(article: Article, blog: Blog) -> bool:
    return article.original is not None and blog.holds(article.file)


def _with_changed_fields(article: Article, meta: Meta, blog: Blog) -> Article:
    """A post that goes back to its file keeps its front matter, but for the options given and the mark of a draft."""
    given = {"slug": article.slug, "description": article.description, "canonical_url": article.canonical_url}
    changes = {name: meta[name] for name, value in given.items() if value}
    if article.tags:
        changes[blog.generator.tags_field] = meta["tags"]
    if article.failures:
        changes.update([blog.generator.draft])
    if not changes:
        return article
    typed = article.post.front_matter
    post = article.post.model_copy(deep=True)
    post.front_matter = front_matter(_nested(_flat(fields_of(typed) or {}) | changes), typed).rstrip("\n")
    return article.model_copy(update={"post": post})


class _Fields:
    """The new post's front matter. A field inside a table is named with a dot, such as `taxonomies.tags`."""

    def __init__(self, article: Article, meta: Meta, blog: Blog, path: Path) -> None:
        self.article, self.meta, self.blog, self.path = article, meta, blog, path
        self.others = [_flat(post.fields) for post in blog.newest]
        self.names = list(dict.fromkeys(name for fields in self.others for name in fields))
        self.own = _flat(fields_of(article.post.front_matter) or {})

    def completed(self, warnings: list[str]) -> Meta:
        """The fields in the order in which the other posts have them."""
        fields = self._shared() | self._authors(warnings) | self._basics(warnings)
        always_set = [name for name in self.names if all(name in other for other in self.others)]
        unset = [name for name in always_set if name not in fields and name not in ADDRESSES]
        if unset:
            warnings.append(f"Your other posts also set {', '.join(unset)}. Add what this one needs.")
        return {name: fields[name] for name in dict.fromkeys(["title", *self.names, *fields]) if name in fields}

    def _basics(self, warnings: list[str]) -> Meta:
        article, generator = self.article, self.blog.generator
        date_field = self._name_among(DATES) or generator.default_date_field
        fields = {"title": self.meta["title"], date_field: self._date(date_field)}
        description_field = self._name_among(DESCRIPTIONS)
        if self.meta["description"] or description_field:
            fields[description_field or "description"] = self.meta["description"]
        if description_field and not self.meta["description"]:
            warnings.append("The post has no description. Give one with --description.")
        if "slug" in self.names:
            fields["slug"] = slug_of(self.path)
        if tags := self._tags():
            fields[generator.tags_field] = tags
        if self.meta["canonical_url"]:
            fields["extra.canonical_url" if generator is ZOLA else "canonical_url"] = self.meta["canonical_url"]
        draft_field, means_draft = generator.draft
        is_draft = bool(article.failures) or self.own.get("draft") is True or self.own.get("published") is False
        if is_draft or draft_field in self.names:
            fields[draft_field] = means_draft if is_draft else not means_draft
        if generator is HUGO and article.lang == "zh":
            fields["isCJKLanguage"] = True
        if generator is JEKYLL and not self.others:
            fields["layout"] = "post"
        if generator is DOCUSAURUS and self.path.suffix != ".mdx" and not self.blog.holds(article.file):
            fields["mdx.format"] = "md"  # or it takes each { and < for code
        return fields

    def _shared(self) -> Meta:
        """What all the newest posts agree on. A single post shows only its layout and author."""
        shared = {}
        for name in self.names:
            values = [other[name] for other in self.others if name in other]
            [(commonest, times)] = Counter(map(repr, values)).most_common(1)
            is_agreed = times == len(self.others) > 1 and name not in ADDRESSES and not NEVER_COPIED.search(name)
            if is_agreed or (name in SITE_WIDE and 2 * len(values) > len(self.others)):
                shared[name] = next(value for value in values if repr(value) == commonest)
        return shared

    def _authors(self, warnings: list[str]) -> Meta:
        """The author's own fields. Those of a post from elsewhere stay only if this blog uses them."""
        converted = {"title", "draft", "published", "tags", "taxonomies.tags", "canonical_url", *DATES, *DESCRIPTIONS}
        own = {name: value for name, value in self.own.items() if name not in converted}
        if self.blog.holds(self.article.file):  # a translation, which needs an address of its own
            return {name: value for name, value in own.items() if name not in ADDRESSES}
        if not self.article.file:
            return own
        kept = {name: value for name, value in own.items() if name in self.names and name not in SITE_WIDE}
        left_out = [name for name in own if name not in self.names and name not in ("slug", *SITE_WIDE)]
        if left_out:
            warnings.append(f"Your other posts do not set {', '.join(left_out)}, so this one leaves that out too.")
        return kept

    def _name_among(self, names: tuple[str, ...]) -> str | None:
        used = [name for name in names if any(isinstance(other.get(name), str | date) for other in self.others)]
        return max(used, key=lambda name: sum(name in other for other in self.others), default=None)

    def _date(self, name: str) -> date | str:
        """With a time of day, and in quotes, only if the newest post has it so."""
        written = as_date(self.meta["date"]) or self.article.date
        model = next((other[name] for other in self.others if other.get(name)), written)
        has_begun_everywhere = datetime.combine(written, time(), UTC) <= datetime.now(UTC)  # or it would be hidden
        value = written.date() if ":" not in str(model) and has_begun_everywhere else written
        return value.isoformat() if isinstance(model, str) else value

    def _tags(self) -> list[str]:
        """The author's tags, or else those in use that fit the post, or else the team's. The blog's spelling wins."""
        in_use = {_key_of(tag): tag for tag in reversed(self.blog.tags)}
        tags = list(dict.fromkeys(in_use.get(_key_of(tag), tag) for tag in self.meta["tags"]))
        if self.blog.generator is ZOLA and not re.search(r"""name\s*=\s*["']tags""", self.blog.settings):
            return []  # it fails on a taxonomy that is not declared
        if self.meta["tags"] and self.meta["tags"] != self.article.suggested_tags:
            return tags
        if self.others and not in_use:
            return []
        named = [tag for tag in self.blog.tags if _is_named(tag, self.meta["title"])]
        fitting = dict.fromkeys([*(tag for tag in tags if tag in self.blog.tags), *named])
        return list(fitting or tags)[:MOST_TAGS]


def _key_of(tag: str) -> str:
    return re.sub(r"[\s_-]", "", tag.lower()).removesuffix("s")


def _is_named(tag: str, title: str) -> bool:
    """A short tag such as Go is also a plain word, so it must have its capital."""
    if HAN.search(tag):
        return len(tag) > 1 and tag in title
    words = re.escape(tag.replace("-", " ") if len(tag) > 3 else tag.upper()[:1] + tag[1:])
    flags = re.I if len(tag) > 3 else re.NOFLAG
    return bool(re.search(rf"(?<![A-Za-z\d]){words}(?![A-Za-z\d+#])", title.replace("-", " "), flags))


def _front_matter(fields: Meta, blog: Blog) -> str:
    marker = next((post.marker for post in blog.newest if post.marker), blog.generator.default_marker)
    nested = _nested({name: value for name, value in fields.items() if value is not None})
    if marker == TOML:
        return f"{TOML}\n{tomli_w.dumps(nested)}{TOML}\n\n"
    return f"{YAML}\n{yaml.dump(nested, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10_000)}{YAML}\n\n"


class _Dumper(yaml.SafeDumper):
    """Writes a list on one line and a time with its T, which every generator reads."""

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, datetime):
            return self.represent_scalar("tag:yaml.org,2002:timestamp", data.isoformat())
        if isinstance(data, list):
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=True)
        return super().represent_data(data)


def _flat(fields: Meta, prefix: str = "") -> Meta:
    flat: Meta = {}
    for name, value in fields.items():
        is_table = isinstance(value, dict) and value and name not in SITE_WIDE
        flat |= _flat(value, f"{prefix}{name}.") if is_table else {f"{prefix}{name}": value}
    return flat


def _nested(flat: Meta) -> Meta:
    nested: Meta = {}
    for name, value in flat.items():
        *tables, last = name.split(".")
        table = nested
        for key in tables:
            if not isinstance(table.get(key), dict):
                table[key] = {}
            table = table[key]
        table[last] = value
    return nested


def _with_notes_as_html(markdown: str) -> str:
    """Footnotes as links to anchors, for a generator whose Markdown has none."""
    blocks = parse_blocks(markdown)
    notes = {block.info.removeprefix("^"): block for block in walk(blocks) if block.kind == "footnote"}
    numbers = {label: number for number, label in enumerate(notes, 1)}
    changes = []
    for mark in inlines_in(blocks):
        if mark.kind == "footnote" and mark.name in numbers:
            number = numbers[mark.name]
            changes.append(Splice(mark.start, mark.end, f'<sup><a href="#note-{number}">[{number}]</a></sup>'))
    for label, note in notes.items():
        opener = f'\n<span id="note-{numbers[label]}">[{numbers[label]}]</span>'
        changes.append(Splice(note.start, note.start + note.text.index("]:") + 2, opener))
    return splice(markdown, changes)
