"""What the stand-in says. It knows a role by the tag around its task, or a small one by its brief."""

import json
import re

from copydesk.configs.prompting import PROMPTS, load_prompt
from tests.answers import fact_checker, team
from tests.answers.text import filler

__all__ = ["answer", "filler", "role_of"]

SMALL_NAMES = {"researcher": "note_taker", "fact_checker": "judge", "editor": "mender"}


def task_of(body):
    return next(message["content"] for message in body["messages"] if message["role"] == "user")


def role_of(body):
    if tag := re.match(r'<task for="(\w+)">', task_of(body)):
        return tag[1].replace("summarizer", "writer")
    for path in PROMPTS.glob("*.md"):
        if load_prompt(path.stem, True)[0] == body["messages"][0]["content"]:
            return SMALL_NAMES.get(path.stem, path.stem).replace("summarizer", "writer")
    return "writer" if "Length: " in task_of(body) else "dialog"


def answer(body):
    role = role_of(body)
    respond = getattr(fact_checker, role, None) or getattr(team, role)
    result = respond(body if role == "dialog" else task_of(body))
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
