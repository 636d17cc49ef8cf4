"""A shared word erases nothing, and what an erasure cannot place is named in its answer."""

import json

import pytest

from blackbox.support import memory
from blackbox.support.catalog import put_tool
from blackbox.support.erasure import MARK, erase, files_with, forget_fact, forget_message, item_with, texts
from blackbox.support.recall import PREAPPROVED, forgets_what_holds, recalled, remember, say
from blackbox.support.replies import bash, call

CODE = "invoice = load()\ndef total(invoice):\n    return invoice.sum\n"


def episodes(engine):
    return [item["content"] for item in memory.export(engine)["episodes"]]


def first_id(engine, task_id):
    return engine.task(task_id)["messages"][0]["id"]


def fork(engine, source, new_id, **fields):
    engine.http.post(f"/tasks/{source}/fork", json={"new_task_id": new_id, **fields}).raise_for_status()


def note(value):
    return call("working_memory_write", key="found", value=value)


@pytest.mark.parametrize(
    "reminder",
    [
        "Remind me to pay the plumber's invoice on Friday.",
        "Remind me to pay the plumber's invoice.",
        "Remind me to pay the overdue invoice.",
    ],
)
def test_a_reminder_takes_nothing_from_another_tasks_code(engine, fake, reminder):
    (engine.workspace / "billing.py").write_text(CODE)
    say(engine, fake, reminder, "a")
    steps = call("write_file", path="new.py", content=CODE), bash("grep -n invoice billing.py")
    assert recalled(
        say(engine, fake, "What must I pay heed to?", "b", *steps, "Each invoice is summed once.")
    )
    before, remembered = engine.task("b"), episodes(engine)[2:]
    forget_message(engine, "Remind me")
    assert (engine.task("b"), episodes(engine)) == (before, remembered)
    assert files_with(engine, "Remind me") == []


def test_the_result_of_a_cut_call_loses_only_an_echo(engine, fake):
    (engine.workspace / "birds.py").write_text("zebrafinch = load()\n")
    say(engine, fake, "My locker password is zebrafinch.", "a")
    steps = bash("echo zebrafinch"), bash("grep zebrafinch birds.py")
    assert recalled(say(engine, fake, "And my locker?", "b", *steps, "Fine."))
    request, echo, *rest = texts(engine, "b")
    forget_message(engine, "My locker password")
    assert texts(engine, "b") == [request, echo.replace("zebrafinch", MARK), *rest]


@pytest.mark.parametrize(
    ("old", "word", "message", "left"),
    [
        ("My daughter Philippa is 7.", "Philippa", "Forget that. My daughter Philippa is 8.", None),
        ("My daughter Philippa is 7.", "Philippa", "Forget that and note that Philippa is 8.", None),
        ("My daughter Philippa is 7.", "Philippa", "No, my daughter Philippa is 8.", None),
        (
            "I am allergic to penicillin.",
            "penicillin",
            "Forget that, my son is allergic to penicillin.",
            None,
        ),
        ("I am allergic to penicillin.", "penicillin", "Forget it. I am not allergic to penicillin.", None),
        (
            "My PIN is 774411.",
            "774411",
            "Forget my PIN, 774411. I like jazz.",
            f"Forget my PIN, {MARK}. I like jazz.",
        ),
        ("My PIN is 774411.", "774411", "Vergiss 774411, bitte.", f"Vergiss {MARK}, bitte."),
    ],
)
def test_a_correction_keeps_what_is_new(engine, fake, old, word, message, left):
    say(engine, fake, old, "told")
    search, _ = forgets_what_holds(word)
    forget = call("memory_forget", ids=[item_with(engine, "episodes", old)["id"]])
    say(engine, fake, message, "told", search, forget, "Done.", **PREAPPROVED)
    assert episodes(engine) == [left or message]
    assert texts(engine, "told")[:3] == [MARK, MARK, left or message]


def test_a_fact_leaves_the_sentences_that_share_its_value(engine, fake):
    booking, reply = "Book a table for Anna in Paris on Friday at 8.", "Booked in Paris, reference K7731."
    say(engine, fake, f"I live in Paris. {booking}", "told", remember("The user lives in Paris."), reply)
    assert forget_fact(engine, "Paris")["left"] == []
    assert episodes(engine) == [f"{MARK}. {booking}", reply]
    assert texts(engine, "told")[::2] == episodes(engine)
    assert files_with(engine, "live in Paris") == files_with(engine, "lives in Paris") == []


def test_a_fact_from_a_file_leaves_what_was_read(engine, fake):
    (engine.workspace / "db.py").write_text("import sqlalchemy\nengine = sqlalchemy.create_engine(url)\n")
    steps = call("read_file", path="db.py"), remember("The project uses sqlalchemy.")
    say(engine, fake, "I need a look at db.py", "told", *steps, "Done.")
    before = texts(engine, "told")
    forget_fact(engine, "sqlalchemy")
    assert texts(engine, "told") == before
    assert files_with(engine, "uses sqlalchemy") == []


@pytest.mark.parametrize(
    ("message", "fields", "left"),
    [
        ("I'm pregnant!", {}, MARK),
        ("I'm pregnant! I like jazz.", {"quotation": "pregnant"}, f"{MARK}! I like jazz."),
    ],
)
def test_a_paraphrase_takes_its_only_or_its_quoted_sentence(engine, fake, message, fields, left):
    say(engine, fake, message, "told", remember("The user is expecting a baby.", **fields), "Lovely!")
    _, *rest = texts(engine, "told")
    assert forget_fact(engine, "baby")["left"] == []
    assert texts(engine, "told") == [left, *rest]
    assert files_with(engine, "pregnant") == []


def test_a_source_whose_sentence_is_unknown_is_named(engine, fake):
    message = "I'm pregnant! I like jazz."
    say(engine, fake, message, "told", remember("The user is expecting a baby."), "Lovely!")
    before, episode_id = texts(engine, "told"), item_with(engine, "episodes", message)["id"]
    assert forget_fact(engine, "baby")["left"] == [
        {"task_id": "told", "message_id": first_id(engine, "told"), "episode_id": episode_id}
    ]
    assert texts(engine, "told") == before
    erase(engine, f"/memory/episodes/{episode_id}")
    assert files_with(engine, "pregnant") == []


def test_the_model_is_told_of_a_source_that_is_left(engine, fake):
    say(
        engine, fake, "I'm pregnant! I like jazz.", "told", remember("The user is expecting a baby."), "Good."
    )
    say(engine, fake, "Forget my news", "asking", *forgets_what_holds("baby"), "Done.", **PREAPPROVED)
    assert item_with(engine, "episodes", "pregnant")["id"] in fake.requests[-1].results[-1].text


def test_a_fact_takes_its_sentence_from_an_answer(engine, fake):
    fake.queue(call("ask_user", question="Any conditions?"), remember("The user has a bad heart."), "Fine.")
    stream = engine.send("Plan my training", "told")
    stream.until("hitl_request")
    engine.respond("I have a bad heart. I like hills.", "told")
    stream.finish().completed()
    request, _, *rest = texts(engine, "told")
    assert forget_fact(engine, "heart")["left"] == []
    assert texts(engine, "told") == [request, f"{MARK}. I like hills.", *rest]
    assert files_with(engine, "bad heart") == []


def test_a_message_takes_the_versions_that_it_replaced(engine, fake):
    say(engine, fake, "I keep bees.", "told")
    say(engine, fake, "My PIN is 774411 and I lke jaz.", "told", "A fine tuba.")
    for text in ("My PIN is 774411 and I lke jazz.", "My PIN is 774411 and I like jazz."):
        say(engine, fake, text, "told", edit_message_id=engine.task("told")["messages"][2]["id"])
    forget_message(engine, "I like jazz")
    assert texts(engine, "told") == ["I keep bees.", "Fine.", MARK, MARK]
    assert files_with(engine, "774411") == files_with(engine, "tuba") == []


def test_a_version_that_a_fork_holds_stays(engine, fake):
    say(engine, fake, "I keep bees.", "told")
    fork(engine, "told", "fork")
    say(engine, fake, "I like jazz.", "told", edit_message_id=first_id(engine, "told"))
    forget_message(engine, "jazz")
    assert texts(engine, "fork") == episodes(engine) == ["I keep bees.", "Fine."]


def test_a_message_that_was_rewound_is_no_version_of_the_next(engine, fake):
    say(engine, fake, "I keep bees.", "told")
    body = {"message_id": first_id(engine, "told")}
    engine.http.post("/tasks/told/rewind", json=body).raise_for_status()
    say(engine, fake, "I like jazz.", "told")
    [task] = forget_message(engine, "jazz")["tasks"]
    assert body["message_id"] not in task["messages_erased"]
    assert files_with(engine, "I keep bees.")


def test_a_value_goes_from_member_names(engine, fake):
    put_tool(engine, "show").raise_for_status()
    say(engine, fake, "My IBANs are DE4450010517 and DE9950010518. My password is zebrafinch.", "a")
    balances = {"DE4450010517": 1, "DE9950010518": 2, "cash": 3}
    show = call("show", zebrafinch=True, DE4450010517=True, balances=balances)
    assert recalled(
        say(engine, fake, "Which IBANs?", "b", show, json.dumps(balances), output_schema={"type": "object"})
    )
    forget_message(engine, "My IBANs")
    left = {MARK: 1, f"{MARK} 2": 2, "cash": 3}
    events = engine.replay("b").finish()
    assert events.of("tool_call")[0]["input"] == {"zebrafinch": True, MARK: True, "balances": left}
    assert events[-1]["output"] == left
    assert files_with(engine, "50010") == []


def test_an_edit_is_not_shown_the_notes_of_what_it_replaced(engine, fake):
    say(engine, fake, "My PIN is 774411.", "told", note("774411"), "Fine.")
    fork(engine, "told", "fork")
    request = say(engine, fake, "I like jazz.", "told", edit_message_id=first_id(engine, "told"))
    assert "<working_memory>" not in request.messages[-1].text
    forget_message(engine, "My PIN")
    assert texts(engine, "told") == ["I like jazz.", "Fine."]
    assert files_with(engine, "774411") == []


def test_a_retry_is_not_shown_the_notes_of_what_followed(engine, fake):
    say(engine, fake, "Hello", "told", note("a tuba"), "Fine.")
    say(engine, fake, "My PIN is 774411.", "told", note("774411"), "Fine.")
    say(engine, fake, "", "told", retry_message_id=first_id(engine, "told"))
    fork(engine, "told", "fork", message_id=first_id(engine, "told"))
    erase(engine, "/tasks/told")
    assert texts(engine, "fork") == ["Hello"]
    assert files_with(engine, "774411") == files_with(engine, "tuba") == []


def test_what_a_retry_recalls_does_not_keep_the_first_answer(engine, fake):
    say(engine, fake, "My locker password is zebrafinch.", "told")
    say(engine, fake, "What opens my locker?", "first", "The gymnasium door takes zebrafinch.")
    say(engine, fake, "Anything on a gymnasium?", "second", "Try zebrafinch on that locker.")
    retry = say(engine, fake, "", "first", retry_message_id=first_id(engine, "first"))
    assert "Try zebrafinch" in retry.text
    forget_message(engine, "My locker password")
    assert texts(engine, "second") == ["Anything on a gymnasium?", f"Try {MARK} on that locker."]
    assert files_with(engine, "zebrafinch") == []
