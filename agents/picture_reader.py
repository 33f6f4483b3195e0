"""Says what a picture shows, so that the other roles, which read only text, can use it."""

from dataclasses import replace

from pydantic import BaseModel

from copydesk.agents.role import Role
from copydesk.domain.errors import Refused
from copydesk.llm.call import Image
from copydesk.llm.providers.errors import PictureRejected
from copydesk.sources.pictures import Picture

SIZE = 900  # tokens


class Description(BaseModel):
    is_visible: bool = True  # some servers drop a picture in silence
    alt: str = ""
    shows: str = ""
    private: list[str] = []


class PictureReader(Role):
    role = "picture_reader"

    async def describe(self, picture: Picture) -> Description:
        """Raises PictureRejected if the model cannot see it."""
        if self.endpoint.small or self.guest:
            raise PictureRejected("This model reads only text.")
        reader = self.afresh()
        reader.call = replace(self.call, images=[Image(f"image/{picture.format}", picture.base64)])
        try:
            description = await reader.ask_json(Description, _complete, SIZE)
        except Refused as refusal:
            raise PictureRejected(str(refusal)) from None
        if not description.is_visible:
            raise PictureRejected(f"{self.endpoint.model} says that it sees no picture.")
        return description


def _complete(description: Description) -> Description:
    if description.is_visible and not (description.alt.strip() and description.shows.strip()):
        raise ValueError("both alt and shows are needed")
    return description
