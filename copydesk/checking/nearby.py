"""Which local files a draft may pull in.

A draft can come from a stranger's pull request, and what it cites is sent to a model and quoted in the log. So it
reaches only documents in its own repository, or else its own folder, and nothing that is hidden or holds keys.
"""

import os
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from copydesk.checking.citing import Address
from copydesk.domain.evidence import Skipped
from copydesk.sources import unwanted
from copydesk.sources.checkout import top_of
from copydesk.sources.files import read_path
from copydesk.sources.formats import READERS
from copydesk.sources.page import Page

BUILT_PAGES = (".html", ".htm")  # a site generator makes these, so one that is not there yet is not dead


def file_meant(address: Address, draft: Path) -> Path | None:
    """The file that a relative address names. None for a route on a site, a picture, or the draft itself."""
    name = unquote(address.target.partition("?")[0]).replace("\\", "/")
    is_site_page = address.is_site_page or name.startswith("@/")  # as Zola writes them
    page = _site_page(name.removeprefix("@"), draft) if is_site_page else None
    if page:
        return None if page == draft else page
    if name.startswith(("/", "~")) or any(character in name for character in ":{\0"):
        return None
    suffix = PurePosixPath(name).suffix.lower()
    if not suffix or suffix not in READERS:
        return None
    file = Path(os.path.realpath(draft.parent / name))
    return None if file == draft else file


def _site_page(name: str, draft: Path) -> Path | None:
    """As Hugo looks: from the draft's folder up to `content`, and then anywhere in that for a bare name."""
    content = next((folder for folder in draft.parents if folder.name == "content"), None)
    if not content or "\0" in name:
        return None
    stem = name.strip("/").removesuffix(".md")
    spellings = [f"{stem}.md", f"{stem}/index.md", f"{stem}/_index.md"]
    folders = [folder for folder in draft.parents if folder.is_relative_to(content)]
    if name.startswith("/"):
        folders.reverse()
    paths = [folder / spelling for folder in folders for spelling in spellings]
    if "/" not in name:
        paths += [folder / spelling for folder in sorted(content.glob("**/")) for spelling in spellings]
    found = next(filter(os.path.isfile, paths), None)
    return Path(os.path.realpath(found)) if found else None


def read_nearby(address: Address, file: Path, draft: Path) -> Page | None:
    """The file as a page that was read, refused or dead. None if the address was no citation after all."""
    root = top_of(draft.parent) or draft.parent
    if not file.is_relative_to(root):
        return _refused(address, "it is outside the draft's repository or folder")
    if not os.path.isfile(file):  # noqa: PTH113  (Path's raises on a name that is too long)
        if not address.is_link or file.suffix.lower() in BUILT_PAGES:
            return None
        return Page(url=address.target, skipped=[Skipped(location=address.target, reason="no such file")], dead=True)

    own_folder = draft.parent if file.is_relative_to(draft.parent) else root
    inside = file.relative_to(own_folder)
    if any(part.startswith(".") for part in inside.parts):
        return _refused(address, "it is hidden")
    if unwanted.by_name(PurePosixPath(file.name)) == unwanted.KEYS:
        return _refused(address, f"it {unwanted.KEYS}")
    sources, skipped = read_path(file)
    if sources and unwanted.holds_key(sources[0].text):
        return _refused(address, f"it {unwanted.KEYS}")
    return Page(url=address.target, source=sources[0] if sources else None, skipped=skipped)


def _refused(address: Address, why: str) -> Page:
    reason = f"a draft may not pull this in, as {why}; to use it, give it with -s"
    return Page(url=address.target, skipped=[Skipped(location=address.target, reason=reason)])
