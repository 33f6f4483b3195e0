"""Makes a source and an asset of each picture that the author names. No other picture is ever sent to a model."""

from pathlib import Path

from copydesk.agents.picture_reader import Description, PictureReader
from copydesk.agents.source_finder import SourceFinder
from copydesk.citations.references import escape
from copydesk.domain.assets import Asset
from copydesk.domain.concurrency import together
from copydesk.domain.events import Event, ask_author
from copydesk.domain.evidence import Skipped, Source
from copydesk.domain.text import one_line, printable
from copydesk.llm.providers.errors import PictureRejected
from copydesk.pipelines.run import Run
from copydesk.sources.formats.document import Unreadable
from copydesk.sources.pictures import Picture, caption_in, is_picture_file, open_picture
from copydesk.sources.reader import Found
from copydesk.sources.secrets import mask_secrets

# Every receipt shows its source's title, so the title says whose words these are.
BY_A_MODEL = {"en": "A model's description of the picture {}", "zh": "模型对图片 {} 的描述"}
BY_THE_AUTHOR = {"en": "The author's caption for the picture {}", "zh": "作者为图片 {} 写的说明"}


async def find_with_pictures(run: Run, finder: SourceFinder, given: list[str], queries: list[str]) -> Found:
    """All that `finder` finds, and then the pictures among the locations that the author gave."""
    named = list(filter(is_picture_file, given))
    sources, skipped = await finder.find(run.reader, [location for location in given if location not in named], queries)
    texts = [run.state.notes, run.state.original, *(source.text for source in [*run.state.documents, *sources])]
    pictures = []
    for location in named:
        try:
            pictures.append(open_picture(location))
        except Unreadable as error:
            skipped.append(Skipped(location=location, reason=str(error)))

    for picture, seen in zip(pictures, await together(_look_at(run, each) for each in pictures), strict=True):
        if isinstance(seen, Description):
            sources.append(_add_picture(run, picture, seen, BY_A_MODEL[run.state.lang]))
        elif caption := await _caption_for(run, picture, texts):
            described = Description(alt=caption, shows=caption)
            sources.append(_add_picture(run, picture, described, BY_THE_AUTHOR[run.state.lang]))
        else:
            fix = f"Use a --model that sees, or put ![what it shows]({Path(picture.location).name}) in your --notes."
            skipped.append(
                Skipped(location=picture.location, reason=f"it was not seen, and has no caption. {seen} {fix}")
            )
    return sources, skipped


async def _look_at(run: Run, picture: Picture) -> Description | str:
    """What a model sees in the picture, or else why it saw nothing."""
    try:
        return await (await run.hire(PictureReader)).describe(picture)
    except PictureRejected as rejection:
        return str(rejection)


async def _caption_for(run: Run, picture: Picture, texts: list[str]) -> str:
    name = Path(picture.location).name
    question = f"The model cannot see {name}. What does it show? Type a caption, or press Enter to leave it out."
    caption = caption_in(texts, picture.location) or await ask_author(run.author, question)
    if caption:
        run.emit(Event("warning", f"No model saw {name}, so your caption is used. Check it for anything private."))
    return caption or ""


def _add_picture(run: Run, picture: Picture, description: Description, title: str) -> Source:
    """Adds its asset to the run. The source's text begins with the Markdown that shows it."""
    alt, shows = (mask_secrets(printable(text)) for text in (description.alt, description.shows))
    text = f"![{escape(one_line(alt))}]({picture.asset_path})\n\n{shows.strip()}\n"
    source = Source.of(text, title.format(Path(picture.location).name), picture.location, headings=[], kind="picture")
    private = [mask_secrets(one_line(thing)) for thing in description.private]
    receipt = source.receipt(0, len(text))
    asset = Asset(path=picture.asset_path, text=picture.base64, is_picture=True, receipt=receipt, private=private)
    run.state.add_asset(asset)
    if asset.warning:
        run.emit(Event("warning", asset.warning))
    return source
