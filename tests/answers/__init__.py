"""What the stand-in says. It knows a role by the tag around its task, or a small one by its brief."""

import json
import re

from copydesk.configs.prompting import PROMPTS, load_prompt
from tests.answers import benchmarks, fact_checker, host, own_posts, small, team, tools, writer
from tests.answers.text import filler

__all__ = ["TASK", "answer", "filler", "role_of"]

SMALL_NAMES = {"researcher": "note_taker", "fact_checker": "judge", "editor": "mender"}
TASK = re.compile(r'<task for="(\w+)">')


def task_of(body):
    return next(message["content"] for message in body["messages"] if message["role"] == "user")


def role_of(body):
    if tag := TASK.search(task_of(body)):
        return tag[1].replace("summarizer", "writer")
    if 1 in (body.get("max_tokens"), body.get("max_completion_tokens")) and "<dossier>" in str(body["messages"][0]):
        return "warm_up"
    for role, opening in benchmarks.BRIEFS.items():
        if task_of(body).startswith(opening):
            return role
    for path in PROMPTS.glob("small/*.md"):
        if load_prompt(f"small/{path.stem}")[0] == body["messages"][0]["content"]:
            return SMALL_NAMES.get(path.stem, path.stem).replace("summarizer", "writer")
    return "writer" if "Length: " in task_of(body) else "dialog"


def answer(body):
    role, task = role_of(body), task_of(body)
    if role == "dialog":
        return team.dialog(body)
    if role in benchmarks.BRIEFS:
        return getattr(benchmarks, role)(body, task)
    if role == "host":
        return host.answer(body)
    if call := tools.next_call(role, body):
        return call
    homes = [fact_checker, writer, own_posts, team] if TASK.search(task) else [fact_checker, small, team]
    respond = next(getattr(home, role) for home in homes if hasattr(home, role))
    first = body["messages"][0]["content"]
    dossier = first[first.find("<dossier>") : first.find("</dossier>") + 10] if "</dossier>" in first else ""
    result = respond(f"{dossier if first != task else ''}{tools.passages_found(body)}\n{task}".lstrip())
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
