"""Work that is done in slices or on a worker, because its task is long or its media large, stays whole."""

import json
import os
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from blackbox.support.ag_ui import user
from blackbox.support.ai_sdk import ui_message
from blackbox.support.engine import wait_for
from blackbox.support.erasure import files_with, forget_message, item_with
from blackbox.support.images import block, png
from blackbox.support.memory import contents
from blackbox.support.recall import remember
from blackbox.support.replies import RISKY, bash, call, delegate, said
from blackbox.support.rewind import ask_to_rewind, rewind, work
from blackbox.support.volume import MIB, Volume
from fakes.provider import Call, Reply

FACT = "The deploy target is Zanzibar"
HIDDEN_MESSAGES = "messages JOIN tasks ON tasks.key = task WHERE root = task"


@pytest.fixture
def engine(new_engine):
    return new_engine(LLM_CONTEXT_WINDOW=1_000_000).start()


def count(engine, rows):
    with closing(sqlite3.connect(f"file:{engine.data}/brain.sqlite?mode=ro", uri=True)) as brain:
        return brain.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def post_chat(engine, length, last="Go on."):
    """Posts that many earlier messages, always the same ones, and one more."""
    messages = [ui_message(("user", "assistant")[n % 2], f"Line {n}.", str(n)) for n in range(length)]
    body = {"id": "task", "messages": [*messages, ui_message("user", last, last)]}
    return engine.http.post("/ai-sdk/chat", json=body)


def kill_during(engine, request, rows):
    """Kills the Engine as soon as `rows` shows that the request is under way, and starts it again."""
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(request)
        wait_for(lambda: count(engine, rows) or answer.done())
        engine.kill()
    engine.start()


def facts(engine):
    return contents(engine, "knowledge", "deploy target")


def film(seed):
    return block(random.Random(seed).randbytes(1_500_000), "video/mp4", "video")


def test_an_import_and_a_fork_are_whole_or_absent_after_a_kill(engine, fake):
    fake.respond = "Answer."
    kill_during(engine, lambda: post_chat(engine, 2000), HIDDEN_MESSAGES)
    assert "Answer." in post_chat(engine, 2000).text
    messages = engine.task()["messages"]
    assert [message["content"][0]["text"] for message in messages[:-2]] == [f"Line {n}." for n in range(2000)]

    def fork():
        return engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"})

    kill_during(engine, fork, HIDDEN_MESSAGES)
    assert fork().status_code in (200, 409)
    assert engine.task("fork")["messages"] == engine.task()["messages"] == messages
    wait_for(lambda: count(engine, "tasks") == 2)
    assert count(engine, "messages") == 2 * len(messages)


def test_what_is_forgotten_during_a_fork_is_in_neither_task(engine, fake):
    fake.respond = "Answer."
    post_chat(engine, 1000, "My cat is called Quillfeather.").raise_for_status()
    item = item_with(engine, "episodes", "Quillfeather")["id"]
    with ThreadPoolExecutor(1) as pool:
        forked = pool.submit(engine.http.post, "/tasks/task/fork", json={"new_task_id": "fork"})
        wait_for(lambda: count(engine, HIDDEN_MESSAGES) or forked.done())
        engine.http.delete(f"/memory/episodes/{item}").raise_for_status()
    forked.result().raise_for_status()
    assert files_with(engine, "Quillfeather") == []
    assert engine.task("fork")["messages"] == engine.task()["messages"]


def test_half_a_fork_that_a_full_disk_left_goes_with_the_next_erasure(new_engine, fake):
    fake.respond = "Answer."
    engine = new_engine(LLM_CONTEXT_WINDOW=1_000_000)
    with closing(Volume(engine, 40 * MIB)) as volume:
        post_chat(engine.start(), 4000).raise_for_status()
        # A restart empties the log, so that the fork needs new space.
        engine.stop()
        engine.start()
        reserve = volume.path / "brain.sqlite-reserve"
        wait_for(lambda: reserve.exists() and reserve.stat().st_size > 0)
        os.truncate(reserve, 0)
        volume.fill()
        os.truncate(volume.filler, volume.filler.stat().st_size - MIB)
        assert engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"}).status_code == 503
        wait_for(lambda: any("could not be dropped" in line["message"] for line in engine.log))

        volume.filler.unlink()
        engine.http.delete("/tasks/task").raise_for_status()
        assert [file.name for file in volume.path.glob("brain*") if b"Line 0." in file.read_bytes()] == []


def test_memory_keeps_what_a_fork_copies_while_its_source_is_rewound(engine, fake):
    fake.queue(remember(FACT))
    fake.respond = "Answer."
    post_chat(engine, 4000, FACT).raise_for_status()
    last = engine.task()["messages"][4000]["id"]
    with ThreadPoolExecutor(1) as pool:
        forked = pool.submit(engine.http.post, "/tasks/task/fork", json={"new_task_id": "fork"})
        wait_for(lambda: count(engine, "tasks") == 2)
        report = rewind(engine, last)
    forked.result().raise_for_status()
    assert report["memory"]["removed"] == [] and facts(engine) == [FACT]


def test_copies_of_a_post_that_arrive_together_steer_once(engine, fake):
    fake.queue(bash(RISKY))
    fake.respond = "Done."
    waiting = engine.send("Clean up.")
    request = waiting.until("hitl_request")
    resume = [{"interruptId": request["request_id"], "status": "resolved", "payload": {"approved": False}}]
    body = {"threadId": "task", "runId": "1", "messages": [user("Use green. " * 200_000)], "resume": resume}
    content = json.dumps(body)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: engine.http.post("/ag-ui", content=content), range(6)))
    waiting.finish().completed()
    assert sum("Use green." in str(message) for message in engine.task()["messages"]) == 1


def test_an_image_that_only_a_sub_agent_saw_goes_with_its_task(engine, fake):
    (engine.workspace / "photo.png").write_bytes(png(8, 8, seed=1))
    fake.queue("Kept.", delegate("Look."), call("read_file", path="photo.png"), "Noise.", "Done.")
    kept = block(png(8, 8, seed=2))
    engine.turn("Keep this.", "other", media=[kept]).completed()
    engine.turn("Go.").completed()
    assert fake.requests[-2].media
    engine.http.delete("/tasks/task").raise_for_status()
    assert count(engine, "media") == 1 and engine.task("other")["messages"][0]["content"][1] == kept


@pytest.mark.parametrize("move", ["rewind", "edit"])
def test_memory_follows_a_long_move_that_a_kill_interrupted(engine, fake, move):
    fake.queue(remember(FACT))
    fake.respond = "Answer."
    post_chat(engine, 2000, FACT).raise_for_status()
    first = engine.task()["messages"][0]["id"]
    assert FACT in [item["text"] for item in rewind(engine, first, dry_run=True)["memory"]["removed"]]
    assert facts(engine) == [FACT]

    if move == "rewind":
        kill_during(engine, lambda: ask_to_rewind(engine, first), "unfollowed_moves")
        engine.turn("What is the deploy target?").completed()
    else:
        kill_during(engine, lambda: engine.turn("Deploy target?", edit_message_id=first), "unfollowed_moves")
        engine.replay().finish().completed()
    assert facts(engine) == [] and "Zanzibar" not in said(fake.requests[-1])
    assert len(engine.task()["messages"]) == 2


def test_a_long_turn_goes_on_without_what_was_forgotten_meanwhile(engine, fake):
    fake.queue("Noted.", bash(RISKY), "Done.")
    post_chat(engine, 1200, "My cat is called Quillfeather.").raise_for_status()
    waiting = engine.send("Clean up.")
    waiting.until("hitl_request")
    item = item_with(engine, "episodes", "Quillfeather")["id"]
    engine.http.delete(f"/memory/episodes/{item}").raise_for_status()
    engine.respond("no").raise_for_status()
    waiting.finish()

    before, after = (said(request) for request in fake.requests[1:])
    assert "Quillfeather" in before and "Quillfeather" not in after
    assert after.count("Line ") == before.count("Line ") == 1200


def test_a_file_that_was_read_long_ago_counts_only_on_its_own_branch(engine, fake):
    def overwrite():
        fake.queue(call("write_file", path="file", content="mine"), "Done.")
        return engine.turn("Write.").completed().of("tool_result")[0].get("error", "")

    file = engine.workspace / "file"
    file.write_text("first")
    work(engine, fake, call("read_file", path="file"))
    file.write_text("second")
    rewind(engine, work(engine, fake, call("read_file", path="file")))
    fake.queue(Reply(calls=[Call("unknown", {"number": number}) for number in range(220)]), "Done.")
    engine.turn("Pass the time.").completed()
    assert overwrite() and file.read_text() == "second"

    work(engine, fake, call("read_file", path="file"))
    fake.queue(Reply(calls=[Call("unknown", {"other": number}) for number in range(220)]), "Done.")
    engine.turn("Pass the time.").completed()
    assert not overwrite() and file.read_text() == "mine"
    wait_for(lambda: count(engine, "records") == 0)


def test_a_long_sub_agent_is_kept_for_a_recording(engine, fake):
    steps = [call("find", pattern=f"name-{number}") for number in range(10)]
    fake.queue(delegate("Search."), *steps, "Found nothing.", bash(RISKY), "Done.")
    waiting = engine.send("Go.")
    waiting.until("hitl_request")
    kept = "past_steps WHERE kind = 'message'"
    assert (count(engine, kept), count(engine, "messages")) == (22, 4)
    engine.kill_and_restart()
    engine.respond("no").raise_for_status()
    engine.replay().finish().completed()
    assert count(engine, kept) == 22


@pytest.mark.parametrize("fake", ["gemini"], indirect=True)
def test_large_media_comes_back_whole_by_every_route_and_goes_with_its_task(engine, fake):
    fake.respond = "Seen."
    films = [film(1), film(2)]
    assert engine.http.post(
        "/execute", json={"task_id": "task", "message": "x", "media": films, "timezone": "Nowhere"}
    ).is_error
    assert count(engine, "media") == count(engine, "tasks") == 0

    engine.turn("Look.", media=films).completed()
    engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"}).raise_for_status()
    engine.http.delete("/tasks/task").raise_for_status()
    engine.turn("And again.", "fork", media=films[:1]).completed()
    data = [each["source"]["data"] for each in films]
    assert [media.data for media in fake.requests[-1].media] == [*data, data[0]]

    assert engine.task("fork")["messages"][0]["content"][1:] == films
    parts = engine.http.get("/ai-sdk/chat/fork/messages").json()[0]["parts"][1:]
    assert [part["url"].partition(",")[2] for part in parts] == data
    frames = engine.http.post("/ag-ui", json={"threadId": "fork", "runId": "1", "messages": []}).text.split(
        "\n\n"
    )
    parts = json.loads(frames[1].removeprefix("data: "))["messages"][0]["content"][1:]
    assert [part["source"]["value"] for part in parts] == data

    engine.http.delete("/tasks/fork").raise_for_status()
    assert count(engine, "media") == count(engine, "media_parts") == 0


@pytest.mark.parametrize("fake", ["gemini"], indirect=True)
def test_large_media_goes_with_a_forgotten_message_unless_another_task_has_it(engine, fake):
    fake.respond = "Seen."
    engine.turn("Keep this.", "kept", media=[film(1)], memory={"store": False}).completed()
    parts = count(engine, "media_parts")
    engine.turn("Look at both.", media=[film(1), film(2)]).completed()
    forget_message(engine, "Look at both.")
    assert (count(engine, "media"), count(engine, "media_parts")) == (1, parts)
    assert engine.task("kept")["messages"][0]["content"][1:] == [film(1)]
