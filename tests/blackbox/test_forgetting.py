"""What is forgotten is in no later request, and in neither the database nor its log."""

import base64
import os

import pytest

from blackbox.support import memory
from blackbox.support.engine import wait_for
from blackbox.support.recall import PREAPPROVED, forgets_what_holds, remember, say
from blackbox.support.replies import RISKY, bash, call
from fakes.provider import PROVIDERS, Call, Gate, Reply, Stall

WORD = "zebrafinch"
SECRET = f"My locker password is {WORD}."


def in_file(engine, word=WORD):
    return word.encode() in memory.brain_bytes(engine).lower()


def spread(engine, fake):
    """Lets the word reach every place that can hold it."""
    calls = [
        Call("knowledge_write", {"content": f"The locker password is {WORD}."}),
        Call("working_memory_write", {"key": "locker", "value": f"it is\n{WORD}"}),
        Call("bash", {"command": f"echo {WORD}"}),
    ]
    say(engine, fake, SECRET, "told", Reply(thinking=f"So, {WORD}.", calls=calls), f"Noted: {WORD}.")
    say(engine, fake, "I also keep bees.", "told", f"Bees, and {WORD.title()} too.")
    assert WORD in say(engine, fake, "What opens my locker?", "asked", Reply(["It is zebra", "finch."])).text
    engine.http.post("/tasks/told/fork", json={"new_task_id": "fork"}).raise_for_status()
    assert in_file(engine)


def forget_through_route(engine, store="knowledge"):
    found = next(hit for hit in memory.search(engine, store, WORD) if "password is" in hit["content"])
    engine.http.delete(f"/memory/{store}/{found['id']}").raise_for_status()


def assert_gone(engine, fake):
    assert not in_file(engine)
    for task_id in ("told", "asked", "fork", "new"):
        assert WORD not in say(engine, fake, "The locker password?", task_id).text.lower()
        assert WORD not in engine.replay(task_id).finish().text.lower()
    assert "I also keep bees." in str(engine.task("told"))
    assert "I also keep bees." in memory.contents(engine, "episodes", "bees")


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_ask_it_to_forget_and_it_is_gone_from_the_file(engine, fake):
    spread(engine, fake)
    fake.queue(*forgets_what_holds(WORD), Reply(["I forgot zeb", "rafinch", " for good."], thinking="Done."))
    stream = engine.send(f"Forget {WORD}, please.", "forgetting")
    assert SECRET in stream.until("hitl_request")["question"]
    engine.respond("yes", "forgetting")
    assert stream.finish().completed().text.endswith(" for good.")

    assert WORD not in fake.requests[-1].text
    assert engine.replay("forgetting").finish().text == "I forgot [forgotten] for good."
    assert_gone(engine, fake)


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
@pytest.mark.parametrize("store", ["knowledge", "episodes"])
def test_the_routes_forget_as_thoroughly(engine, fake, store):
    spread(engine, fake)
    forget_through_route(engine, store)
    assert_gone(engine, fake)


def test_a_note_kept_in_ram_is_forgotten_too(new_engine, fake):
    engine = new_engine(USE_INMEMORY_WM="true").start()
    spread(engine, fake)
    forget_through_route(engine)
    assert_gone(engine, fake)


def test_a_refusal_erases_nothing(engine, fake):
    say(engine, fake, SECRET, "told")
    say(engine, fake, "Forget it", "other", *forgets_what_holds(WORD), "I may not.", approvals="deny")
    assert SECRET in memory.contents(engine, "episodes", WORD)


def test_a_crash_before_the_turn_ends_leaves_no_trace(engine, fake):
    spread(engine, fake)
    stall = Stall(after=1)
    fake.queue(*forgets_what_holds(WORD), Reply([f"{WORD} is ", "gone."], fault=stall), f"{WORD} is gone.")
    engine.send(f"Forget {WORD}.", "forgetting", **PREAPPROVED).until("text_delta")
    engine.kill()
    engine.start().replay("forgetting").finish().completed()
    assert_gone(engine, fake)


def test_a_turn_that_waits_loses_it_too(engine, fake):
    say(engine, fake, SECRET, "told")
    fake.queue(bash(f"{RISKY} {WORD}"), "Fine.")
    stream = engine.send("Clear my locker")
    stream.until("hitl_request")
    assert WORD in fake.requests[-1].text

    forget_through_route(engine, "episodes")
    assert not in_file(engine)
    engine.respond("no")
    stream.finish().completed()
    assert WORD not in fake.requests[-1].text


def test_a_reply_under_way_is_cleared_when_its_turn_ends(engine, fake):
    say(engine, fake, SECRET, "told")
    gate = Gate()
    fake.queue(Reply(f"It is {WORD}.", gate=gate))
    stream = engine.send("What opens my locker?")
    gate.wait_reached()
    forget_through_route(engine, "episodes")
    gate.release()
    stream.finish().completed()
    assert not in_file(engine)


def test_summaries_and_carried_requests_lose_it(new_engine, fake):
    engine = new_engine(LLM_CONTEXT_WINDOW=12_000, MAX_TOKENS=1000, LIGHT_MODEL="light").start()
    fake.respond = lambda request: f"Bees; {WORD} opens it." if request.model == "light" else "More. " * 1500
    engine.turn(SECRET).completed()
    while not engine.turn("And then?").completed().of("compaction_event"):
        pass
    assert fake.requests[-1].messages[0].text.count(WORD) == 2

    forget_through_route(engine, "episodes")
    assert not in_file(engine)
    assert "Bees; [forgotten] opens it." in say(engine, fake, "Next", "task").text


def test_a_summary_that_has_it_in_other_words_is_made_anew(new_engine, fake):
    engine = new_engine(LLM_CONTEXT_WINDOW=12_000, MAX_TOKENS=1000, LIGHT_MODEL="light").start()

    def summarise(request):
        return "A bird opens it." if WORD in request.text or "A bird" in request.text else "They keep bees."

    fake.respond = lambda request: summarise(request) if request.model == "light" else "More. " * 1500
    engine.turn(SECRET).completed()
    while not engine.turn("And then?").completed().of("compaction_event"):
        pass
    assert in_file(engine, "a bird opens")

    forget_through_route(engine, "episodes")
    assert not in_file(engine, "a bird opens")
    for _ in range(3):
        engine.turn("Next").completed()
    assert "They keep bees." in fake.requests[-1].text


def test_a_word_goes_with_the_last_message_that_holds_it(engine, fake):
    say(engine, fake, SECRET, "first", f"Ah, {WORD}.")
    say(engine, fake, f"Again, the password is {WORD}", "second")
    for task_id in ("first", "second"):
        assert in_file(engine)
        hits = memory.search(engine, "episodes", WORD)
        told = next(hit for hit in hits if (hit["task_id"], hit["speaker"]) == (task_id, "user"))
        engine.http.delete(f"/memory/episodes/{told['id']}").raise_for_status()
    assert not in_file(engine)


@pytest.mark.parametrize(
    ("message", "word"),
    [("我的储物柜密码是斑胸草雀。", "草雀"), ("Mein Kennwort: „Größenwahn“", "größenwahn")],
)
def test_other_scripts_are_forgotten(engine, fake, message, word):
    say(engine, fake, message, "told", f"«{word}»")
    say(engine, fake, "?", "told", message)
    episode = next(hit for hit in memory.search(engine, "episodes", word) if hit["speaker"] == "user")
    engine.http.delete(f"/memory/episodes/{episode['id']}").raise_for_status()
    assert not in_file(engine, word)


def test_a_forgotten_soul_change_leaves_every_task(engine, fake):
    message = f"Always greet me as {WORD}."
    say(engine, fake, message, "told", remember(message, type="soul", quotation=message), "Fine.")
    assert WORD in say(engine, fake, "Add two and two", "other").system
    say(engine, fake, "Forget my name", "forgetting", *forgets_what_holds(WORD), "Done.", **PREAPPROVED)
    assert not in_file(engine)
    assert WORD not in say(engine, fake, "And three", "other").text


def test_deleting_a_task_erases_it_and_what_only_it_taught(engine, fake):
    image = base64.b64encode(b"\x89PNG\r\n\x1a\n" + b"pixels of a locker" * 3).decode()
    media = [{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": image}}]
    bees = remember("The user keeps bees.")
    say(engine, fake, "I keep bees.", "other", bees, "Fine.")
    replies = remember(f"The locker password is {WORD}."), bees, bash("touch ~/mark-of-the-task"), "Fine."
    say(engine, fake, f"{SECRET} I keep bees, I do keep bees.", f"task-{WORD}", *replies, media=media)
    assert WORD in say(engine, fake, "What opens my locker?", "asked").text
    assert list(engine.data.rglob("mark-of-the-task"))

    stall = Stall()
    fake.queue(Reply("Never sent.", fault=stall))
    running = engine.send("Go on", f"task-{WORD}")
    stall.wait_reached()
    assert engine.http.delete(f"/tasks/task-{WORD}").json()["status"] == "deleted"

    assert running.finish().phases[-1] == "cancelled"
    assert not in_file(engine)
    assert image.encode() not in memory.brain_bytes(engine)
    assert memory.contents(engine, "knowledge", "bees") == ["The user keeps bees."]
    assert engine.http.delete(f"/tasks/task-{WORD}").json()["error"] == "TASK_NOT_FOUND"
    assert WORD not in say(engine, fake, "And my locker?", "asked").text
    wait_for(lambda: not any("mark-of-the-task" in files for _, _, files in os.walk(engine.data)))


def test_a_fork_and_its_source_outlive_each_other(engine, fake):
    say(engine, fake, SECRET, "told")
    for fork in ("first", "second"):
        engine.http.post("/tasks/told/fork", json={"new_task_id": fork}).raise_for_status()
    say(engine, fake, "Store that", "first", remember(SECRET), "Fine.")
    engine.http.delete("/tasks/first").raise_for_status()
    assert SECRET in memory.contents(engine, "episodes", WORD)

    engine.http.delete("/tasks/told").raise_for_status()
    assert SECRET in memory.contents(engine, "episodes", WORD)
    assert SECRET in say(engine, fake, "Go on", "second").text

    engine.http.delete("/tasks/second").raise_for_status()
    assert not in_file(engine)


def test_nothing_is_left_in_a_brain_whose_pages_have_moved(engine, fake):
    words = [f"xq{number}wombat" for number in range(40)]
    for number, word in enumerate(words):
        note = call("working_memory_write", key="k", value=word)
        say(
            engine,
            fake,
            f"Locker {'and ' * number * 7} has {word}",
            f"task{number % 7}",
            note,
            f"Ah, {word}.",
        )
    for word in words[::2]:
        found = [hit for hit in memory.search(engine, "episodes", word) if hit["content"].endswith(word)]
        engine.http.delete(f"/memory/episodes/{found[0]['id']}").raise_for_status()
    assert [word for word in words if in_file(engine, word)] == words[1::2]
