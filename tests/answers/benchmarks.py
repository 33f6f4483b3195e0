"""The stand-in as the benchmarks' coding agent, and as their judge."""

import json
import re

from tests.answers.text import filler
from tests.answers.tools import call, results

BRIEFS = {
    "agent": "I need a technical blog post.",
    "post_judge": "You are the editor of a respected",
    "story_author": "You are an engineer who is having a blog post written",
    "story_judge": "You audit a first-person post",
}


def agent(body, task):
    """Looks at the sources, saves a post of the length asked, and says that it is done."""
    topic, length = re.search(r"(?s)Topic: (.*?)\n.*About (\d+)", task).groups()
    lang = "zh" if "简体中文" in task else "en"
    text = "\n\n".join(filler(lang, 10, f"{topic}{number}") for number in range(int(length) // 10))
    commands = ["ls -R sources/", "grep -rIh . sources/", f"cat > post.md <<'END'\n# {topic}\n\n{text}\nEND"]
    done = len(results(body))
    return call("run", command=commands[done]) if done < len(commands) else "The post is in post.md."


def post_judge(body, task):
    """Looks at its folder, and then prefers the post that came first."""
    if not results(body):
        return call("run", command="find A B -type f -print -exec cat {} ';'; ls sources")
    marks = {"A": {"score": 9}, "B": {"score": 4, "misleading": ["It came second."]}}
    return json.dumps(marks | {"publish": "A", "margin": "clearly", "reasons": "It came first."})


def story_author(body, task):
    """Tells the first fact on its sheet."""
    return "Actually " + re.search(r"(?m)^1\. (.*)", task)[1]


def story_judge(body, task):
    """Finds the facts that stand in the post word for word."""
    sheet, _, post = task.partition("<post>")
    facts = [
        int(number) for number, fact in re.findall(r"(?m)^(\d+)\. (.*)", sheet) if fact in post.partition("</post>")[0]
    ]
    return json.dumps({"facts": facts, "invented": [], "true_but_flagged": [], "leaked": [], "figure_is_wrong": False})
