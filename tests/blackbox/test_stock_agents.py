"""The stock agents, and the workspace's instructions that the coder follows."""

import os

import pytest

from blackbox.support.engine import KEY
from blackbox.support.replies import RISKY, bash, call


@pytest.fixture
def prompt_of(fake):
    def run(engine, agent="coder"):
        fake.queue("Done.")
        engine.turn("Go", agent=agent).completed()
        return fake.requests[-1].system

    return run


def test_each_has_the_tools_of_its_trade(engine, fake, prompt_of):
    powers = {"bash", "write_file", "web_fetch"}
    for agent, expected in {
        "researcher": {"web_fetch"},
        "coder": powers,
        "analyst": {"bash", "write_file"},
        "writer": {"write_file", "web_fetch"},
    }.items():
        assert ("Commands run on Linux, in a sandbox" in prompt_of(engine, agent)) == ("bash" in expected)
        assert powers & set(fake.requests[-1].tool_names) == expected


def test_the_coder_gets_the_instructions_of_every_root(new_engine, tmp_path, prompt_of):
    second = tmp_path / "second"
    second.mkdir()
    engine = new_engine()
    engine.start(ALLOWED_ROOTS=f"{engine.workspace},{second}")
    assert "Workspace instructions" not in prompt_of(engine)

    (engine.workspace / "AGENTS.md").write_bytes(f"\ufeffUse {{tabs}}.\r\nAl\u200bways {KEY}\r\n".encode())
    (second / "RULES.md").write_text("Use spaces.")
    (second / "AGENTS.md").symlink_to("RULES.md")
    prompt = prompt_of(engine)
    assert f"{engine.workspace}/AGENTS.md\n\nUse {{tabs}}.\nAlways [REDACTED:engine-credential]\n" in prompt
    assert f"{second}/AGENTS.md\n\nUse spaces." in prompt
    assert "Use spaces." not in prompt_of(engine, "writer")


def test_a_long_file_is_cut_and_an_unusable_one_is_reported(engine, tmp_path, prompt_of):
    instructions = engine.workspace / "AGENTS.md"
    instructions.write_text("Start. " + "a" * 100_000 + " End.")
    prompt = prompt_of(engine)
    assert "Start." in prompt and "The file goes on" in prompt and " End." not in prompt

    outside = tmp_path / "outside"
    outside.write_text("Not for tools.")
    for create in (
        lambda: instructions.symlink_to(outside),
        lambda: os.mkfifo(instructions),
        lambda: instructions.write_text("Not for tools.", "utf-16"),
    ):
        instructions.unlink()
        create()
        prompt = prompt_of(engine)
        assert "Not read, since" in prompt and "Not for tools." not in prompt


def test_instructions_hold_for_a_turn_even_across_a_crash(engine, fake, prompt_of):
    (engine.workspace / "AGENTS.md").write_text("Use tabs.")
    fake.queue(call("write_file", path="AGENTS.md", content="Use spaces."), bash(RISKY), "Done.")
    stream = engine.send("Go", agent="coder", preapproved=["write_file"])
    request = stream.until("hitl_request")
    stream.close()
    engine.kill()
    engine.start().respond("no")
    engine.replay(last_event_id=request.id).finish().completed()
    [prompt] = {request.system for request in fake.requests}
    assert "Use tabs." in prompt
    assert "Use spaces." in prompt_of(engine)


def test_a_coder_that_is_delegated_to_gets_them_too(engine, fake):
    (engine.workspace / "AGENTS.md").write_text("Use tabs.")
    fake.queue(call("delegate", task="Tidy", agent="coder"), "Tidied.", "Done.")
    engine.turn("Go").completed()
    assert ["Use tabs." in request.system for request in fake.requests] == [False, True, False]


def test_the_field_takes_only_a_file_name(engine):
    agent = {"system_prompt": "Work.", "workspace_instructions": "../AGENTS.md"}
    response = engine.http.post("/execute", json={"task_id": "task", "message": "Go", "agent": agent})
    assert (response.status_code, response.json()["details"]["field"]) == (
        422,
        "agent.workspace_instructions",
    )
