"""The stand-in as the Host: a question mark makes a question, `Actually` a fact, and anything else a request."""

import json
import re

from tests.answers.team import router
from tests.answers.text import tagged

FROM_COPYDESK = "(From copydesk, not the author"


def acting(*actions, say="Done."):
    return f"<actions>{json.dumps(actions, ensure_ascii=False)}</actions>\n{say}"


def line_of(body):
    """The author's last line. Messages of one role are joined, so it may follow the task or a remark."""
    for message in reversed(body["messages"]):
        said = (
            (message["content"] or "").rpartition("the conversation begins here.)")[2]
            if message["role"] == "user"
            else ""
        )
        said = "\n\n".join(part for part in said.split("\n\n") if not part.startswith(FROM_COPYDESK))
        said = said.strip()
        if said:
            return said
    return ""


def answer(body):
    task = next(message["content"] for message in body["messages"] if message["role"] == "user")
    if '{"off_record"' in task:
        return '{"off_record": []}'
    if "Which of the sentences do they say are true" in task:
        return '{"points": []}'
    line = line_of(body)
    if "has just come to this gate" in body["messages"][-1]["content"]:
        return "<nothing/>"
    if line.endswith(("?", "？")):
        return "I think it is fine as it stands, and I have changed nothing."
    if line.startswith("Actually"):
        return acting({"do": "record", "words": line}, say="I have that now.")
    return acting({"do": "change", "words": line, **destination(task, line)}, say="I will see to it.")


def destination(task, line):
    if "at the research gate" in task:
        return {"role": "researcher"}
    if "at the outline gate" in task:
        return {"role": "outliner"}
    draft = re.sub(r"(\{section \d+),[^}]*", r"\1", tagged("draft", task)[-1])
    route = router(f"<draft>{draft}</draft>\n<requests>{line}</requests>")
    return {"role": route["roles"][0], "places": route["places"]}
