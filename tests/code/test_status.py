import asyncio
import shutil

import pytest

from benchmarks.examples import reasons_in
from copydesk.code.runner import Runner
from copydesk.code.sandbox import Limits, open_sandbox
from copydesk.code.status import set_statuses
from copydesk.code.workbench import Workbench
from copydesk.domain.evidence import Source
from copydesk.drafts.parsing import parse_post
from copydesk.store.journal import Journal

HANDBOOK = """The client has `queue.Pull` and `queue.Peek`. Set `TERN_PORT`.

    for message in queue.Pull():
        log(message)
        message.ack()

    $ tern stats
    waiting: 12 messages in 3 queues
"""
SOURCE = Source.of(HANDBOOK, "Tern handbook", "tern.md")


def fence(tag, code):
    return f"```{tag}\n{code}\n```\n\n"


def checked(markdown, runner=None, sources=(SOURCE,), by_author=False):
    post = parse_post(f"# Tern\n\n{markdown}")
    asyncio.run(set_statuses(post, list(sources), runner, by_author))
    return post


def statuses(markdown, runner=None, **options):
    return [span.example.status for span in checked(markdown, runner, **options).examples]


@pytest.fixture(scope="module")
def workbench(tmp_path_factory):
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    sandbox = asyncio.run(open_sandbox({"awk": "awk -f {file}"}))
    return asyncio.run(Workbench.open(sandbox, [], [], tmp_path_factory.mktemp("cache"), print))


@pytest.fixture
def runner(workbench, tmp_path):
    workbench.sandbox.limits = Limits(seconds=20)
    return Runner(workbench, Journal(tmp_path, "trace"))


def test_a_quote_is_found_whatever_its_indentation():
    [span] = checked("1. Read:\n\n   ```python\n   for message in queue.Pull():\n     log(message)\n   ```").examples
    assert span.example.status == "quoted"
    assert [receipt.quote for receipt in span.receipts] == ["for message in queue.Pull():\n        log(message)"]


def test_a_quote_may_have_gaps_but_not_changes():
    assert statuses(fence("python", "for message in queue.Pull():\n    ...\n    message.ack()")) == ["quoted"]
    assert statuses(fence("console", "$ tern stats\nwaiting: 12 messages in 3 queues")) == ["quoted"]
    assert statuses(fence("console", "$ tern stats\nwaiting: 12 messages in 3")) == ["failed"]


def test_a_call_that_no_source_has_is_named():
    [span] = checked(fence("go", "messages := queue.PullAll()")).failing
    assert "`queue.PullAll`" in span.reason


@pytest.mark.parametrize(
    "tag, code",
    [
        ("python", "import queue\nqueue.SimpleQueue().put_nowait(1)"),
        ("go", "queue := NewLocal()\nqueue.Drain()"),
        ("go", "func (q *Q) Drain() {}\nfunc f() { queue.Drain() }"),
        ("js", "function drain(queue) { return queue.takeAll(); }"),
        ("python", "%timeit f()"),
        ("python", "def pull(count: int) -> list"),
        ("sh", "git log --oneline"),
        ("rust", "fn main( {"),
    ],
)
def test_standard_own_and_partial_code_raises_no_alarm(tag, code):
    assert statuses(fence(tag, code)) == ["unchecked"]


@pytest.mark.parametrize(
    "markdown",
    [
        "<Tabs>\n  <TabItem value='a'>\n    Run:\n\n    ```go\n    queue.PullAll()\n    ```\n  </TabItem>\n</Tabs>",
        '{{< highlight go "linenos=table" >}}\nqueue.PullAll()\n{{< /highlight >}}',
        "- Run:\n\n  {% highlight go %}\n  queue.PullAll()\n  {% endhighlight %}",
    ],
)
def test_code_in_a_tab_or_a_shortcode_is_an_example(markdown):
    [span] = checked(markdown).failing
    assert (span.example.language, span.example.code) == ("go", "queue.PullAll()")


def test_output_needs_a_source_or_a_run():
    code = fence("python", "print(12)")
    assert statuses(code + fence("text", "12")) == ["failed"]
    assert statuses(code + "It prints:\n\n" + fence("text", "12")) == ["failed"]
    assert statuses(code + "Give the model this prompt:\n\n" + fence("text", "Count to 12")) == ["unchecked"]
    assert statuses(code + fence("text", "12"), sources=[]) == ["unchecked"]
    assert statuses(fence("output", "waiting: 99 messages")) == ["failed"]
    assert statuses(fence("text", "A made-up input")) == []


def test_the_author_can_vouch_for_an_example():
    post = checked(fence("python", "print(12)") + fence("text", "12") + "<!-- copydesk: accept -->")
    assert [span.verdict for span in post.examples] == ["vouched"] and not post.failing


def test_without_a_runner_no_process_is_started(monkeypatch):
    monkeypatch.setattr("subprocess.Popen.__init__", lambda *args, **options: pytest.fail("a process was started"))
    assert "jobs.ClaimAll" in asyncio.run(reasons_in("faulty", None))["A Go call that the subject lacks"]


def test_a_run_is_recorded_and_never_repeated(runner, tmp_path):
    markdown = fence("python", "import os; print(os.urandom(8).hex())")
    [first] = checked(markdown, runner).examples
    [second] = checked(markdown, Runner(runner.workbench, Journal(tmp_path, "trace"))).examples
    assert (first.example.status, len(first.example.output)) == ("ran", 16)
    assert first.example.runtime.startswith("Python 3")
    assert second.example == first.example


def test_a_setting_adds_a_language(runner):
    assert statuses(fence("awk", "BEGIN { print 6 * 7 }") + fence("output", "42"), runner) == ["ran"]


def test_a_wrong_line_is_shown_beside_the_real_one(runner):
    [span] = checked(fence("python", "print(1)\nprint(2)") + fence("text", "1\n3"), runner).failing
    assert span.reason == "When run, it prints `2` where the post shows `3`."


def test_shell_examples_build_on_each_other(runner):
    assert statuses(fence("sh", "echo kept > note") + fence("console", "$ cat note\nkept"), runner) == ["ran", "ran"]


def test_the_post_goes_on_after_an_example_that_reaches_a_cap(runner):
    assert statuses(fence("sh", "seq 1000000") + fence("python", "print(1)"), runner) == ["failed", "ran"]


@pytest.mark.skipif(not (shutil.which("go") and shutil.which("node")), reason="needs Go and Node")
def test_planted_faults_that_a_run_shows_are_caught_and_sound_examples_pass(runner):
    missed = [case for case, reason in asyncio.run(reasons_in("faulty", runner)).items() if not reason]
    slips = ["A missing colon", "An open bracket", "An open brace", "A loop with no end word"]
    assert [case for case in missed if not case.endswith("the subject lacks")] == slips  # those need the Reviewer
    assert not any(asyncio.run(reasons_in("sound", runner)).values())


def test_a_call_that_the_sources_have_and_this_runtime_lacks_is_no_fault(runner):
    code = fence("python", "import sys\nprint(sys.from_next_year())")
    newer = Source.of("The next version adds `sys.from_next_year`.", "News", "news.md")
    assert statuses(code, runner) == ["failed"]
    assert statuses(code, runner, sources=[newer]) == ["unchecked"]


def test_an_example_that_never_ends_fails_unless_it_is_a_server(runner):
    runner.sandbox.limits = Limits(seconds=0.7)
    waits = "import time\ntime.sleep(20)"
    assert statuses(fence("python", waits) + fence("python", f"{waits}\nserver.serve_forever()"), runner) == [
        "failed",
        "unchecked",
    ]


def test_an_excerpt_is_not_run_in_place_of_its_file(runner):
    excerpt = fence("python", "# count.py\n...\n    total += 1")
    assert statuses(excerpt + fence("sh", "python count.py"), runner) == ["unchecked", "unchecked"]


@pytest.mark.parametrize(
    "line", ["This prints the following:", "**Output**", "Result:", "You should see:", "执行结果如下：", "**输出：**"]
)
def test_output_is_known_by_the_line_above_it(line):
    [span] = checked(f"{fence('python', 'print(12)')}{line}\n\n{fence('text', '13')}").failing
    assert span.example.shown == "13"


def test_a_fences_title_names_its_file(runner):
    module = fence('python title="util.py"', "def double(x): return 2 * x")
    use = fence("python", "from util import double\nprint(double(2))") + fence("text", "4")
    assert statuses(module + use, runner) == ["ran", "ran"]


def test_a_set_may_come_in_any_order(runner):
    code = fence("python", "print(set('abcdef'))")
    assert statuses(code + fence("text", "{'f', 'a', 'b', 'c', 'd', 'e'}"), runner) == ["ran"]
    assert statuses(code + fence("text", "{'g', 'a', 'b', 'c', 'd', 'e'}"), runner) == ["failed"]


@pytest.mark.parametrize(
    "above, code, shown",
    [
        ("", "df = {'a': [1, 2, 3]}\nprint(sum(df['a']))", "7"),
        ("", "from datetime import date\nprint((date(2024, 3, 1) - date(2024, 2, 1)).days)", "28"),
        ("", "import time\ntime.sleep(0)\nprint(1 / 4)", "0.75"),
        (fence("python", "import random\nrandom.random()"), "print(2 + 2)", "5"),
    ],
)
def test_wrong_output_is_not_excused_by_a_word_nearby(runner, above, code, shown):
    assert statuses(above + fence("python", code) + fence("text", shown), runner)[-1] == "failed"


@pytest.mark.parametrize("tag", ["", "console", "shell"])
def test_announced_output_is_compared_whatever_its_tag(runner, tag):
    example = fence("python", "print({'a': (1, 2)})") + "Output:\n\n"
    assert statuses(example + fence(tag, "{'a': (1, 2)}"), runner) == ["ran"]
    assert statuses(example + fence(tag, "{'a': (1, 3)}"), runner) == ["failed"]


@pytest.mark.parametrize(
    "tag, code, shown",
    [
        ("python", "import logging\nprint('a')\nlogging.warning('b')\nprint('c')", "a\nWARNING:root:b\nc"),
        (
            "python",
            ">>> import json\n>>> json.loads('x')\nTraceback (most recent call last):\n  ...\n"
            "json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)",
            "",
        ),
        ("python", "import time\nstart = time.time()\nprint(time.time() - start + 0.5)", "0.25"),
        ("bash", "count=0\nfor f in a b c; do ((count++)); done\necho $count", "3"),
        ("bash", 'false\necho "exit code: $?"', "exit code: 1"),
        ("bash", "echo a > a\necho b > b\ndiff a b", ""),
        ("console", "$ cat > a.txt <<EOF\nhello\nEOF\n$ cat a.txt\nhello", ""),
        ("console", "$ for i in 1 2; do\n    echo $i\n  done\n1\n2", ""),
        ("console", "$ echo 0\n0\n$ for i in 1 2; do\n> echo $i\n> done\n1\n2", ""),
        ("bash", "root@box:~# echo hi\nhi", ""),
        ("bash", "(venv) [ann@box src]$ echo hi\nhi", ""),
    ],
)
def test_an_example_runs_as_it_would_for_a_reader(runner, tag, code, shown):
    assert statuses(fence(tag, code) + (fence("text", shown) if shown else ""), runner) == ["ran"]


@pytest.mark.parametrize(
    "code",
    [
        "seq --nonsense\necho done",
        "n=0\n((n++))\nseq --nonsense\necho done",
        "seq --nonsense 2>&1",
        "if test 2 != 3; then echo mismatch; exit 1; fi",
    ],
)
def test_a_shell_error_fails_though_it_is_quiet_or_the_script_could_go_on(runner, code):
    assert statuses(fence("bash", code), runner) == ["failed"]


@pytest.mark.parametrize("line", ["Run it and check the output:", "用下面的命令查看输出："])
def test_a_command_is_not_taken_for_output(runner, line):
    post = fence("python", "# demo.py\nprint(1)") + f"{line}\n\n" + fence("bash", "cat demo.py")
    assert statuses(post, runner) == ["ran", "ran"]


def test_output_may_vary_with_what_an_earlier_example_set(runner):
    post = fence("bash", "day=$(date +%F)") + fence("bash", 'echo "copy-$day"') + fence("text", "copy-2020-01-01")
    assert statuses(post, runner) == ["ran", "unchecked"]


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_javascript_may_call_ahead_and_bad_json_is_no_jsx(runner):
    post = fence("js", "const run = () => twice(2)") + fence("js", "const twice = x => x * 2\nconsole.log(run())")
    assert statuses(post + fence("text", "4") + fence("js", 'JSON.parse("<a>")'), runner) == ["ran", "ran", "failed"]


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_javascript_may_declare_a_name_again_and_jsx_is_not_run(runner):
    first = fence("js", "const xs = [1, 2, 3]\nconst total = xs.length")
    second = fence("js", "const total = xs.reduce((a, b) => a + b)\nconsole.log(total)") + fence("text", "6")
    jsx = fence("js", "const Box = () => <div className='a'>{1}</div>")
    assert statuses(first + second + jsx, runner) == ["ran", "ran", "unchecked"]


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
@pytest.mark.parametrize(
    "imported, status", [('{basename} from "node:path"', "ran"), ("{basename, join} from 'node:path'", "unchecked")]
)
def test_an_import_that_two_examples_share_fails_neither(runner, imported, status):
    first = fence("js", "import {basename} from 'node:path';\nconst file = '/a/b.txt';\nconst name = basename(file);")
    second = fence("js", f"import {imported}\nconst name = basename(file, '.txt');\nconsole.log(name)")
    assert statuses(first + second, runner) == ["ran", status]


@pytest.mark.parametrize("setup, status", [("key = None", "unchecked"), ("key = 1 / 0", "failed")])
def test_an_example_that_stops_itself_with_a_message_has_not_failed(runner, setup, status):
    code = f"{setup}\nif not key:\n    raise SystemExit('Set API_KEY first')"
    assert statuses(fence("python", code), runner) == [status]


def test_an_example_whose_point_is_its_error_lends_its_imports_to_the_next(runner):
    first = fence("python", "import json\njson.loads('<a>')  # raises JSONDecodeError")
    assert statuses(first + fence("python", "print(json.loads('2') + 1)  # 3"), runner) == ["ran", "ran"]


def test_a_variable_that_a_script_sets_for_itself_needs_no_source():
    assert statuses(fence("bash", 'TERN_VERSION=1.2\necho "tern-${TERN_VERSION}.tar.gz"')) == ["unchecked"]


def test_without_merman_a_diagram_is_unchecked(monkeypatch):
    monkeypatch.setattr("copydesk.code.diagrams.find_spec", lambda name: None)
    [span] = checked(fence("mermaid", "graph TD\n A[open --> B")).examples
    assert span.example.status == "unchecked" and "`diagrams`" in span.reason


CLOCK = "from time import perf_counter, sleep\nstart = perf_counter()\n"
TOOK = CLOCK + "sleep(0.1)\nprint(f'took {perf_counter() - start:.2f}s')"


@pytest.mark.parametrize(
    "code, shown, status",
    [
        ('print(f"backoff: {0.5 * 2**3}s")', "backoff: 99.5s", "failed"),
        ('print(f"{5 / 2}x")', "40.0x", "failed"),
        (CLOCK + "print(1 / 4, perf_counter() - start < 99)", "0.75 True", "failed"),
        (CLOCK + "print(f'backoff: {0.5 * 2**3}s')", "backoff: 4.5s", "failed"),
        ("import random\nprint(2 + 2)", "5", "failed"),
        ("import random\nrandom.seed(1)\nprint(random.random())", "0.5", "failed"),
        ("import random\nprint(2 + 2, random.random())", "5 0.5", "failed"),
        ("import random\nprint(2 + 2, random.random())", "4 0.5", "ran"),
        ("import uuid\nprint('id', uuid.uuid4().hex)\nprint(1)\nprint(2)", "id 12ab\n...\n2", "ran"),
        (TOOK, "took 0.13s", "ran"),
        (TOOK, "took 95.00s", "failed"),
        ("from datetime import *\nprint(datetime.now(timezone.utc).year)", "1999", "unchecked"),
        ("import os\nprint(os.uname().release)", "2.6", "unchecked"),
    ],
)
def test_only_what_varies_between_runs_may_differ(runner, code, shown, status):
    assert statuses(fence("python", code) + fence("text", shown), runner) == [status]


@pytest.mark.parametrize(
    "tag, code, status",
    [
        ("python", "print(round(2.5))\n#> 3", "failed"),
        ("python", "print(round(2.5))\n#> 2", "ran"),
        ("python", "print(1)\n#> 2\nprint(2)\n#> 1", "failed"),
        ("python", "print(round(2.5))  # 3", "failed"),
        ("python", "round(2.5)  # => 3", "failed"),
        ("python", "round(2.5)  # => 2, since halves go to the even number", "ran"),
        ("python", "'a'.upper()  # => \"A\"", "ran"),
        ("python", "for n in (1, 2):\n    print(n)\n# Output:\n# 1\n# 3", "failed"),
        ("python", "for n in (1, 2):\n    print(n)\n# Output:\n# 1\n# 2", "ran"),
        ("python", "print(round(2.5))  # 3 would be wrong\nprint('#> 4')  # -> the log", "ran"),
        ("bash", "echo $((7 / 2))\n#> 3.5", "failed"),
        ("js", "console.log([1, 2].map(x => x * 2)); // => [2,4]", "ran"),
        ("js", "[1, 2].map(x => x * 2); // => [2, 5]", "failed"),
        ("js", "setTimeout(() => console.log('b'));\nconsole.log('a'); // 1", "ran"),
    ],
)
def test_output_in_a_comment_is_output(runner, tag, code, status):
    if tag == "js" and not shutil.which("node"):
        pytest.skip("node is not installed")
    assert statuses(fence(tag, code), runner) == [status]


@pytest.mark.parametrize(
    "markdown",
    [
        fence("js", "for each task in queue:\n  if running < limit then start task"),
        fence("js", "while (queue is not empty) {\n  take the next task\n}"),
        fence("go", "for each message in the log {\n\tsend it to every follower\n}"),
        fence("go", "lock the mutex\nx ← x + 1\nunlock"),
        fence("python", "for each item in queue:\n    handle(item)"),
        fence("js", "const a = [1, 2; // SyntaxError"),
        "This does not compile:\n\n" + fence("go", "func main()\n{\n\tx := (1\n}"),
        "下面的写法会报错：\n\n" + fence("js", "let x = ;"),
    ],
)
def test_pseudo_code_and_a_mistake_on_purpose_are_no_failure(markdown):
    assert statuses(markdown) == ["unchecked"]


@pytest.mark.skipif(not (shutil.which("go") and shutil.which("node")), reason="needs Go and Node")
def test_an_error_shown_on_purpose_is_no_failure_when_run(runner):
    constant = fence("js", "const a = 1;\na = 2;")
    assert statuses("This throws a `TypeError`:\n\n" + constant, runner) == ["ran"]
    assert statuses(constant + "This throws.", runner) == ["unchecked"]
    assert statuses("This throws a `RangeError`:\n\n" + constant, runner) == ["failed"]
    assert statuses("Count up:\n\n" + constant, runner) == ["failed"]
    go = fence("go", "package main\n\nfunc main() {\n\tmain(1)\n}")
    assert statuses("The compiler rejects this:\n\n" + go, runner) == ["unchecked"]
    deadlock = fence("go", "package main\n\nfunc main() {\n\t<-make(chan int)\n}")
    shown = fence("text", "fatal error: all goroutines are asleep - deadlock!")
    assert statuses(deadlock + shown, runner) == ["ran"]


def test_output_that_nobody_has_seen_fails_only_the_team():
    for markdown in [fence("python", "print(12)") + fence("text", "12"), fence("python", "print(6 * 2)\n#> 12")]:
        assert statuses(markdown) == ["failed"]
        assert statuses(markdown, by_author=True) == ["unchecked"]


def a_run(command, output):
    text = f"This was run.\n\n## Command\n\n{fence('sh', command)}## Output\n\n{fence('text', output)}"
    return Source.of(text, "Run", "work/writer", kind="run")


def test_output_that_a_run_printed_is_seen_but_not_output_that_was_typed_into_it():
    code = "print(sum(range(10)), 'in all')"
    post = fence("python", code) + fence("text", "45 in all")
    assert statuses(post, sources=[a_run(f"python <<EOF\n{code}\nEOF", "45 in all")]) == ["quoted"]
    assert statuses(post, sources=[a_run(f"wc -w <<EOF\n{code}\n45 in all\nEOF", "6")]) == ["failed"]
    session = fence("console", "$ tern push\nok\n$ tern size\n1")
    assert statuses(session, sources=[a_run("tern push", "ok"), a_run("tern size", "1")]) == ["unchecked"]
    assert statuses(session, sources=[a_run("tern push", "ok"), a_run("tern size", "2")]) == ["failed"]


def test_code_that_was_only_typed_into_a_run_can_still_fail(runner):
    code = "print(sum(range(10)) / 0)"
    assert statuses(fence("python", code), runner, sources=[a_run(f"wc <<EOF\n{code}\nEOF", "1")]) == ["failed"]


def test_a_file_of_settings_and_a_programs_own_guard_are_no_failure(runner):
    assert statuses(fence("bash", 'A="oops\nB=2')) == ["unchecked"]
    guard = "import os\nif not os.path.exists('.env'):\n    raise RuntimeError('Make .env first')"
    post = "Put this beside `.env`:\n\n" + fence("python", "print(1)") + fence("python", guard)
    assert statuses(post, runner) == ["ran", "unchecked"]
