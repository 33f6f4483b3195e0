"""The stand-in's use of tools: one call of each kind that its role would make, and then its answer."""

import json
import re

from tests.answers.text import tagged

COMMAND = "echo 'The sum of the first ten numbers is' $(seq 10 | paste -sd+ | xargs -I% sh -c 'echo $((%))')."


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": name, "type": "function", "function": function}]}


def results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def next_call(role, body):
    offered = {tool.get("function", tool)["name"] for tool in body.get("tools", [])}
    if body.get("tool_choice") in ("none", {"type": "none"}):
        return None
    task = next(message["content"] for message in body["messages"] if message["role"] == "user")
    if role == "browser" and "open_page" in offered:
        return _next_page(body, task)
    if role != "researcher" or results(body):
        return None
    if "run" in offered:
        return call("run", command=COMMAND, purpose="adding up ten numbers")
    return call("search", query=tagged("topic", task)[-1]) if "search" in offered else None


def _next_page(body, task):
    """Opens the first link that it has not tried, until it has an answer."""
    from tests.answers.team import browser

    if browser(f"{body['messages'][0]['content']}{passages_found(body)}\n{task}")["facts"]:
        return None
    tried = json.dumps([message.get("tool_calls") for message in body["messages"]])
    links = re.findall(r"(?m)^- .* \((http\S+)\)$", "\n".join([*reversed(results(body)), task]))
    return next((call("open_page", url=url) for url in links if url + '\\"' not in tried), None)


def passages_found(body):
    """What the tools gave, as more of the dossier."""
    found = [re.sub(r"(?s)\n\nLinks:.*|\n\([^\n]*\)$", "", result) for result in results(body)]
    found = [result[result.find("[r") :] for result in found if "[r" in result]
    return "\n<dossier>\n" + "\n\n".join(found) + "\n</dossier>\n" if found else ""
