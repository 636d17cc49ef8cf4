"""Tools whose definitions the model is not sent: the rarely used ones, and a surplus of any kind."""

import json
import re

import pytest

from blackbox.support.catalog import listed, put_tool, skill_file, write_files
from blackbox.support.connectors import Assets
from blackbox.support.engine import wait_for
from blackbox.support.replies import call
from fakes.mcp.server import tool
from fakes.provider import PROVIDERS, HttpError, Reply, StreamError

EVERY_PROVIDER = pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
# Users pay for these on every call. Defer a new tool rather than raise it.
MAX_FIRST_REQUEST_BYTES = 11_500


def first_request(engine, fake, task_id="task", **fields):
    fake.queue("Hello.")
    engine.turn("Hello", task_id, **fields).completed()
    return fake.requests[-1]


def definitions_given(request):
    return re.findall(r"\[The definition of ([\w.]+), ", request.text)


@EVERY_PROVIDER
def test_the_first_request_is_small_and_names_every_tool(new_engine, fake, site):
    engine = new_engine(**site.env("searxng")).start()
    request = first_request(engine, fake)

    assert len(request.raw.replace(bytes(engine.workspace), b"/workspace")) <= MAX_FIRST_REQUEST_BYTES
    tools = listed(engine, "/tools")
    assert request.known_names == {name.replace(".", "__") for name in tools} | {"search_tools", "use_tool"}
    [dispatcher] = [tool for tool in request.tools if tool.name == "use_tool"]
    for name, arguments in re.findall(r"^(\w+)\((.*?)\): \w", dispatcher.description, re.MULTILINE):
        schema = tools[name]["input_schema"]
        assert set(re.findall(r"\w+", arguments)) <= set(schema["properties"])
        assert {each for each in arguments.split(", ") if "?" not in each} == set(schema.get("required", []))


@EVERY_PROVIDER
def test_a_call_needs_no_search_and_only_the_model_sees_it_wrapped(engine, fake):
    (engine.workspace / "notes.txt").write_text("quince\n")
    wrapped = {"name": "grep", "arguments": {"pattern": "quince"}}
    fake.queue(
        call("grep", pattern="quince"),
        call("use_tool", **wrapped),
        call("use_tool", name="grep", arguments='{"pattern": "quin"}'),
        call("use_tool", name="grep", pattern="uince"),
        "Found.",
    )
    events = engine.turn("Find it").completed()
    assert [result["output"].strip() for result in events.results] == ["notes.txt:1:quince"] * 4
    assert [event["tool"] for event in events.of("tool_call")] == ["grep"] * 4
    blocks = [block for message in engine.task()["messages"] for block in message["content"]]
    assert [block["name"] for block in blocks if block["type"] == "tool_use"] == ["grep"] * 4

    engine.kill_and_restart()
    later = first_request(engine, fake)
    assert "grep" not in later.tool_names and definitions_given(later) == []
    assert [each.name for each in later.calls] == ["grep", *["use_tool"] * 3]
    assert later.calls[1].input == wrapped
    for earlier in fake.requests:
        assert later.blocks[: len(earlier.blocks)] == earlier.blocks


@pytest.mark.parametrize("fake", ["gemini"], indirect=True)
def test_a_provider_that_refuses_an_unlisted_tool_in_the_history_is_given_it(engine, fake):
    fake.queue(call("find"), "Done.")
    engine.turn("go", agent="coder").completed()
    refusal = HttpError(400, "Request contains an invalid argument.")
    fake.queue(refusal, call("use_tool", name="find"), "Done.")
    [result] = engine.turn("again", agent="assistant").completed().results
    refused, accepted = fake.requests[2:4]
    assert "error" not in result
    assert set(accepted.tool_names) - set(refused.tool_names) == {"find"}

    fake.queue(refusal, refusal)
    assert engine.turn("once more").of("error") and len(fake.requests) == 7


GROQ_REFUSAL = {
    "code": "tool_use_failed",
    "message": "attempted to call tool 'grep' which was not in request.tools",
}


@pytest.mark.parametrize(
    ("fake", "event"),
    [
        ("gemini", {"candidates": [{"finishReason": "UNEXPECTED_TOOL_CALL"}]}),
        ("openai_compatible", {"error": GROQ_REFUSAL}),
    ],
    indirect=["fake"],
)
def test_a_provider_that_refuses_a_call_by_name_is_given_the_tools(engine, fake, event):
    def answer(request):
        if "grep" not in request.tool_names:
            return Reply(fault=StreamError(event=event))
        return "Done." if request.results else call("grep", pattern="quince")

    fake.respond = answer
    [result] = engine.turn("go").completed().results
    assert "error" not in result


@EVERY_PROVIDER
def test_a_wrapped_call_is_shown_plainly_to_an_agent_without_use_tool(engine, fake):
    fake.queue(call("use_tool", name="find", arguments={"pattern": "*.py"}), "Done.")
    engine.turn("go").completed()
    [shown] = first_request(engine, fake, agent="coder").calls
    assert (shown.name, shown.input) == ("find", {"pattern": "*.py"})


def test_a_wrapped_call_is_asked_about_and_edited_as_the_real_one(engine, fake):
    (engine.workspace / "notes.txt").write_text("quince\n")
    fake.queue(call("use_tool", name="grep", arguments={"pattern": "pear"}), "Done.")
    stream = engine.send("go", permissions={"ask": ["grep"]})
    asked = stream.until("hitl_request")
    assert (asked["tool"], asked["input"]) == ("grep", {"pattern": "pear"})
    engine.kill_and_restart()
    stream.close()

    engine.respond("yes", input={"pattern": "quince"}).raise_for_status()
    assert "notes.txt:1:quince" in engine.replay().finish().completed().results[0]["output"]


def test_a_wrong_call_teaches_the_definition_once(engine, fake):
    fake.queue(call("grep", query="a"), call("grep"), call("find", glob="*.py"), "Done.")
    wrong, _, guessed = engine.turn("go").completed().results
    assert wrong["error"].startswith("invalid_input") and "error" not in guessed

    assert definitions_given(fake.requests[1]) == definitions_given(fake.requests[2]) == ["grep"]
    schema = json.loads(fake.requests[1].messages[-1].text.split("\n")[1])["input_schema"]
    assert schema == listed(engine, "/tools")["grep"]["input_schema"]
    assert "does not list these arguments of yours: glob." in fake.requests[3].messages[-1].text


def test_a_job_and_a_plan_bring_their_tools_definitions(engine, fake):
    fake.queue(call("bash", command="sleep 60", background=True), call("plan", goals=["One", "Two"]), "Done.")
    engine.turn("go").completed()
    first_request(engine, fake)
    assert list(map(definitions_given, fake.requests)) == [[], ["job"], ["job", "plan"], ["job", "plan"]]
    assert all(request.tools == fake.requests[0].tools for request in fake.requests)
    assert definitions_given(first_request(engine, fake, "other")) == []


def test_search_gives_a_definition_by_name_or_by_words(engine, fake):
    fake.queue(call("search_tools", query="delegate"), call("search_tools", query="forgetting"), "Done.")
    by_name, by_words = engine.turn("go").completed().results
    assert "- researcher: " in json.loads(by_name["output"])["description"]
    assert json.loads(by_words["output"].split("\n")[0])["name"] == "memory_forget"


def test_what_an_agent_names_is_listed_and_what_is_denied_is_nowhere(engine, fake):
    agent = {"system_prompt": "Work.", "tools": ["*", "grep", "memory_*"]}
    request = first_request(engine, fake, agent=agent, permissions={"deny": ["job"]})
    assert {"grep", "memory_forget"} <= set(request.tool_names)
    assert "find" in request.deferred_names and "job" not in request.known_names
    assert "use_tool" not in first_request(engine, fake, "coding", agent="coder").tool_names

    fake.queue(call("use_tool", name="job", arguments={"action": "list"}), "Done.")
    [result] = engine.turn("go", "denied", permissions={"deny": ["job"]}).completed().results
    assert result["error"].startswith("permission_denied")


def test_a_products_own_few_tools_skills_and_agents_stay_listed(new_engine, fake, catalog, new_mcp):
    agent = "---\nname: auditor\ndescription: Audits accounts.\n---\nAudit.\n"
    write_files(catalog, {"skills/greet/SKILL.md": skill_file("greet"), "agents/auditor.md": agent})
    engine = new_engine(CATALOG_DIR=catalog).start()
    put_tool(engine, "lookup").raise_for_status()
    Assets(engine, fake).connect(new_mcp(tools=[tool("open"), tool("close")]).entry)

    request = first_request(engine, fake)
    assert {"skill__greet", "lookup", "mcp__open", "mcp__close", "delegate"} <= set(request.tool_names)
    assert "auditor: Audits accounts." in request.text


def test_one_of_thousands_is_called_by_its_name_and_found_after_a_change(engine, fake, new_mcp):
    assets = Assets(engine, fake)
    many = [tool(f"report_{number}", "Creates a report.") for number in range(1000)]
    assets.connect(new_mcp(tools=[*many, tool("grow")]).entry)
    assert assets.output("report_700") == "called report_700"
    assert fake.requests[-1].calls[0].name == "mcp__report_700"

    def search():
        return assets.start(("search_tools", {"query": "grown"})).finish().results[0]["output"]

    assert "mcp.grown" not in search()
    assets.output("grow")
    wait_for(lambda: assets.only["tool_count"] == 1002)
    assert "mcp.grown" in search()
    engine.kill_and_restart()
    assert assets.output("grown") == "called grown"
