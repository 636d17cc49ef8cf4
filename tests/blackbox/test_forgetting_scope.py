"""An erasure takes what the records show to be its target, and nothing else."""

import json

import pytest

from blackbox.support import memory
from blackbox.support.engine import wait_for
from blackbox.support.erasure import (
    MARK,
    erase,
    files_with,
    forget_fact,
    forget_message,
    item_with,
    snapshot,
    texts,
)
from blackbox.support.recall import PREAPPROVED, forgets_what_holds, recalled, remember, say
from blackbox.support.replies import bash, call, until_exists
from fakes.provider import PROVIDERS, Call, Gate, Reply

THREE_THINGS = "I am allergic to peanuts. I work at Initrode. Always answer in French."


def fork(engine, source, new_id, **fields):
    engine.http.post(f"/tasks/{source}/fork", json={"new_task_id": new_id, **fields}).raise_for_status()


def contents(engine, store):
    return [item["content"] for item in memory.export(engine)[store]]


def learn(engine, fake, **lessons):
    fake.queue(json.dumps(lessons))
    return engine.http.post("/admin/learning/run").raise_for_status().json()


def test_deleting_a_task_leaves_those_that_share_its_words(engine, fake):
    subjects = ["dog", "boat", "band", "street"]
    for subject in subjects:
        request = say(
            engine, fake, f"Which name suits my {subject}?", subject, f"A {subject} is best called Rex."
        )
        assert bool(recalled(request)) == (subject != "dog")
    before = snapshot(engine)
    erase(engine, "/tasks/dog")
    after = snapshot(engine)
    assert after["tasks"] == {subject: before["tasks"][subject] for subject in subjects[1:]}
    assert after["export"]["episodes"] == before["export"]["episodes"][2:]
    assert files_with(engine, "suits my dog") == []


def test_a_task_that_recalled_a_message_loses_only_its_copy(engine, fake):
    code = "tax = 12\n\ndef due():\n    return tax  # may change\n"
    (engine.workspace / "rates.py").write_text(code)
    say(engine, fake, "Remind me about my tax return on May 12.", "a")
    reply = "The tax is 12, and the function may return it tomorrow."
    request = say(
        engine, fake, "Which tax does rates.py return?", "b", call("read_file", path="rates.py"), reply
    )
    assert "May 12" in recalled(request)[0]["text"]
    before = engine.task("b")

    [changed] = [task for task in forget_message(engine, "Remind me")["tasks"] if task["task_id"] == "b"]
    assert changed["recalled_copies"]
    assert changed["messages_changed"] == changed["messages_erased"] == []
    assert engine.task("b") == before
    assert reply in contents(engine, "episodes")
    assert files_with(engine, "May 12") == []


@pytest.mark.parametrize("mark", [MARK, "[REDACTED:secret]"])
def test_a_search_for_a_mark_runs(engine, fake, mark):
    (engine.workspace / "rates.py").write_text(f"tax = {mark}\n")
    say(engine, fake, "Go", "task", bash(f"grep -rlF '{mark}' . | sort"), "Fine.")
    assert fake.requests[-1].results[-1].text == "./rates.py\n[exit code 0]"


@pytest.mark.parametrize(
    "write",
    [
        call("write_file", path="rates.py", content=f"{MARK} = {MARK}\n"),
        call("write_file", path="new.py", content=f"tax = {MARK}\n"),
        call("edit_file", path="rates.py", old_text="12", new_text=MARK),
        call("edit_file", path="rates.py", old_text=f"# {MARK}", new_text=f"{MARK} {MARK}"),
        bash(f"echo 'tax = {MARK}' > rates.py"),
        bash(f"patch rates.py <<'END'\n@@ -1 +1 @@\n-tax = 12 # {MARK}\n+tax = {MARK}\nEND"),
        bash(f"python3 tool.py 'tax = {MARK}'"),
        bash(f"cat > rates.py <<'END'\ntax = {MARK}\nEND"),
    ],
)
def test_a_write_that_adds_the_mark_is_refused(engine, fake, write):
    (engine.workspace / "rates.py").write_text(f"tax = 12 # {MARK}\n")
    say(engine, fake, "Go", "task", call("read_file", path="rates.py"), write, "Fine.", preapproved=["bash"])
    assert "permission_denied" in fake.requests[-1].results[-1].text
    assert MARK in fake.requests[-1].results[-1].text
    assert {file.name: file.read_text() for file in engine.workspace.iterdir()} == {
        "rates.py": f"tax = 12 # {MARK}\n"
    }


@pytest.mark.parametrize(
    "write",
    [
        call("write_file", path="rates.py", content=f"tax = 13 # {MARK}\n"),
        call("edit_file", path="rates.py", old_text=f"12 # {MARK}", new_text=f"13 # {MARK}"),
    ],
)
def test_a_file_that_has_the_mark_can_still_be_written(engine, fake, write):
    (engine.workspace / "rates.py").write_text(f"tax = 12 # {MARK}\n")
    say(engine, fake, "Go", "task", call("read_file", path="rates.py"), write, "Fine.")
    assert (engine.workspace / "rates.py").read_text() == f"tax = 13 # {MARK}\n"


def teach_three_things(engine, fake, how, message):
    allergy = {"subject": "user", "content": "The user is allergic to peanuts."}
    employer = {
        "subject": "user",
        "content": "The user works at Initrode.",
        "attribute": "employer",
        "value": "Initrode",
    }
    rule = {"content": "Answer in French.", "quotation": "always answer in French"}
    reply = "No peanuts, then. Initrode is a fine firm. French it is."
    if how == "tools":
        writes = [Call("knowledge_write", fields) for fields in (allergy, employer, rule | {"type": "rule"})]
        say(engine, fake, message, "told", Reply(calls=writes), reply)
        return
    say(engine, fake, message, "told", reply)
    quotations = (
        [message] * 2 if how == "learning that quotes it all" else ["allergic to peanuts", "work at Initrode"]
    )
    facts = [allergy | {"quotation": quotations[0]}, employer | {"quotation": quotations[1]}]
    summary = "They avoid peanuts. Their employer is Initrode."
    assert learn(engine, fake, facts=facts, rules=[rule], summary=summary)["rejected"] == 0


@pytest.mark.parametrize("how", ["tools", "learning", "learning that quotes it all"])
def test_a_fact_takes_its_sentence_and_leaves_its_siblings(engine, fake, how):
    teach_three_things(engine, fake, how, THREE_THINGS)
    assert "Initrode" in say(engine, fake, "Where do I work, and what am I allergic to?", "asked").text
    forget_fact(engine, "Initrode")

    left = f"I am allergic to peanuts. {MARK}. Always answer in French."
    said = texts(engine, "told")
    assert (said[0], said[-1]) == (left, f"No peanuts, then. {MARK} is a fine firm. French it is.")
    assert contents(engine, "knowledge") == ["The user is allergic to peanuts.", "Always answer in French."]
    assert contents(engine, "episodes")[:2] == [left, said[-1]]
    assert left in memory.contents(engine, "episodes", "peanuts")
    assert how == "tools" or f"They avoid peanuts. Their employer is {MARK}." in contents(engine, "episodes")
    assert files_with(engine, "Initrode") == []


@pytest.mark.parametrize("how", ["tools", "learning"])
def test_siblings_outlive_a_sentence_that_they_share(engine, fake, how):
    teach_three_things(
        engine, fake, how, "I am allergic to peanuts, I work at Initrode, and always answer in French."
    )
    forget_fact(engine, "works at Initrode")
    assert texts(engine, "told")[0] == MARK
    assert contents(engine, "knowledge") == [
        "The user is allergic to peanuts.",
        f"I am allergic to peanuts, I work at {MARK}, and always answer in French.",
    ]
    assert files_with(engine, "Initrode") == []


def test_the_facts_of_one_message_can_be_forgotten_one_by_one(engine, fake):
    message = "My door code is 4471. My bank PIN is 9035. My cat is grey."
    facts = remember("The user's door code is 4471."), remember("The user's bank PIN is 9035.")
    say(engine, fake, message, "told", *facts, "Fine.")
    say(engine, fake, "Is my cat grey?", "asked", "Yes; try 4471 or 9035.")
    forget_fact(engine, "4471")
    assert texts(engine, "asked")[-1] == f"Yes; try {MARK} or 9035."
    forget_fact(engine, "9035")
    assert texts(engine, "asked")[-1] == f"Yes; try {MARK} or {MARK}."
    assert texts(engine, "told")[0] == f"{MARK}. {MARK}. My cat is grey."


@pytest.mark.parametrize(
    ("message", "fact", "left"),
    [
        ("Hello. I am vegan. Bye.", {"content": "The user follows a vegan diet."}, f"Hello. {MARK}. Bye."),
        (
            "I am allergic to cats. I am allergic to eggs.",
            {"content": "Is allergic to eggs."},
            f"I am allergic to cats. {MARK}",
        ),
        (
            "My doctor is Dr. Okonkwo. See you.",
            {"content": "Their doctor is Dr. Okonkwo.", "attribute": "doctor", "value": "Dr. Okonkwo"},
            f"{MARK}. See you.",
        ),
        (
            "My favourite colour is blue.\r\nThe sky is blue.",
            {"content": "Their favourite colour is blue.", "attribute": "colour", "value": "blue"},
            f"{MARK}.\r\nThe sky is blue.",
        ),
        (
            "I live at 14 St. James Rd. in Leeds. I like jazz.",
            {"content": "The user lives at 14 St. James Rd. in Leeds."},
            f"{MARK}. I like jazz.",
        ),
        ("I live on Quarry St. Book a taxi.", {"content": "Lives on Quarry St."}, f"{MARK}. Book a taxi."),
        ("I see Dr. Patel, e.g. for pain. Bye.", {"content": "Sees Dr. Patel for pain."}, f"{MARK}. Bye."),
        (
            "I work at Google. Use Google Maps to find Bath.",
            {"content": "The user works at Google.", "attribute": "employer", "value": "Google"},
            f"{MARK}. Use Google Maps to find Bath.",
        ),
        (
            "I live in Oslo. Find live music in Oslo.",
            {"content": "Lives in Oslo."},
            f"{MARK}. Find live music in Oslo.",
        ),
        (
            "I'm in Oslo. Find a hotel in Oslo.",
            {"content": "The user is in Oslo."},
            f"{MARK}. Find a hotel in Oslo.",
        ),
        ("Run the shop tests", {"content": "Shop tests use tox."}, "Run the shop tests"),
        ("我喜欢猫。我在星河公司工作。", {"content": "用户在星河公司工作"}, f"我喜欢猫。{MARK}"),
    ],
)
def test_only_the_sentences_that_state_a_fact_go(engine, fake, message, fact, left):
    say(engine, fake, message, "told", call("knowledge_write", **fact), "Fine.")
    forget_fact(engine, fact["content"])
    assert texts(engine, "told")[0] == left


def test_a_fact_whose_value_is_masked_takes_the_value(engine, fake):
    sentence = "The wifi has password=kestrel4471x today."
    say(engine, fake, f"Hello. {sentence} Bye.", "told", remember(sentence), "Fine: kestrel4471x.")
    say(engine, fake, "Again?", "told", "It is kestrel4471x.")
    forget_fact(engine, "wifi has password=[REDACTED")
    assert texts(engine, "told")[0] == f"Hello. {MARK}. Bye."
    assert files_with(engine, "kestrel4471x") == []


def test_a_person_takes_their_sentences_and_the_facts_about_them(engine, fake):
    say(engine, fake, "My sister Zyrtelle is a nurse. I keep bees.", "told")
    facts = [
        {"subject": "Zyrtelle", "content": "Zyrtelle is a nurse.", "quotation": "is a nurse"},
        {"subject": "user", "content": "Keeps bees.", "quotation": "I keep bees"},
    ]
    learn(
        engine,
        fake,
        facts=facts,
        people=[{"name": "Zyrtelle", "relation": "sister", "quotation": "My sister"}],
    )
    say(engine, fake, "Who is my sister?", "asked", "That would be Zyrtelle.")
    [person] = memory.search(engine, "social", "Zyrtelle")
    erase(engine, f"/memory/social/{person['id']}")
    assert texts(engine, "told")[0] == f"{MARK}. I keep bees."
    assert contents(engine, "knowledge") == ["Keeps bees."]
    assert files_with(engine, "Zyrtelle") == []


def test_an_imported_fact_takes_its_sentence_from_the_imported_episode(engine, new_engine, fake):
    teach_three_things(engine, fake, "learning", THREE_THINGS)
    other = new_engine().start()
    other.http.post("/memory/import", content=engine.http.get("/memory/export").content).raise_for_status()
    forget_fact(other, "Initrode")
    assert contents(other, "episodes")[0] == f"I am allergic to peanuts. {MARK}. Always answer in French."
    assert files_with(other, "Initrode") == []


def test_what_is_left_of_a_message_is_embedded_again(new_engine, fake, embedder):
    engine = new_engine(**embedder.env()).start()
    say(engine, fake, "I have a collie. I work at Initrode.", "told", remember("Works at Initrode."), "Fine.")
    memory.post(engine, "episodes", {"content": "Something later"})
    memory.await_vectors(engine)
    forget_fact(engine, "Initrode")
    memory.await_vectors(engine)
    assert memory.contents(engine, "episodes", "puppy", mode="vector")[0] == f"I have a collie. {MARK}"
    assert memory.embedding_status(engine)["problem"] is None


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_a_message_takes_the_replies_of_its_turn(engine, fake):
    say(engine, fake, "Good morning.", "told", "Morning!")
    calls = [
        Call("working_memory_write", {"key": "health", "value": "is diabetic"}),
        Call("bash", {"command": "echo diabetic"}),
    ]
    replies = Reply("So you are diabetic.", thinking="Diabetic.", calls=calls), "Yes, you are diabetic."
    say(engine, fake, "I was diagnosed with diabetes.", "told", *replies)
    asked = engine.task("told")["messages"][2]["id"]
    say(engine, fake, "", "told", "Once more: you are diabetic.", retry_message_id=asked)
    say(engine, fake, "Suggest a dessert.", "told", "Given your diabetes, berries.")

    forget_message(engine, "I was diagnosed")
    assert texts(engine, "told") == [
        *("Good morning.", "Morning!", MARK, MARK),
        *("Suggest a dessert.", f"Given your {MARK}, berries."),
    ]
    assert files_with(engine, "diabet") == []
    assert "diabet" not in say(engine, fake, "And a drink?", "told").text


def test_a_steer_outlives_the_message_that_began_its_turn(engine, fake):
    fake.queue(bash(until_exists("go")), "You are diabetic, and like jazz.")
    stream = engine.send("I was diagnosed with diabetes.")
    stream.until("tool_call")
    engine.http.post("/execute/steer", json={"task_id": "task", "message": "I like jazz."}).raise_for_status()
    (engine.workspace / "go").touch()
    stream.finish().completed()
    forget_message(engine, "I was diagnosed")
    assert contents(engine, "episodes") == ["I like jazz."]
    assert texts(engine, "task")[-2:] == ["I like jazz.", MARK]
    assert files_with(engine, "diabet") == []


@pytest.mark.parametrize(
    ("message", "reply", "left"),
    [
        (
            "My locker password is zebrafinch.",
            "Your locker password? Zebrafinch!",
            f"Your locker password? {MARK}!",
        ),
        ("The locker code is QX-4471.", "Locker 12 takes qx-4471.", f"Locker 12 takes {MARK}."),
        (
            "The locker is where I keep the money.",
            "You said: the locker is where I keep the money.",
            f"You said: {MARK}.",
        ),
        ("My locker is called the best one.", "It is best called a box.", "It is best called a box."),
        ("My locker key is with Philippa.", "My locker key is with Bob.", "My locker key is with Bob."),
        (
            "Der Locker steht heute hinter dem Bahnhofsgebäude.",
            "Er steht heute hinter uns.",
            "Er steht heute hinter uns.",
        ),
    ],
)
def test_a_later_reply_loses_only_runs_and_distinctive_values(engine, fake, message, reply, left):
    say(engine, fake, message, "told")
    assert recalled(say(engine, fake, "And the locker?", "asked", reply))
    forget_message(engine, message)
    assert texts(engine, "asked") == ["And the locker?", left]
    assert contents(engine, "episodes") == ["And the locker?", left]
    assert engine.replay("asked").finish().text == left


def test_what_came_before_or_from_elsewhere_stays(engine, fake):
    (engine.workspace / "birds").write_text("zebrafinch\n")
    say(engine, fake, "Name a bird.", "earlier", "The zebrafinch.")
    say(engine, fake, "My locker password is zebrafinch.", "told")
    assert recalled(say(engine, fake, "And my locker?", "earlier"))
    say(engine, fake, "List the locker file.", "file", call("read_file", path="birds"), "It has zebrafinch.")
    assert not recalled(say(engine, fake, "Hello", "unrelated", "I like a zebrafinch."))
    others = {task_id: engine.task(task_id) for task_id in ("earlier", "file", "unrelated")}
    forget_message(engine, "My locker password")
    assert {task_id: engine.task(task_id) for task_id in others} == others


def test_a_value_is_followed_through_a_recalled_reply_and_a_sub_agent(engine, fake):
    say(engine, fake, "My locker password is zebrafinch.", "told")
    say(engine, fake, "What opens my locker?", "first", "The gymnasium door takes zebrafinch.")
    say(engine, fake, "Anything on a gymnasium?", "second", "Try zebrafinch.")
    search = call("delegate", task="Look it up"), call("memory_search", query="locker"), "It is zebrafinch."
    say(engine, fake, "Hello", "third", *search, "They say zebrafinch.")
    forget_message(engine, "My locker password")
    assert texts(engine, "second")[-1] == f"Try {MARK}."
    assert texts(engine, "third")[-1] == f"They say {MARK}."
    assert files_with(engine, "zebrafinch") == []


@pytest.mark.parametrize("options", [PREAPPROVED, {"approvals": "deny"}])
def test_the_rest_of_a_request_to_forget_is_remembered(engine, fake, options):
    say(engine, fake, "My daughter is called Phoebe.", "told")
    message, reply = "Forget that. My daughter is called Philippa.", "So your daughter is called Philippa."
    say(engine, fake, message, "told", *forgets_what_holds("Phoebe"), reply, **options)
    assert message in contents(engine, "episodes")
    assert texts(engine, "told")[-1] == reply
    assert message in say(engine, fake, "What is my daughter called?", "asked").text
    assert bool(files_with(engine, "Phoebe")) == (options != PREAPPROVED)


def test_a_request_to_forget_does_not_keep_what_it_names(engine, fake):
    say(engine, fake, "I have an allergy to milk.", "told")
    message = "Forget that I cannot drink milk. I like jazz."
    say(engine, fake, message, "asking", *forgets_what_holds("allergy"), "No more of dairy.", **PREAPPROVED)
    assert contents(engine, "episodes") == [f"Forget that I cannot drink {MARK}. I like jazz."]


def test_what_a_fork_holds_passes_to_it(engine, fake):
    say(engine, fake, "I work at Initrode.", "source", "Good.")
    employer = {"subject": "user", "content": "Works at Initrode.", "quotation": "I work at Initrode"}
    learn(engine, fake, facts=[employer], summary="About work.")
    say(engine, fake, "I keep bees.", "source", "Nice.")
    fork(engine, "source", "fork")
    say(engine, fake, "My cat is Zyrtelle.", "source", remember("The cat is Zyrtelle."), "Fine.")
    before = engine.task("fork")

    passed = erase(engine, "/tasks/source")["passed"]
    bundle = memory.export(engine)
    items = bundle["episodes"] + bundle["knowledge"]
    assert [item["content"] for item in items] == [
        *("I work at Initrode.", "Good.", "About work.", "I keep bees.", "Nice."),
        "Works at Initrode.",
    ]
    assert {item["id"]: item["sources"][0]["task_id"] for item in items} == {
        item["id"]: "fork" for item in passed
    }
    assert engine.task("fork") == before
    assert files_with(engine, "Zyrtelle") == []

    bees = {"subject": "user", "content": "Keeps bees.", "quotation": "I keep bees"}
    assert learn(engine, fake, facts=[bees])["facts"] == 1
    erase(engine, "/tasks/fork")
    assert contents(engine, "episodes") == contents(engine, "knowledge") == []


@pytest.mark.parametrize("in_ram", ["true", "false"])
def test_a_fork_has_the_notes_of_its_time(new_engine, fake, in_ram):
    engine = new_engine(USE_INMEMORY_WM=in_ram).start()
    for value in ("first", "second"):
        say(engine, fake, "Go", "source", call("working_memory_write", key="step", value=value), "Fine.")
    fork(engine, "source", "whole")
    fork(engine, "source", "early", message_id=engine.task("source")["messages"][4]["id"])
    erase(engine, "/tasks/source")
    assert '"value":"second"' in say(engine, fake, "Next", "whole").messages[-1].text
    early = say(engine, fake, "Next", "early").text
    assert '"value":"first"' in early
    assert '"value":"second"' not in early


def test_a_client_that_is_behind_is_told_that_its_task_is_gone(engine, fake):
    # Each event repeats the task's id, so a long one fills the sockets' buffers with little text.
    task_id, deltas = "t" * 120, ["a "] * 25_000
    fake.queue(Reply([*deltas, "end"]))
    stream = engine.send("Write", task_id)
    wait_for(lambda: not engine.running_tasks())
    engine.http.delete(f"/tasks/{task_id}").raise_for_status()
    events = stream.finish()
    assert not events.text.endswith("end")
    assert events.phases == ["started", "cancelled"]


@pytest.mark.parametrize("query", ["dry_run=", "dry_run", "dry_run=yes"])
def test_an_unclear_dry_run_erases_nothing(engine, fake, query):
    say(engine, fake, "I keep bees.", "task")
    before = snapshot(engine)
    for path in ("/tasks/task", f"/memory/episodes/{item_with(engine, 'episodes', 'bees')['id']}"):
        assert "dry_run" in engine.http.delete(f"{path}?{query}").json()["message"]
    assert snapshot(engine) == before


def test_a_dry_run_leaves_a_turn_running(engine, fake):
    gate = Gate()
    fake.queue(Reply("Done.", gate=gate))
    stream = engine.send("Go")
    gate.wait_reached()
    engine.http.delete("/tasks/task", params={"dry_run": "True"}).raise_for_status()
    gate.release()
    stream.finish().completed()
