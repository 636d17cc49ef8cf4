"""Titles, metadata, filters, search and branches."""

import pytest

from blackbox.support.ai_sdk import ui_message
from blackbox.support.engine import KEY
from blackbox.support.erasure import MARK, files_with, forget_message
from blackbox.support.replies import bash, call
from blackbox.support.rewind import rewind
from fakes.provider import Gate, Reply

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def say(engine, fake, message, task_id="task", reply="Noted.", **fields):
    """Returns the id of the user's message."""
    fake.queue(reply)
    return engine.turn(message, task_id, **fields).completed()[0]["message_id"]


def listed(engine, **filters):
    return [
        task["task_id"]
        for task in engine.http.get("/tasks", params=filters).raise_for_status().json()["tasks"]
    ]


def patch(engine, **fields):
    return engine.http.patch("/tasks/task", json=fields)


def branch(engine, message_id, **parameters):
    return engine.http.get("/tasks/task", params={"branch": message_id, **parameters})


def texts(task):
    return [message["content"][0]["text"] for message in task["messages"]]


def test_a_title_comes_from_the_first_message_without_a_model_call(engine, fake):
    titles = {
        "  Plan a trip\r\n\nto   Lisbon ": "Plan a trip to Lisbon",
        "words " * 40: " ".join(["words"] * 13) + "…",
        "漢" * 80: "漢" * 80,
        "漢" * 81: "漢" * 79 + "…",
    }
    for number, (message, title) in enumerate(titles.items()):
        say(engine, fake, message, str(number))
        assert engine.task(str(number))["title"] == title
    assert len(fake.requests) == len(titles)

    say(engine, fake, "x" * 60 + " " + TOKEN, "secret")
    assert "ghp_" not in engine.task("secret")["title"]


def test_a_derived_title_follows_an_edit_a_rewind_and_forgetting(engine, fake):
    first = say(engine, fake, "Lisbon")
    edited = say(engine, fake, "Porto", edit_message_id=first)
    say(engine, fake, "And the weather?")
    assert engine.task()["title"] == "Porto"
    rewind(engine, edited)
    assert engine.task()["title"] is None
    say(engine, fake, "My locker code is zebrafinch.")
    forget_message(engine, "zebrafinch")
    assert engine.task()["title"] == MARK


def test_a_derived_title_skips_a_greeting_or_an_attachment_and_still_follows(engine, fake):
    fake.queue("Noted.")
    messages = [ui_message("assistant", "Hello!"), ui_message("user", "Lisbon")]
    engine.http.post("/ai-sdk/chat", json={"id": "task", "messages": messages}).raise_for_status()
    assert engine.task()["title"] == "Lisbon"
    edited = say(engine, fake, "Porto", edit_message_id=engine.task()["messages"][1]["id"])
    assert engine.task()["title"] == "Porto"
    rewind(engine, edited)
    assert engine.task()["title"] is None

    note = {"type": "document", "source": {"type": "base64", "media_type": "text/plain", "data": "SGku"}}
    say(engine, fake, "", "note", media=[note])
    say(engine, fake, "What does it say?", "note")
    assert engine.task("note")["title"] == "What does it say?"


def test_forgetting_cuts_a_given_title_and_no_other(engine, fake):
    say(engine, fake, "Fix the gate.", "other", title="The gate at QX-4471")
    say(engine, fake, "My locker code is ZK-9902.", title="Locker ZK-9902", metadata={"folder": "gym"})
    other = engine.task("other")
    answer = forget_message(engine, "ZK-9902")
    assert [(task["task_id"], task["title_changed"]) for task in answer["tasks"]] == [("task", True)]
    assert (engine.task()["title"], engine.task()["metadata"]) == (f"Locker {MARK}", {"folder": "gym"})
    assert engine.task("other") == other
    assert files_with(engine, "ZK-9902") == []


def test_labels_last_merge_and_pass_to_a_fork(engine, fake):
    say(engine, fake, "Hello", title="Trip", metadata={"folder": "travel", "pinned": "yes"})
    say(engine, fake, "Again", metadata={"colour": "blue"})
    assert "travel" not in fake.requests[-1].text
    changed = patch(engine, metadata={"pinned": None, "key": KEY}).raise_for_status().json()
    metadata = {"folder": "travel", "colour": "blue", "key": "[REDACTED:engine-credential]"}
    assert (changed["title"], changed["metadata"]) == ("Trip", metadata)

    engine.kill()
    engine.start()
    fork = engine.http.post("/tasks/task/fork", json={"new_task_id": "copy"}).json()
    assert (fork["title"], fork["metadata"]) == ("Trip", metadata)
    assert patch(engine, title="").json()["title"] == "Hello"
    assert engine.task("copy")["title"] == "Trip"
    assert engine.http.patch("/tasks/none", json={"title": "x"}).status_code == 404


def test_bad_labels_are_refused_and_change_nothing(engine, fake):
    say(engine, fake, "Hello", metadata={"kept": "yes"})
    before = engine.task()
    for fields, named in [
        ({"title": 7}, "title"),
        ({"title": "é" * 513}, "title"),
        ({"metadata": ["a"]}, "metadata"),
        ({"metadata": {"count": 3}}, "metadata.count"),
        ({"metadata": {"long": "x" * 513}}, "metadata.long"),
        ({"metadata": {"": "x"}}, "metadata"),
        ({"title": "New", "metadata": {str(number): "x" for number in range(16)}}, "metadata"),
    ]:
        for answer in (
            patch(engine, **fields),
            engine.http.post("/execute", json={"task_id": "task", "message": "Hi", **fields}),
        ):
            assert (answer.status_code, answer.json()["details"]["field"]) == (422, named)
    assert engine.task() == before
    assert patch(engine, title="é" * 512).status_code == 200


def test_search_reads_titles_and_what_was_said(engine, fake):
    say(engine, fake, "Plan a trip", "trip", "Take the tram in LISBON.", title="Holiday")
    say(engine, fake, "Größe der Straße, 100% sicher", "german")
    say(engine, fake, "東京の天気は？", "tokyo")
    typo = say(engine, fake, "About walruses", "edited")
    say(engine, fake, "About otters", "edited", edit_message_id=typo)
    fake.queue(bash("echo narwhal"), "Done.")
    engine.turn("Run it", "tool", context="beluga").completed()

    for words, tasks in {
        "lisb": ["trip"],
        "holiday  plan tram": ["trip"],
        "holiday otters": [],
        "GRÖSSE strasse": ["german"],
        "%": ["german"],
        "天気": ["tokyo"],
        "otters": ["edited"],
        "walruses": [],
        "narwhal": [],
        "beluga": [],
        '"a" OR *': [],
        " ": ["tool", "edited", "tokyo", "german", "trip"],
    }.items():
        assert listed(engine, q=words) == tasks, words


def test_filters_combine_and_page(engine, fake):
    for number in range(5):
        say(
            engine,
            fake,
            f"Chat {number}",
            str(number),
            metadata={"a.b[0]": "even" if number % 2 == 0 else "odd"},
        )
    fake.queue(call("ask_user", question="Which?"))
    engine.send("Chat and ask", "asks", metadata={"a.b[0]": "even"}).until("hitl_request")
    gate = Gate()
    fake.queue(Reply("Slowly.", gate=gate))
    engine.send("Chat slowly", "runs")
    gate.wait_reached()

    assert listed(engine, status="running") == ["runs"]
    [waiting] = engine.http.get("/tasks", params={"status": "waiting"}).json()["tasks"]
    assert (waiting["task_id"], waiting["pending"][0]["question"]) == ("asks", "Which?")
    filters = {"status": "idle", "metadata[a.b[0]]": "even", "q": "chat", "limit": 2}
    page = engine.http.get("/tasks", params=filters).json()
    assert [task["task_id"] for task in page["tasks"]] == ["4", "2"]
    assert listed(engine, **filters, cursor=page["next_cursor"]) == ["0"]
    assert listed(engine, **{"metadata[missing]": ""}) == []
    gate.release()


@pytest.mark.parametrize("query", ["status=done", "metadata=x", "metadata.folder=x", "q=" + "x" * 1001])
def test_a_bad_filter_is_refused(engine, query):
    assert engine.http.get(f"/tasks?{query}").status_code == 422


def test_each_reply_has_its_model_and_usage(engine, fake):
    fake.queue(bash("true"), "Done.")
    calls = engine.turn("Go").completed().of("usage")
    engine.http.post("/tasks/task/fork", json={"new_task_id": "copy"}).raise_for_status()
    for task in engine.task(), engine.task("copy"):
        replies = [message for message in task["messages"] if "usage" in message]
        assert [message["role"] for message in replies] == ["assistant", "assistant"]
        for reply, spent in zip(replies, calls, strict=True):
            assert reply["model"] == spent["model"]
            assert reply["usage"] == {name: spent[name] for name in reply["usage"]}


def test_edits_and_retries_leave_branches_that_can_be_read_and_forked(engine, fake):
    say(engine, fake, "one", reply="A.")
    two = say(engine, fake, "two", reply="B.")
    say(engine, fake, "three", reply="C.")
    assert engine.task()["branches"] == []
    assert texts(branch(engine, two).json()) == texts(engine.task())

    deux = say(engine, fake, "deux", reply="D.", edit_message_id=two)
    first_reply = engine.task()["messages"][-1]["id"]
    say(engine, fake, None, reply="E.", retry_message_id=deux)
    task = engine.task()
    ids = [message["id"] for message in task["messages"]]
    assert [message.get("versions") for message in task["messages"]] == [
        None,
        None,
        [two, deux],
        [first_reply, ids[3]],
    ]
    assert task["branches"] == [
        {"message_id": first_reply, "parent_id": deux},
        {"message_id": two, "parent_id": ids[1]},
    ]

    old = branch(engine, two).json()
    assert texts(old) == ["one", "A.", "two", "B.", "three", "C."]
    assert old["messages"][2]["versions"] == [two, deux]
    assert texts(branch(engine, first_reply, limit=2).json()) == ["deux", "D."]
    assert branch(engine, "msg-none").status_code == 404
    assert engine.task() == task
    fork = {"new_task_id": "copy", "message_id": old["messages"][-1]["id"]}
    engine.http.post("/tasks/task/fork", json=fork).raise_for_status()
    assert texts(engine.task("copy")) == texts(old)


def test_what_a_rewind_took_back_is_no_branch(engine, fake):
    say(engine, fake, "one")
    two = say(engine, fake, "two")
    deux = say(engine, fake, "deux", edit_message_id=two)
    before = engine.task()
    undo = rewind(engine, deux)["rewind_id"]
    say(engine, fake, "zwei")
    task = engine.task()
    assert (task["branches"], task["messages"][2].get("versions")) == ([], None)
    assert branch(engine, two).status_code == 404

    rewind(engine, undo=undo)
    assert (engine.task()["messages"], engine.task()["branches"]) == (before["messages"], before["branches"])
