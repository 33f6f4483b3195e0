import pytest

from copydesk.configs.settings import load_settings
from copydesk.llm.call import Image
from copydesk.llm.providers.anthropic_messages import AnthropicMessages
from copydesk.llm.providers.openai_chat import OpenAIChat
from copydesk.llm.providers.openai_responses import OpenAIResponses
from copydesk.llm.providers.quirks import Quirks
from tests.llm.asking import call

URL = "data:image/png;base64,AAAA"


@pytest.mark.parametrize(
    ("api", "image", "text"),
    [
        (OpenAIChat, {"type": "image_url", "image_url": {"url": URL}}, "text"),
        (OpenAIResponses, {"type": "input_image", "image_url": URL, "detail": "auto"}, "input_text"),
        (
            AnthropicMessages,
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
            "text",
        ),
    ],
)
def test_each_api_gets_an_image_in_its_own_form_before_the_question(model, api, image, text):
    asked = call(images=[Image("image/png", "AAAA")])
    body = api(asked, Quirks(load_settings().endpoint("writer")), None).body()
    turn = (body.get("messages") or body["input"])[-1]
    assert turn == {"role": "user", "content": [image, {"type": text, "text": "json please"}]}
    assert asked.prompt == call().prompt


def test_another_image_is_another_call(model):
    endpoint = load_settings().endpoint("writer")
    assert len({call(images=[Image("image/png", data)]).key_at(endpoint) for data in ("AAAA", "BBBB")}) == 2
