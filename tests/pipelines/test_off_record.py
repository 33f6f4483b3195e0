"""The ways round the post's own sentences by which a secret could reach an export."""

import json
import re
from pathlib import Path

import pytest

from copydesk.domain.off_record import OffRecord
from tests.answers.host import acting
from tests.pipelines.test_conversation import script
from tests.tools.test_assets import CSV, csv_chart, writer_calls

FORMS = ("markdown", "hugo", "devto", "wechat", "html")


@pytest.fixture
def withhold(cli, model):
    def run(name):
        line = f"Don't name {name}."
        script(model, {line: acting({"do": "withhold", "words": name})})
        return cli("revise", "latest", line, "--auto")

    return run


@pytest.mark.parametrize("text", ["dana-reyes", "/team/dana_reyes.md", "@DanaReyes", "askDanaReyes()"])
def test_a_name_is_found_as_tags_addresses_and_code_spell_it(text):
    assert "reyes" not in OffRecord(words=["Dana Reyes"]).hidden(text).lower()


def test_a_name_is_not_found_inside_another_word():
    assert not OffRecord(words=["Dana", "10-20"]).found_in("A bandana, Danaus, BANDANA and 1020.")


def test_a_chart_with_a_secret_label_is_cut_and_never_exported(cli, write, model, withhold):
    Path("speed.csv").write_text(CSV + "Acme,300\n")
    writer_calls(model, csv_chart)
    (image,) = re.findall(r"(?m)^!\[.*", write("-s", "speed.csv").final)
    run = withhold("Acme")
    assert image not in run.final and cli("export", "latest", "--to", "html", "-o", "clean.html").code == 0

    (run.dir / "final.md").write_text(run.final.replace("means\n\n", f"means\n\n{image}\n\n", 1))
    for form in FORMS:
        refused = cli("export", "latest", "--to", form, "-o", f"out/{form}.txt")
        assert refused.code == 2 and "“Acme”, which is off the record" in refused.err
    assert not list(Path().glob("out/**/*.*"))


@pytest.mark.parametrize("name, in_address", [("Acme", "acme"), ("蓝鲸", "%E8%93%9D%E9%B2%B8")])
def test_an_address_that_the_author_gave_is_not_put_back_on_export(cli, write, withhold, name, in_address):
    Path("copydesk.toml").write_text(f'[source_urls]\n"*.md" = "https://example.com/{in_address}/wal"')
    assert in_address in write().final
    final = withhold(name).final
    for form in reversed(FORMS):
        exported = cli("export", "latest", "--to", form, "-o", "-")
        assert exported.code == 0 and in_address not in exported.out
    assert in_address not in final


def test_a_description_or_tag_with_a_secret_is_not_translated(cli, write, withhold):
    file = write().dir / "state.json"
    listing = {"description": "How Acme keeps a log.", "tags": ["acme", "sqlite"]}
    file.write_text(json.dumps(json.loads(file.read_bytes()) | listing))
    withhold("Acme")
    state = cli("translate", "latest", "--lang", "zh").state
    assert state.lang == "zh" and state.description == "" and len(state.tags) == 1


def test_an_undo_takes_back_the_forgetting_of_a_secret(cli, write, withhold):
    write()
    run = withhold("Acme")
    (run.dir / "final.md").write_text(run.final.replace("means\n\n", "means\n\nI like logs. ", 1))
    run = cli("resume", typed=["/forget 1", "/undo", "exit"])
    assert "Withdrawn: Acme" in run.out and run.state.conversation.off_record.words == ["Acme"]


def test_an_order_still_reaches_a_paragraph_that_has_just_lost_a_secret(cli, model):
    Path("post.md").write_text("# Logs\n\n## Ours\n\nI think Acme is slow. I think logs matter.\n\nI think so.\n")
    cli("adopt", "post.md", "--no-links", "--auto")
    line = "Don't name Acme, and warm that paragraph up."
    change = {"do": "change", "role": "writer", "words": "warm that paragraph up", "places": ["1.1"]}
    script(model, {line: acting({"do": "withhold", "words": "Acme"}, change)})
    keep, patch = model.hook, '<patch block="1.1">I think logs are lovely.</patch>'
    model.hook = lambda request: request.reply(patch) if request.role == "writer" else keep(request)
    assert cli("revise", "latest", line, "--auto").final.endswith("I think logs are lovely.\n\nI think so.\n")
