"""Reads a blog's folder: which generator builds it, and how its newest posts are named and filed."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from copydesk.domain.errors import BadInput
from copydesk.domain.text import Lang, language_of
from copydesk.exports.article import Meta
from copydesk.exports.assets import AssetFolder
from copydesk.exports.generators import GENERATORS, Generator
from copydesk.exports.metadata import date_in, fields_of, tags_in

SUFFIXES = (".md", ".markdown", ".mdx")
NEWEST = 10  # posts, which show how the next should look
FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?:.*?\n)?\1", re.S)
DATE_PREFIX = re.compile(r"\d{4}-\d\d?-\d\d?[-_]")
LANGUAGE_SUFFIX = re.compile(r"\.(?:en|zh)(?:-\w+)?$")
DATE_FOLDERS = re.compile(r"/(?:19|20)\d\d(?:(?P<between>[/-])\d\d(?P<day>[/-]\d\d)?)?$")
PICTURE_FOLDERS = ("images", "img", "assets/images", "assets/img", "assets")


@dataclass
class BlogPost:
    path: Path
    marker: str  # of its front matter
    fields: Meta
    date: datetime
    text: str

    @property
    def is_bundle(self) -> bool:
        return is_bundle(self.path)

    @property
    def folder(self) -> Path:
        """Where it is filed beside the other posts."""
        return self.path.parent.parent if self.is_bundle else self.path.parent


class Blog:
    def __init__(self, root: Path, generator: Generator, settings: str, lang: Lang) -> None:
        self.root = root
        self.generator = generator
        self.settings = settings  # the text of its settings files
        self.lang = lang  # of the post that is to go there

    @classmethod
    def at(cls, root: Path, lang: Lang) -> "Blog | None":
        for generator in GENERATORS:
            files = [file for pattern in generator.settings for file in sorted(root.glob(pattern)) if file.is_file()]
            settings = "\n".join(map(_text_of, files))
            if files and re.search(generator.sign, f"{settings}\n{_text_of(root / 'package.json')}", re.M):
                return cls(root, generator, settings, lang)
        return None

    @classmethod
    def open(cls, root: Path, lang: Lang) -> "Blog":
        blog = cls.at(root, lang)
        if blog is None:
            names = ", ".join(sorted(generator.name for generator in GENERATORS))
            raise BadInput(f"{root} is not the root of a blog. Name the folder with the settings of one of: {names}.")
        return blog

    def holds(self, file: Path | None) -> bool:
        """Whether a file lies among the site's content."""
        return bool(file) and any(folder.resolve() in file.parents for folder in self._content_folders if file)

    @cached_property
    def posts(self) -> list[BlogPost]:
        """Those that have a date, newest first."""
        posts = [post for path in self._files() if (post := _read_post(path, self.root))]
        return sorted(posts, key=lambda post: (post.date.timestamp(), post.path), reverse=True)

    @cached_property
    def newest(self) -> list[BlogPost]:
        """The newest posts of the section that has most of them, in the new post's language if there are any."""
        posts = self.posts_in_language or self.posts
        if not posts:
            return []
        [(section, _)] = Counter(_section_of(post) for post in posts[:NEWEST]).most_common(1)
        return [post for post in posts if _section_of(post) == section][:NEWEST]

    @cached_property
    def posts_in_language(self) -> list[BlogPost]:
        return [post for post in self.posts if language_of(post.text[:2000]) == self.lang]

    @cached_property
    def tags(self) -> list[str]:
        """The tags in use, the commonest first."""
        used = Counter(tag for post in self.posts for tag in tags_in(post.fields, post.path))
        return [tag for tag, _ in used.most_common()]

    @cached_property
    def draws_mermaid(self) -> bool:
        return "mermaid" in self.settings.lower() or any("```mermaid" in post.text for post in self.posts)

    def path_for(self, slug: str, date: datetime, suffix: str) -> Path:
        """Where a new post goes, named and filed as the newest one is."""
        if not self.newest:
            name = self.generator.default_name.format(slug=slug, date=f"{date:%Y-%m-%d}")
            return (self.root / self.generator.default_folder / name).with_suffix(suffix)
        model = self.newest[0]
        folder = Path(DATE_FOLDERS.sub(lambda found: _date_folders(found, date), model.folder.as_posix()))
        prefix = DATE_PREFIX.match(_name_of(model.path))
        name = f"{date:%Y-%m-%d}{prefix[0][-1]}{slug}" if prefix else slug
        language = LANGUAGE_SUFFIX.search(model.path.stem)
        ending = (language[0] if language else "") + (model.path.suffix if model.path.suffix != ".mdx" else ".md")
        path = folder / name / f"index{ending}" if model.is_bundle else folder / f"{name}{ending}"
        return path.with_suffix(suffix) if suffix == ".mdx" else path

    def asset_folder_for(self, post: Path) -> AssetFolder:
        """Beside the post if it has a folder of its own, and otherwise in one among the site's pictures."""
        static = self.root / self.generator.static
        if self.generator.has_bundles and is_bundle(post):
            return AssetFolder(post.parent, "./", static)
        pictures = next((name for name in PICTURE_FOLDERS if (static / name).is_dir()), PICTURE_FOLDERS[0])
        language = LANGUAGE_SUFFIX.search(post.stem)
        inside = f"{pictures}/{slug_of(post)}{language[0].replace('.', '-') if language else ''}"
        for_pictures = "" if self.generator.completes_pictures else self._base
        return AssetFolder(static / inside, f"/{inside}/", static, self._base, for_pictures)

    @property
    def _base(self) -> str:
        """The path under which the site is published, such as /blog."""
        setting = (
            rf"""(?im)^(?![ \t]*(?:#|//)).*?(?<![\w.-])["']?{self.generator.base}["']?\s*[:=][ \t]*["']?([^\s"',#]*)"""
        )
        found = re.search(setting, self.settings) if self.generator.base else None
        path = urlsplit(found[1]).path.strip("/") if found and "/" in found[1] else ""
        return f"/{path}" if path else ""

    @cached_property
    def _content_folders(self) -> list[Path]:
        anywhere = self.generator.content.removeprefix("**/")
        if anywhere == self.generator.content:
            return [self.root / anywhere]
        return [folder for folder in _folders_under(self.root) if folder.name == anywhere]

    def _files(self) -> Iterator[Path]:
        for content in self._content_folders:
            for folder in _folders_under(content):
                names = sorted(path for path in folder.iterdir() if not path.name.startswith(("_", ".")))
                yield from (path for path in names if path.suffix in SUFFIXES)


def is_bundle(post: Path) -> bool:
    """Whether the post has a folder of its own, which gives it its name."""
    return LANGUAGE_SUFFIX.sub("", post.stem) == "index"


def slug_of(post: Path) -> str:
    """A post's name, without its date or language."""
    name = _name_of(post)
    prefix = DATE_PREFIX.match(name)
    return name[prefix.end() :] if prefix else name


def _name_of(post: Path) -> str:
    return post.resolve().parent.name if is_bundle(post) else LANGUAGE_SUFFIX.sub("", post.stem)


def _section_of(post: BlogPost) -> str:
    return DATE_FOLDERS.sub("", post.folder.as_posix())


def _date_folders(found: re.Match[str], date: datetime) -> str:
    month = f"{found['between']}{date:%m}" if found["between"] else ""
    day = f"{found['day'][0]}{date:%d}" if found["day"] else ""
    return f"/{date:%Y}{month}{day}"


def _folders_under(top: Path) -> Iterator[Path]:
    for folder, inner, _ in os.walk(top):
        inner[:] = sorted(name for name in inner if name not in ("node_modules", "vendor", "_site") and name[0] != ".")
        yield Path(folder)


def _read_post(path: Path, root: Path) -> BlogPost | None:
    text = _text_of(path)
    found = FRONT_MATTER.match(text)
    fields = (fields_of(found[0]) if found else None) or {}
    date = date_in(fields, path.relative_to(root))
    if not date:
        return None
    return BlogPost(path, found[1] if found else "", fields, date, text[found.end() :] if found else text)


def _text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
