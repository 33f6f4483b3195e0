"""Each Python name and setting that a release's docs have shown, used as a reader would use it.

A failure here means that someone's program breaks. The programs in examples/ are run by test_examples.py.
"""

import asyncio
import shutil
from pathlib import Path

import pytest

import copydesk
from copydesk import BadInput, Critic, Desk, Stage, arun_blog_team, decide_next_agent, run_blog_team
from copydesk.configs.settings import load_settings
from copydesk.domain.events import Author, Event
from copydesk.domain.evidence import Fact
from copydesk.pipelines.stages.research import Research
from copydesk.pipelines.stages.write import Write
from tests import SOURCES, TOPIC

NAMES = """
BadInput BrowserAgent CopydeskError Critic Desk DialogAgent Editor FactChecker Outliner Planner Researcher Role Router
SourceFinder Stage State Stopped Stylist Summarizer Translator UserAgent Writer arun_blog_team decide_next_agent
fanoutpipeline run_blog_team sequentialpipeline whilelooppipeline
"""
ROLES = """
source_finder researcher outliner arranger updater experimenter writer fact_checker editor critic router planner
browser summarizer stylist translator
"""
CONFIG = """
model = "deepseek:deepseek-flash"
run_code = true
browse_steps = 4
browse_pages = 6
reading_limit = 400_000

[roles.writer]
model = "anthropic:claude-sonnet-5-5"
reasoning_effort = "high"
temperature = 0.7
prompt = "my-writer.md"

[roles.fact_checker]
model = "qwen3-8b"
base_url = "http://127.0.0.1:8000/v1"
api_key_env = "GPU_BOX_KEY"
context = 32_000
profile = "small"
extra_body = { chat_template_kwargs = { enable_thinking = false } }

[prices]
"qwen3-8b" = { input = 0.1, output = 0.3, cached_input = 0.01, cache_write = 0.1 }

[runtimes]
awk = "awk -f {file}"
ruby = "docker://ruby:3 ruby"

[source_urls]
"pep-0703.rst" = "https://peps.python.org/pep-0703/"

[stock_phrases]
"at the end of the day," = ""

[glossary]
"write-ahead log" = "预写日志"
"""


def write(**options):
    return run_blog_team(TOPIC, sources=[SOURCES], length=150, **options)


@pytest.mark.parametrize("name", NAMES.split())
def test_a_public_name_can_be_imported(name):
    assert getattr(copydesk, name).__name__ == name and name in copydesk.__all__


def test_the_config_file_takes_each_setting():
    Path("my-writer.md").write_text("Write plainly.")
    Path("copydesk.toml").write_text(CONFIG, encoding="utf-8")
    settings = load_settings()
    assert settings.run_code and settings.roles["fact_checker"].context == 32_000
    assert (settings.prices["qwen3-8b"].cache_write, settings.glossary["write-ahead log"]) == (0.1, "预写日志")


@pytest.mark.parametrize("role", ROLES.split())
def test_the_config_file_takes_each_role(role):
    Path("copydesk.toml").write_text(f"[roles.{role}]\ntemperature = 0.1\n")
    assert load_settings().roles


def test_options_are_the_flags_names_and_nothing_is_printed(model, capsys):
    Path("notes.md").write_text("My log replayed 4,000 records in 2 seconds.\n")
    Path("other.toml").write_text("[prices]\nstand-in = { input = 1, output = 1 }\n")
    brief = {"notes": "notes.md", "voice": [SOURCES / "why-it-exists.md"], "lang": "en"}
    endpoint = {"model": "stand-in", "base_url": model.url, "config": "other.toml"}
    limits = {"max_revisions": 0, "budget": 5, "max_tokens": 1_000_000, "concurrency": 2}
    switches = {"auto": True, "fresh": True, "run_code": False, "search": None, "allow_hosts": ["127.0.0.1"]}
    state = write(runs_dir="posts", **brief, **endpoint, **limits, **switches)

    assert (state.status, state.errors, state.revision_count, state.topic) == ("done", [], 0, TOPIC)
    assert Path(state.run_dir).parent.name == "posts" and state.markdown == Path(state.run_dir, "final.md").read_text()
    assert state.sources and state.research and state.outline and state.draft and state.review and state.trace_id
    assert decide_next_agent(state) is None and capsys.readouterr() == ("", "")


def test_bad_input_raises_and_a_stop_can_be_resumed(model):
    with pytest.raises(BadInput):
        run_blog_team(TOPIC, sources=["nowhere/"])
    stopped = asyncio.run(arun_blog_team(TOPIC, sources=[SOURCES], length=150, max_tokens=1))
    assert stopped.status == "stopped"
    assert asyncio.run(Desk(max_tokens=1_000_000).resume(stopped.run_dir)).status == "done"


def test_an_author_answers_at_the_gates_and_emit_hears_the_events(model):
    class Approver(Author):
        prompts = []

        async def ask(self, prompt):
            self.prompts.append(prompt)
            return "ok"

        def edit(self, path):
            raise AssertionError("Nobody typed /edit.")

    events = []
    assert write(author=Approver(), emit=events.append).status == "done" and len(Approver.prompts) == 3
    assert all(isinstance(event, Event) for event in events)
    assert any(event.kind == "finished" and "Writer" in event.text and event.seconds >= 0 for event in events)


def test_the_desk_reruns_revises_and_translates(model):
    run, desk = write().run_dir, Desk()
    assert asyncio.run(desk.rerun(run, "critic", feedback="Be strict.")).status == "done"
    assert "Be strict." in model.asked("critic")[-1].prompt
    assert asyncio.run(desk.revise("latest", "Be blunt.", section=1, unpin=True)).status == "done"
    assert "Be blunt." in model.asked("writer")[-1].prompt
    translation = asyncio.run(desk.translate(run, lang="zh"))
    assert translation.lang == "zh" and translation.run_dir != run


def test_the_desk_checks_adopts_and_refreshes(model):
    shutil.copytree(SOURCES, "notes")
    sentence = "Replay stops at the first record whose checksum does not match."
    Path("post.md").write_text(f"# Logs\n\n{sentence}\n")

    state, report = asyncio.run(Desk().check("post.md", sources=["notes/"]))
    assert {"sources", "skipped", "sentences", "blocks", "dead_links"} <= set(report) and len(state.sources) == 3
    assert [(entry["text"], entry["verdict"], entry["line"]) for entry in report["sentences"]] == [
        (sentence, "supported", 3)
    ]
    adopted = asyncio.run(Desk().adopt("post.md", sources=["notes/"], links=True))
    assert sentence in adopted.markdown
    assert asyncio.run(Desk().refresh("latest")).markdown == adopted.markdown


def test_the_desk_writes_a_batch(model):
    finished = []
    states = asyncio.run(Desk().batch(["Logs", "Trees"], done=finished.append, length=100))
    assert [(state.topic, state.status) for state in states] == [("Logs", "done"), ("Trees", "done")]
    assert len(finished) == 2


def test_stages_and_a_role_can_be_subclassed(model):
    class Legal(Stage):
        name, after = "legal", "outliner"

        async def work(self):
            return ["name no vendor"]

    class OnlyAries(Research):
        async def passages(self, each):
            shares = await super().passages(each)
            return {angle: [p for p in share if "ARIES" in p.quote] for angle, share in shares.items()}

    class OneFact(Write):
        def facts(self, outline, number, requests):
            return [Fact(id="F1", text="Penguins keep a log of every fish.")]

    class MyCritic(Critic):
        hired = []

        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            self.hired.append(self)

    write(stages=[Legal, OnlyAries, OneFact], team={"critic": MyCritic}, max_revisions=0)
    researcher, writer = model.asked("researcher")[0].prompt, model.asked("writer")[0].prompt
    assert "ARIES" in researcher and "checksum" not in researcher
    assert "name no vendor" in writer and "Penguins keep a log" in writer and MyCritic.hired
