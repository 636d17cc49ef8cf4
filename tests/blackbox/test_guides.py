"""Runs the commands of docs/guides as they are written. Only the model and the web are faked."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from blackbox.support.engine import PATIENCE, REPOSITORY, wait_for
from blackbox.support.events import Events, parse_stream
from blackbox.support.examples import REFUND, SUPPORT_CALLS, client_environment
from blackbox.support.replies import bash, call, until_exists
from blackbox.support.rewind import git, tree
from fakes.web import Page

GUIDES = REPOSITORY / "docs/guides"


def commands_of(guide):
    return re.findall(r"```sh\n(.*?)```", (GUIDES / guide).read_text(), re.DOTALL)


def shell(script, environment, typed=""):
    options = {"cwd": REPOSITORY, "env": environment, "input": typed.encode(), "timeout": PATIENCE}
    return subprocess.run(["bash", "-ec", script], stdout=subprocess.PIPE, check=True, **options).stdout


def exported_by(script, folder):
    """Runs a guide's preparation, and returns the settings that it exports."""
    printed = shell(f"{{\n{script}}} >&2; env -0", {"PATH": os.environ["PATH"], "TMPDIR": str(folder)})
    variables = dict(entry.split("=", 1) for entry in printed.decode().split("\0") if entry)
    return {name: variables[name] for name in re.findall(r"export (\w+)=", script)}


def events_of(script, engine):
    return Events(parse_stream([shell(script, client_environment(engine))])).completed()


@pytest.mark.parametrize("guide", ["coding.md", "policy.md", "research.md", "support.md"])
def test_the_files_shown_are_those_in_examples(guide):
    text = (GUIDES / guide).read_text()
    shown = re.findall(r"\]\((\.\./\.\./examples/\S+)\):\n\n```\w+\n(.*?)```", text, re.DOTALL)
    assert len(shown) == len(re.findall("```(?:json|python|markdown)", text)) > 0
    for path, content in shown:
        assert content == (GUIDES / path).read_text()


def test_coding(new_engine, fake, tmp_path):
    prepare, send, inspect = commands_of("coding.md")
    settings = exported_by(prepare, tmp_path)
    engine = new_engine(**settings).start()
    run_tests = bash("python3 -B -m unittest")
    fix = "[(cents + people - 1 - place) // people for place in range(people)]"
    fake.queue(
        run_tests,
        call("read_file", path="bills.py"),
        call("edit_file", path="bills.py", old_text="[cents // people] * people", new_text=fix),
        run_tests,
        bash("git add bills.py && git commit -m 'bills: Share out the remainder'"),
        "Fixed and committed.",
    )
    results = events_of(send, engine).results
    assert "python3 -B -m unittest" in fake.requests[0].system
    assert "FAILED (failures=1)" in results[0]["output"] + results[0].get("error", "")
    assert "\nOK" in results[3]["output"]
    commit = shell(inspect, client_environment(engine) | settings).decode()
    assert "bills: Share out the remainder" in commit and f"+    return {fix}" in commit


@pytest.mark.parametrize("fake", ["openai_compatible", "anthropic"], indirect=True)
def test_research(new_engine, fake, site):
    [send] = commands_of("research.md")
    site.found = [site.url("/wal", "docs.localhost")]
    site.pages["/wal"] = Page("<h1>WAL</h1><p>All processes must be on one host.")

    def read_first_result(request):
        return call("web_fetch", url=json.loads(request.results[0].text)[0]["url"])

    def report(request):
        source = {"url": request.calls[1].input["url"], "quote": request.results[1].text.splitlines()[-1]}
        output = {"answer": "No.", "sources": [source]}
        return (
            call("submit_output", **output) if "submit_output" in request.tool_names else json.dumps(output)
        )

    fake.queue(call("web_search", query="sqlite wal network file system"), read_first_result, report)
    assert events_of(send, new_engine(**site.env("brave")).start())[-1]["output"] == {
        "answer": "No.",
        "sources": [{"url": site.found[0], "quote": "All processes must be on one host."}],
    }


def test_support(new_engine, fake, tmp_path):
    prepare, chat, inspect = commands_of("support.md")
    settings = exported_by(prepare, tmp_path)
    engine = new_engine(**settings).start()
    fake.queue(*SUPPORT_CALLS, "The refund is queued.")
    transcript = shell(chat, client_environment(engine), typed="yes\n")
    assert transcript.endswith(b"assistant: The refund is queued.\n")
    assert sorted(fake.requests[0].tool_names) == ["ask_user", "find_order", "refund_order"]
    assert json.loads(shell(inspect, client_environment(engine) | settings)) == REFUND


@pytest.mark.parametrize("fake", ["openai_compatible", "anthropic"], indirect=True)
def test_analysis(new_engine, fake):
    upload, ask = commands_of("analysis.md")
    *shown, answer = re.findall(r"```text\n(.*?)\n```", (GUIDES / "analysis.md").read_text(), re.DOTALL)
    engine = new_engine(LLM_CONTEXT_WINDOW=200_000).start()

    def search_report(request):
        return call("read_attachment", id=re.search(r"media_\w{16}", request.text)[0], query="revenue target")

    def conclude(request):
        workbook, report = (result.text for result in request.results)
        row = r'Sheet "(\w+)" ---\n(?:A.*\n)*?A\d+: South .* (F\d+): (\d+)'
        sheet, cell, revenue = re.search(row, workbook).groups()
        page, target = re.search(r"Page (\d+) ---\s.* South region at ([\d,]+)", report, re.DOTALL).groups()
        verdict = "Yes" if int(revenue) >= int(target.replace(",", "")) else "No"
        return (
            f"{verdict}. South made {int(revenue):,} euros (sheet {sheet}, cell {cell}), "
            f"against a target of {target} (report, page {page})."
        )

    fake.queue(call("read_file", path="sales.xlsx"), search_report, conclude)
    shell(upload, client_environment(engine))
    events = events_of(ask, engine)
    assert "1,100,000" not in fake.requests[0].text and fake.requests[0].media == []
    assert all(text in result["output"] for text, result in zip(shown, events.results, strict=True))
    assert events.text == answer


FIXES = {
    "ansi": ("ansi.py", "RED = 32", "RED = 31"),
    "isatty": ("ansitowin32.py", "return not stream_isatty()", "return stream_isatty()"),
    "winterm": ("winterm.py", "(value >> 3)", "(value >> 4)"),
}


def test_worktrees(new_engine, fake, tmp_path):
    prepare, send, apply, take_back = commands_of("worktrees.md")
    settings = exported_by(prepare, tmp_path)
    project = Path(settings.pop("PROJECT"))
    engine = new_engine(**settings).start()
    environment = client_environment(engine) | {"PROJECT": str(project)}
    all_have_streamed = project / "main/.git/streamed"

    def fix(request):
        name = re.search(r"tests\.(\w+)_test", json.dumps(request.body))[1]
        file, old, new = FIXES[name]
        # Python would take its cached bytecode for a file that keeps its size and is edited within a second.
        run_tests = f"python3 -B -m unittest -v colorama.tests.{name}_test"
        # The tests are quick, so the first run is held open until all three have been seen at once.
        held_run = bash(f"{run_tests}; {until_exists(all_have_streamed)}")
        edit = call("edit_file", path=f"colorama/{file}", old_text=old, new_text=new)
        return [held_run, edit, bash(run_tests), bash("git status --short"), "Fixed."][len(request.results)]

    def has_streamed(name):
        stream = project / f"{name}.events"
        return stream.exists() and re.search(r'"type":"tool_output".*FAILED', stream.read_text())

    fake.queue(*[fix] * 15)
    with ThreadPoolExecutor() as background:
        sent = background.submit(shell, send, environment)
        wait_for(lambda: all(map(has_streamed, FIXES)))
        all_have_streamed.touch()
        sent.result()
    for name, (file, _, _) in FIXES.items():
        events = Events(parse_stream([(project / f"{name}.events").read_bytes()])).completed()
        assert "\nOK" in events.results[2]["output"]
        assert events.results[-1]["output"].split("[exit")[0].split() == ["M", f"colorama/{file}"]

    shell(apply, environment)
    assert git(project / "main", "diff", "--shortstat").startswith(" 3 files changed, 3 insertions")
    for name in FIXES:
        others = [folder for folder in [project / "main", *project.glob("trees/*")] if folder.name != name]
        before = [tree(folder) for folder in others]
        assert (
            json.loads(shell(take_back.replace("name=ansi", f"name={name}"), environment))["conflicts"] == []
        )
        assert git(project / "trees" / name, "status", "--short", "--ignored") == ""
        assert [tree(folder) for folder in others] == before
