"""Markdown for Hugo, in a file that the author names."""

from pathlib import Path

from copydesk.exports.article import Article, Meta
from copydesk.exports.assets import AssetFolder, Assets
from copydesk.exports.blog import Blog, is_bundle
from copydesk.exports.body import Body
from copydesk.exports.diagrams import is_diagram
from copydesk.exports.generators import HUGO
from copydesk.exports.markdown import published
from copydesk.exports.metadata import front_matter, warn_if_undated, words_in
from copydesk.markdown import walk


def render(article: Article, meta: Meta, warnings: list[str], assets: Assets) -> str:
    body = Body(article, meta)
    if any(body.is_authors(block.end - 1) for block in walk(body.blocks) if is_diagram(block)):
        warnings.append("Your Mermaid block is kept as typed. Hugo draws it only if your theme has a hook for it.")
    output = assets.output or Path("post.md")
    folder = _folder_in_site(output, article) or _own_folder(output)
    changes = body.below_the_title() + assets.into(folder, body) + assets.diagrams_into(folder, body, authors_too=False)
    head = assets.covers_into(folder, front_matter(_fields(article, meta), article.post.front_matter))
    warn_if_undated(article, warnings)
    if assets.output and assets.files and not folder.static and not is_bundle(output):
        warnings.append(f"Hugo finds the post's files once you move {output} to {folder.path / 'index.md'}.")
    text = published(body, changes, warnings, lambda text: HUGO.escape(text, "", warnings))
    return head + text


def _folder_in_site(output: Path, article: Article) -> AssetFolder | None:
    """Where the site around `output` keeps this post's files, if it lies in one."""
    for parents in (output.parents, output.resolve().parents):
        for content in (parent for parent in parents if parent.name == "content"):
            blog = Blog.at(content.parent, article.lang) or Blog(content.parent, HUGO, "", article.lang)
            return blog.asset_folder_for(output)
    return None


def _own_folder(output: Path) -> AssetFolder:
    """The folder that makes the post a page bundle, wherever the author moves it."""
    if is_bundle(output):
        return AssetFolder(output.parent, "./")
    return AssetFolder(output.with_name(output.stem if output.suffix else f"{output.name}-files"), "./")


def _fields(article: Article, meta: Meta) -> Meta:
    fields = meta | {name: None for name in ("description", "tags") if not meta[name]}
    is_unpublished = meta.get("published") is False and bool(article.file and "_posts" in article.file.parts)
    fields["draft"] = True if article.failures else meta.get("draft", is_unpublished)
    if article.lang == "zh":
        fields.setdefault("isCJKLanguage", True)
    if isinstance(fields.get("published"), bool):  # a date to Hugo
        del fields["published"]
    if isinstance(fields.get("categories"), str):
        fields["categories"] = words_in(meta["categories"], article.file)
    return fields
