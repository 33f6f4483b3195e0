"""`copydesk mcp`, through the MCP SDK's own client, and the Agent Skill."""

import asyncio
import os
import re
import shlex
import sys
from pathlib import Path

import typer
import yaml
from mcp import Client, StdioServerParameters

from copydesk.cli.main import app
from copydesk.cli.mcp_server import LONGEST_RESULT, server_for
from tests import ROOT
from tests.cli.test_errata import POST, SUMS, reporting
from tests.site import serve_site


def checked(*calls, **flags):
    """The results of the calls, made at once, from a server in this process."""

    async def call_all():
        async with Client(server_for(flags, [], "0")) as client:
            return await asyncio.gather(*(client.call_tool("check", arguments) for arguments in calls))

    return asyncio.run(call_all())


def test_the_command_serves_check_with_progress_and_a_typed_result(model):
    Path("post.md").write_text(POST)
    reporting(model, SUMS)
    server = StdioServerParameters(command=sys.executable, args=[str(ROOT / "run.py"), "mcp"], env=dict(os.environ))
    progress = []

    async def note(*arguments):
        progress.append(arguments)

    async def use():
        async with Client(server) as client:
            tools = await client.list_tools()
            return tools.tools, await client.call_tool("check", {"path": "post.md"}, progress_callback=note)

    (tool,), result = asyncio.run(use())
    assert set(tool.input_schema["properties"]) == {"path", "text", "sources", "links"}
    assert "problems" in tool.output_schema["properties"] and progress
    (problem,) = result.structured_content["problems"]
    assert (problem["line"], problem["fix"], problem["proof"]) == (9, "24 jobs", "post")
    assert not result.structured_content["passed"] and Path("post.md").read_text() == POST


def test_a_text_is_held_against_sources_and_paid_for_once(model):
    Path("manual.md").write_text("A batch holds 12 jobs.")
    call = {"text": "A batch holds 12 jobs.", "sources": ["manual.md"]}
    first, second = [result.structured_content for result in checked(call, call)]
    assert first == second and (first["passed"], first["verdicts"]) == (True, {"supported": 1})
    assert sorted(request.role for request in model.requests) == ["fact_checker", "reviewer"]


def test_a_path_from_the_home_folder_has_its_links_beside_it(model, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("manual.md").write_text("A batch holds 12 jobs.")
    Path("post.md").write_text("A batch [holds 12 jobs](manual.md).")
    (result,) = checked({"path": "~/post.md"})
    assert (result.structured_content["problems"], result.structured_content["verdicts"]) == ([], {"supported": 1})


def test_bad_calls_are_told_why_and_cost_nothing(model):
    calls = [{}, {"text": " "}, {"path": "a.md", "text": "A"}, {"path": "a.md"}, {"text": "A", "sources": ["b.md"]}]
    for result in checked(*calls):
        assert result.is_error and re.search("Give either|There is no file", result.content[0].text)
    assert model.requests == []


def test_only_the_servers_own_flags_let_it_reach_a_private_host_or_run_code(model):
    with serve_site() as site:
        text = f"I like [this]({site.url}/).\n\n```python\nprint(2)\n```\n"
        given, linked = checked(
            {"text": text, "sources": [site.url]}, {"text": text, "allow_hosts": ["127.0.0.1"], "run_code": True}
        )
        assert given.is_error and linked.structured_content["warnings"] and not site.requests
        assert not any(request.body.get("tools") for request in model.requests)
        checked({"text": text}, allow_hosts=["127.0.0.1"])
        assert site.requests


def test_a_long_result_is_cut_to_what_a_client_takes(model):
    (result,) = checked({"text": "\n\n".join(f"I like [this](gone{number}.md)." for number in range(290))})
    found = result.structured_content
    assert found["left_out"] > 0 and len(found["problems"]) + found["left_out"] == 290
    assert len(result.content[0].text) < 2 * LONGEST_RESULT


def test_the_skill_names_only_commands_and_options_that_exist(cli):
    skill = cli("skill").out
    assert yaml.safe_load(skill.split("---")[1])["name"] == "copydesk"
    commands = typer.main.get_command(app).commands
    lines = [shlex.split(line, comments=True) for line in re.findall(r"(?m)^copydesk (.*)", skill)]
    for name, *words in lines:
        options = {option for parameter in commands[name].params for option in parameter.opts}
        assert {word for word in words if word.startswith("-")} <= options
    assert len(lines) > 5
