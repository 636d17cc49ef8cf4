"""GET /tasks/{id}/context, against what the provider really received."""

import sqlite3
from contextlib import closing

import pytest

from blackbox.support.catalog import write_files
from blackbox.support.connectors import Assets
from blackbox.support.engine import KEY
from blackbox.support.policy import command, on, write_hooks
from blackbox.support.replies import RISKY, bash
from fakes.provider import Gate, Reply


def context_of(engine, task_id="task"):
    return engine.http.get(f"/tasks/{task_id}/context").raise_for_status().json()


def blocks_of(context):
    return [block for message in context["messages"] for block in message["content"]]


def assert_is_request(context, request, later_messages=0):
    """Compares with a request in Anthropic's format, which keeps each block apart."""
    shown = context["messages"][: len(context["messages"]) - later_messages]
    sent = [block for message in request.body["messages"] for block in message["content"]]
    blocks = blocks_of({"messages": shown})
    assert (context["model"], context["system"]) == (request.model, request.system)
    assert [(tool["name"].replace(".", "__"), tool["description"]) for tool in context["tools"]] == [
        (tool.name, tool.description) for tool in request.tools
    ]
    assert [block["type"].replace("context", "text") for block in blocks] == [block["type"] for block in sent]
    assert [block["text"] for block in blocks if "text" in block] == [
        block.get("text", block.get("thinking")) for block in sent if block["type"] in ("text", "thinking")
    ]
    assert [block["input"] for block in blocks if "input" in block] == [
        b["input"] for b in sent if "input" in b
    ]
    assert [block["output"] for block in blocks if "output" in block] == [
        result.text for message in request.messages for result in message.results
    ]


def dump(engine):
    with closing(sqlite3.connect(f"file:{engine.data}/brain.sqlite?mode=ro", uri=True)) as brain:
        tables = ("tasks", "turns", "messages", "records", "events", "recalls", "model_calls")
        return [brain.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_it_is_what_the_model_is_sent_while_running_waiting_and_idle(new_engine, fake, catalog, new_mcp):
    write_hooks(catalog, UserPromptSubmit=on(command("echo ran >> hook.log; echo Plan: pro")))
    engine = new_engine(CATALOG_DIR=catalog).start()
    Assets(engine, fake).connect(new_mcp("http", instructions="Echo with care.").entry)
    write_files(engine.workspace, {"AGENTS.md": "Use tabs."})
    fake.queue("Noted.")
    engine.turn("My walrus is called Wilma.", "earlier").completed()
    gate = Gate()
    fake.queue(
        Reply(thinking="Look.", calls=bash("echo one").calls),
        Reply(calls=bash(RISKY).calls, gate=gate),
        "Done.",
    )
    agent = {"system_prompt": "Help.", "tools": ["*"], "workspace_instructions": "AGENTS.md"}
    stream = engine.send("What is my walrus called?", agent=agent, context="Page: billing")

    gate.wait_reached()
    running = context_of(engine)
    assert_is_request(running, fake.requests[-1])
    assert "Use tabs." in running["system"] and "Echo with care." in running["system"]
    hidden = " ".join(block["text"] for block in blocks_of(running) if block["type"] == "context")
    assert "Wilma" in hidden and "Plan: pro" in hidden and "Page: billing" in hidden
    assert running["tokens"] == pytest.approx(fake.requests[-1].input_tokens, rel=0.25)

    gate.release()
    stream.until("hitl_request")
    waiting = context_of(engine)
    assert_is_request(waiting, fake.requests[-1], later_messages=1)
    assert blocks_of(waiting)[-1]["input"] == {"command": RISKY}

    engine.respond("yes")
    stream.finish().completed()
    engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"}).raise_for_status()
    engine.stop()
    engine.start()
    before = dump(engine), len(fake.requests), (engine.workspace / "hook.log").read_text()
    for task_id in "task", "fork":
        assert_is_request(context_of(engine, task_id), fake.requests[-1], later_messages=1)
    assert (dump(engine), len(fake.requests), (engine.workspace / "hook.log").read_text()) == before


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_after_compaction_it_has_the_summary_and_the_tool_for_the_rest(new_engine, fake):
    engine = new_engine(LLM_CONTEXT_WINDOW=12_000, MAX_TOKENS=500).start()
    fake.respond = lambda request: "Words. " * 250 if request.tools else "The notes."
    agent = {"system_prompt": "Talk.", "tools": ["read_file"]}
    strategies = set()
    for number in range(12):
        events = engine.turn(f"Message {number}. " * 300, agent=agent).completed()
        strategies |= {event["strategy"] for event in events.of("compaction_event")}

    context = context_of(engine)
    assert "summary" in strategies and blocks_of(context)[0]["source"] == "summary"
    assert_is_request(context, fake.requests[-1], later_messages=1)
    assert [tool["name"] for tool in context["tools"]] == ["read_file", "read_history"]
    assert context["tokens"] < context["context_window"] == 12_000


def test_it_has_the_profile_and_what_was_recalled_as_openais_format_has_them(engine, fake):
    engine.http.put("/memory/soul", json={"profile": ["I am vegetarian."]}).raise_for_status()
    fake.queue("Noted.", bash("echo one"), "Wilma.", "Hello.")
    engine.turn("My walrus is called Wilma.", "earlier").completed()
    engine.turn("What is my walrus called?").completed()
    request = fake.requests[-1]
    engine.turn("What is my walrus called?", "private", memory={"recall": False}).completed()

    context, private = context_of(engine), context_of(engine, "private")
    assert (context["system"], private["system"]) == (request.system, fake.requests[-1].system)
    assert [(tool["name"].replace(".", "__"), tool["input_schema"]) for tool in context["tools"]] == [
        (tool["function"]["name"], tool["function"]["parameters"]) for tool in request.body["tools"]
    ]
    sent = request.body["messages"][1:]
    assert [message["role"] for message in context["messages"][:-1]] == [message["role"] for message in sent]
    question = "\n\n".join(block["text"] for block in context["messages"][0]["content"])
    assert question == sent[0]["content"]
    assert "vegetarian" in context["system"] and "Wilma" in question
    assert "vegetarian" not in str(private) and "Wilma" not in str(private)


def test_it_is_masked_as_a_view(engine, fake):
    password = "hV7r2Qx9LmW4zT8c"
    write_files(engine.workspace, {"config": f"walrus {KEY}\npassword={password}\n"})
    fake.queue(bash("cat config"), f"It is {password}.")
    engine.turn("Read it.").completed()

    shown = engine.http.get("/tasks/task/context").text
    assert password in fake.requests[-1].raw.decode()
    assert "walrus" in shown and password not in shown and KEY not in shown


def test_a_task_with_no_messages_and_one_that_is_not_there(engine, fake):
    fake.queue("Hello.")
    [started] = engine.turn("Hi.").of("thread_lifecycle")[:1]
    engine.http.post("/tasks/task/rewind", json={"message_id": started["message_id"]}).raise_for_status()

    assert (context_of(engine)["messages"], context_of(engine)["system"]) == ([], fake.requests[0].system)
    assert engine.http.get("/tasks/other/context").json()["error"] == "TASK_NOT_FOUND"
