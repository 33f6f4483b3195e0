"""The Experimenter runs one small program, and reports what the tool gave back."""

import json

PROGRAM = """# total.py
numbers = range(1000)
total = 0
for number in numbers:
    total += number
print("loop:", total)
print("sum:", sum(numbers))"""


def call_to_run(program=PROGRAM, commands=("python total.py",)):
    arguments = {"file": "total.py", "program": program, "commands": list(commands)}
    function = {"name": "run_program", "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": "run", "type": "function", "function": function}]}


def tool_results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def experimenter(body):
    """A tool call, as a dict, or else the text of its answer."""
    results = tool_results(body)
    if not results:
        runtime = body["messages"][1]["content"].partition("\n- `")[2].partition("`")[0]
        return call_to_run(commands=[f"{runtime} total.py"])
    printed = " ".join(results[-1].split("\n")[1:-1])
    conclusion = {"measured": "loop:" in printed, "supports_thesis": True, "finding": f"It printed {printed}."}
    return json.dumps(conclusion | {"caveats": ["It ran once, on one machine."]})
