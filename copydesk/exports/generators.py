"""What differs between site generators: how to know one, where it keeps things, and which text it would run."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from copydesk.exports.metadata import TOML, YAML

# Keeps text from being run as a template. It takes the text, the site's settings, and the list of warnings.
Escape = Callable[[str, str, list[str]], str]

WORD_JOINER = "\u2060"
# Hugo runs shortcodes in code blocks too. Its only escape, {{</* this */>}}, needs both ends.
HUGO_SHORTCODE = re.compile(r"\{\{(?:(?P<call><.*?>|%.*?%)\}\}|(?=[<%]))", re.S)
ZOLA_SHORTCODE = re.compile(r"\{\{(\s*\w+\(.*?\)\s*)\}\}|\{%(\s*(?:\w+\(.*?\)|end)\s*)%\}", re.S)
OPENER = re.compile(r"\{(?=[{%#])")
CODE_OR_OPENER = re.compile(r"(?P<fenced>(`{3,}|~{3,}).+?\2)|(`+)(?P<code>.+?)\3|\{(?=[{%#])", re.S)


def _without_hugo_shortcodes(text: str, settings: str, warnings: list[str]) -> str:
    def as_text(shortcode: re.Match[str]) -> str:
        call = shortcode["call"]
        if call:
            return "{{" + f"{call[0]}/*{call[1:-1]}*/{call[-1]}" + "}}"
        warnings.append("Hugo cannot show an unclosed {{< or {{%, so an invisible U+2060 is put between the braces.")
        return "{" + WORD_JOINER + "{"

    return HUGO_SHORTCODE.sub(as_text, text)


def _without_liquid(text: str, settings: str, warnings: list[str]) -> str:
    """Jekyll runs Liquid before Markdown, so Liquid can print its own openers, in code too."""
    return re.sub(r"\{+[{%]", lambda opener: '{{ "' + opener[0] + '" }}', text)


def _without_nunjucks(text: str, settings: str, warnings: list[str]) -> str:
    """Hexo shields fenced code itself. Inline, an opener with no end would swallow the rest of the post."""

    def as_text(found: re.Match[str]) -> str:
        if found["code"] and OPENER.search(found["code"]):
            return "<code>" + re.sub(r"[!-/:-@\[-`{-~]", lambda sign: f"&#{ord(sign[0])};", found["code"]) + "</code>"
        return found[0] if found["fenced"] or found["code"] else "&#123;"

    return CODE_OR_OPENER.sub(as_text, text)


def _without_tera(text: str, settings: str, warnings: list[str]) -> str:
    """Zola runs shortcodes up to 0.22, and the whole post as a template from 0.23 on. No escape suits both."""
    if "skip_content_templating" in settings:
        return text
    if "highlight_code" in settings:  # a setting that 0.22 removed
        return ZOLA_SHORTCODE.sub(lambda call: f"{call[0][:2]}/*{call[0][2:-2]}*/{call[0][-2:]}", text)
    escaped = OPENER.sub("{" + WORD_JOINER, text)
    if escaped != text:
        warnings.append(
            "Template syntax is kept as text, with an invisible U+2060 after its opening brace. "
            "From Zola 0.23 on, the setting skip_content_templating makes that needless."
        )
    return escaped


def _unchanged(text: str, settings: str, warnings: list[str]) -> str:
    return text


@dataclass(frozen=True)
class Generator:
    """The paths are relative to the site's root. A site's own posts overrule the defaults."""

    name: str
    settings: tuple[str, ...]  # patterns for the names of its settings file
    content: str  # a pattern for the folders that hold posts, at any depth
    static: str  # the folder that is served at the site's root
    default_folder: str
    sign: str = ""  # a pattern that the settings or package.json must have, where another generator shares the name
    base: str = ""  # a pattern for the setting that has the path of the site's root
    completes_pictures: bool = False  # it adds that path to a picture's address itself
    has_bundles: bool = False  # it serves the files that lie beside a post's index.md
    has_footnotes: bool = True
    default_marker: str = YAML
    default_name: str = "{slug}.md"
    default_date_field: str = "date"
    tags_field: str = "tags"
    draft: tuple[str, bool] = ("draft", True)
    escape: Escape = _unchanged


DATED = "{date}-{slug}.md"

HUGO = Generator(
    name="Hugo",
    settings=("hugo.*", "config.toml", "config.y*ml", "config.json", "config/_default/*"),
    content="content",
    static="static",
    default_folder="content/posts",
    base="baseURL",
    has_bundles=True,
    escape=_without_hugo_shortcodes,
)
JEKYLL = Generator(
    name="Jekyll",
    settings=("_config.y*ml", "_config.toml"),
    content="**/_posts",
    static=".",
    default_folder="_posts",
    base="baseurl",
    default_name=DATED,
    draft=("published", False),
    escape=_without_liquid,
)
ASTRO = Generator(
    name="Astro",
    settings=("astro.config.*",),
    content="src",
    static="public",
    default_folder="src/content/blog",
    base="base",
    default_date_field="pubDate",
)
HEXO = Generator(
    name="Hexo",
    settings=("_config.yml",),
    sign=r'"hexo":|^source_dir:',
    content="source/_posts",
    static="source",
    default_folder="source/_posts",
    base="url",
    completes_pictures=True,
    has_footnotes=False,
    draft=("published", False),
    escape=_without_nunjucks,
)
ZOLA = Generator(
    name="Zola",
    settings=("zola.toml", "config.toml"),
    sign=r"^base_url\s*=",
    content="content",
    static="static",
    default_folder="content/blog",
    base="base_url",
    has_bundles=True,
    default_marker=TOML,
    tags_field="taxonomies.tags",
    escape=_without_tera,
)
DOCUSAURUS = Generator(
    name="Docusaurus",
    settings=("docusaurus.config.*",),
    content="blog",
    static="static",
    default_folder="blog",
    has_bundles=True,
    default_name=DATED,
)
GENERATORS = (DOCUSAURUS, ASTRO, HEXO, JEKYLL, ZOLA, HUGO)  # in the order in which they are tried
