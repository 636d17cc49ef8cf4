"""An erasure or a correction that takes many commits is still whole, beside turns and through a kill."""

import contextlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from blackbox.support import memory
from blackbox.support.engine import wait_for
from blackbox.support.erasure import files_with, forget_message, item_with, texts
from blackbox.support.recall import recalled, remember, say
from blackbox.support.replies import bash
from fakes.provider import Call, Gate, Reply

NAME = "Quillon"
FACTS = 400
BEES = "The user keeps bees."


def query(engine, sql):
    with contextlib.closing(sqlite3.connect(f"file:{engine.data}/brain.sqlite?mode=ro", uri=True)) as brain:
        return brain.execute(sql).fetchone()[0]


def know_a_person(engine):
    facts = [
        {"subject": NAME, "content": f"{NAME} owns the stamp ST-{number:04}."} for number in range(FACTS)
    ]
    facts.append({"subject": "user", "content": BEES})
    memory.post(engine, "import", {"format": "engine-memory", "version": 1, "knowledge": facts})
    return memory.post(engine, "social", {"name": NAME})["id"]


def change_brain(engine, script):
    engine.stop()
    with contextlib.closing(sqlite3.connect(engine.data / "brain.sqlite")) as brain:
        brain.executescript(script)
    engine.start()


@contextlib.contextmanager
def storage_failing_at(engine, event):
    """Stops the work at one write, as a kill just then would. The Engine is killed afterwards."""
    change_brain(engine, f"CREATE TRIGGER fault BEFORE {event} BEGIN SELECT raise(ABORT, 'a fault'); END")
    yield
    engine.kill()
    with contextlib.closing(sqlite3.connect(engine.data / "brain.sqlite")) as brain:
        brain.execute("DROP TRIGGER fault")


def knowledge(engine):
    return [fact["content"] for fact in memory.listed(engine, "knowledge", limit=1000)]


@pytest.mark.parametrize(
    "event", ["DELETE ON memory_facts WHEN old.item = 300", "UPDATE OF content ON messages"]
)
def test_a_start_finishes_an_erasure_before_any_turn_recalls(engine, fake, event):
    person = know_a_person(engine)
    assert recalled(say(engine, fake, f"Which stamps does {NAME} own?", "asked"))
    with storage_failing_at(engine, event):
        assert engine.http.delete(f"/memory/social/{person}").status_code == 503
        assert query(engine, "SELECT count(*) FROM erasure_steps") > 0
        # Nothing may copy what is half erased.
        assert engine.http.get("/memory/export").status_code == 503
        assert engine.http.post("/tasks/asked/fork", json={"new_task_id": "fork"}).status_code == 503
    engine.start()
    assert "ST-0" not in say(engine, fake, "Who owns a stamp?", "asked").text
    assert knowledge(engine) == [BEES]
    wait_for(lambda: files_with(engine, "the stamp ST-0") == [])


@pytest.mark.parametrize("is_sent_again", [False, True])
def test_an_erasure_is_finished_and_scrubbed_once_storage_works_again(engine, is_sent_again):
    person = know_a_person(engine)
    change_brain(
        engine,
        "CREATE TRIGGER fault BEFORE DELETE ON memory_facts WHEN old.item = 300 "
        "BEGIN SELECT raise(ABORT, 'a fault'); END",
    )
    assert engine.http.delete(f"/memory/social/{person}").status_code == 503
    with contextlib.closing(sqlite3.connect(engine.data / "brain.sqlite")) as brain:
        brain.execute("DROP TRIGGER fault")
    if is_sent_again:
        assert engine.http.delete(f"/memory/social/{person}").status_code == 404
    else:
        wait_for(lambda: query(engine, "SELECT is_erasing + unscrubbed FROM memory_state") == 0)
    assert files_with(engine, NAME) == files_with(engine, NAME.lower()) == []
    assert knowledge(engine) == [BEES]


def test_an_erasure_that_is_cut_before_all_its_steps_are_stored_takes_nothing(engine):
    person = know_a_person(engine)
    before = memory.export(engine)
    with storage_failing_at(engine, "UPDATE OF is_erasing ON memory_state"):
        assert engine.http.delete(f"/memory/social/{person}").status_code == 503
        assert query(engine, "SELECT count(*) FROM erasure_steps") > FACTS
    engine.start()
    assert memory.export(engine) == before
    assert query(engine, "SELECT count(*) FROM erasure_steps") == 0


def test_a_start_finishes_the_deletion_of_a_task(engine, fake):
    say(engine, fake, "I keep bees.", "kept")
    say(engine, fake, f"My teacher is {NAME}.", "gone", memory={"recall": False})
    with storage_failing_at(engine, "DELETE ON tasks"):
        assert engine.http.delete("/tasks/gone").status_code == 503
        assert engine.http.get("/tasks/gone").status_code == 404
    engine.start()
    wait_for(lambda: files_with(engine, NAME) == [])
    assert texts(engine, "kept") == ["I keep bees.", "Fine."]


def test_turns_beside_an_erasure_leave_no_copy(engine, fake):
    person = know_a_person(engine)
    with (
        ThreadPoolExecutor(1) as pool,
        httpx.Client(base_url=engine.http.base_url, headers=engine.http.headers) as other,
    ):
        erasing = pool.submit(other.delete, f"/memory/social/{person}", timeout=None)
        asked = 0
        while not erasing.done():
            asked += 1
            say(engine, fake, "Who owns a stamp?", f"task-{asked}")
    assert erasing.result().status_code == 200
    assert files_with(engine, NAME) == []
    assert knowledge(engine) == [BEES]


def test_a_start_finishes_renaming_a_person(engine, fake):
    person = know_a_person(engine)
    assert recalled(say(engine, fake, "Who owns the stamp ST-0007?", "asked"))
    renamed = "SELECT count(*) FROM memory_facts WHERE subject = 'Marlowe'"
    renaming = f"UPDATE OF subject ON memory_facts WHEN ({renamed}) ="
    # The first write is so slow that it ends its slice, however fast the build is.
    change_brain(engine, f"CREATE TRIGGER slow BEFORE {renaming} 0 BEGIN SELECT hex(zeroblob(2e7)); END")
    with storage_failing_at(engine, f"{renaming} 300"):
        assert engine.http.patch(f"/memory/social/{person}", json={"name": "Marlowe"}).status_code == 503
        assert 0 < len(memory.listed(engine, "knowledge", subject=NAME, limit=1000)) < FACTS
        assert query(engine, "SELECT json_type(body, '$.shown') FROM unfinished_corrections") == "array"
    engine.start()
    wait_for(lambda: files_with(engine, NAME) == [])
    assert len(memory.listed(engine, "knowledge", subject="Marlowe", limit=1000)) == FACTS
    assert "Marlowe owns the stamp ST-0007." in say(engine, fake, "Thanks.", "asked").text


@pytest.mark.parametrize("fault", ["UPDATE ON memory_facts", "DELETE ON unfinished_corrections"])
def test_a_start_finishes_ending_the_facts_of_a_corrected_message(engine, fake, fault):
    writes = remember("The user works at Acme.", quotation="I work at Acme"), remember(BEES, quotation="bees")
    say(engine, fake, "I work at Acme. I keep bees.", "told", *writes, "Fine.")
    bees, _ = memory.listed(engine, "knowledge")
    path = f"/memory/episodes/{item_with(engine, 'episodes', 'Acme')['id']}"
    with storage_failing_at(engine, fault):
        assert engine.http.patch(path, json={"content": "I work at Globex. I keep bees."}).status_code == 503
    engine.start()
    wait_for(lambda: query(engine, "SELECT count(*) FROM unfinished_corrections") == 0)
    assert memory.listed(engine, "knowledge", status="current") == [bees]


@pytest.mark.parametrize("then", ["nothing", "cancel", "message"])
def test_a_turn_that_a_fault_ends_is_still_cleared_of_what_was_forgotten(engine, fake, then):
    faults = ["""INSERT ON records WHEN new.body LIKE '%"dispatched"%'"""]
    if then != "nothing":
        # Its end cannot be stored either, so it stays open until the next request for its task.
        faults.append("UPDATE OF ended_at ON turns WHEN new.task = (SELECT key FROM tasks WHERE id = 'task')")
    say(engine, fake, "My locker password is zebrafinch.", "told")
    say(engine, fake, "I keep bees.", "other")
    other = texts(engine, "other")
    change_brain(
        engine,
        "".join(
            f"CREATE TRIGGER fault{number} BEFORE {event} BEGIN SELECT raise(ABORT, 'a fault'); END;"
            for number, event in enumerate(faults)
        ),
    )
    gate = Gate()
    fake.queue(Reply("It is zebrafinch, I think.", calls=[Call("bash", {"command": "touch a"})], gate=gate))
    stream = engine.send("What opens my locker?")
    gate.wait_reached()
    said = item_with(engine, "episodes", "zebrafinch")
    engine.http.delete(f"/memory/episodes/{said['id']}").raise_for_status()
    gate.release()
    assert stream.finish().of("error")

    with contextlib.closing(sqlite3.connect(engine.data / "brain.sqlite")) as brain:
        brain.execute("DROP TRIGGER IF EXISTS fault1")
    if then == "cancel":
        engine.cancel().raise_for_status()
    elif then == "message":
        assert "zebrafinch" not in say(engine, fake, "Go on.", "task").text
    wait_for(lambda: files_with(engine, "zebrafinch") == [])
    assert texts(engine, "task")[:2] == ["What opens my locker?", "It is [forgotten], I think."]
    assert texts(engine, "other") == other


def test_a_start_finishes_fitting_in_imported_facts(engine):
    def employer(name, year):
        return {
            "subject": "user",
            "attribute": "employer",
            "content": name,
            "valid_from": f"{year}-01-01T00:00:00Z",
        }

    memory.post(engine, "knowledge", employer("Acme", 2020))
    with storage_failing_at(engine, "UPDATE OF valid_until ON memory_facts"):
        bundle = {"format": "engine-memory", "version": 1, "knowledge": [employer("Globex", 2024)]}
        assert engine.http.post("/memory/import", json=bundle).status_code == 503
    engine.start()
    assert [fact["content"] for fact in memory.export(engine)["knowledge"] if not fact["valid_until"]] == [
        "Globex"
    ]


def test_a_long_turn_is_remembered_whole_and_in_order(engine, fake):
    steps = [
        Reply(f"Step {number}.", calls=[Call("memory_search", {"query": f"word{number}"})])
        for number in range(20)
    ]
    say(engine, fake, "Go through it.", "long", *steps, "Done.")
    said = [episode["content"] for episode in memory.export(engine)["episodes"]]
    assert said == ["Go through it.", *(f"Step {number}." for number in range(20)), "Done."]


def test_forgetting_revokes_the_permissions_that_quote_it_and_lists_the_rest(engine, fake):
    def answer(message, command, verdict, task_id="task"):
        fake.queue(bash(command), "Done.")
        stream = engine.send(message, task_id, memory={"recall": False})
        stream.until("hitl_request")
        engine.respond(verdict, task_id, remember="always").raise_for_status()
        stream.finish().completed()

    def rules():
        return {rule["rule"]: rule["id"] for rule in engine.http.get("/permissions/rules").json()}

    answer("Clear out my case QX-4471.", "rm -rf QX-4471/*", "yes")
    answer("And its copy.", "rm -rf old/QX-4471/*", "no")
    answer("And the build.", "rm -rf out/*", "yes")
    answer("Tidy up.", "rm -rf other/QX-4471/*", "yes", "unrelated")
    quoting, denying, harmless, unrelated = rules().values()

    answered = forget_message(engine, "Clear out my case")
    assert answered["rules_revoked"] == [quoting]
    assert answered["rules_left"] == sorted([denying, unrelated])
    assert list(rules().values()) == [denying, harmless, unrelated]
    assert files_with(engine, "-rf QX-4471") == []


@pytest.mark.parametrize("store", ["episodes", "knowledge"])
def test_a_long_text_is_masked_and_found_like_a_short_one(engine, store):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    filler = "The ferry leaves at seven. " * 2000
    memory.post(engine, store, {"subject": "user", "content": f"{filler}{NAME} has {token} now."})
    [item] = memory.search(engine, store, NAME)
    assert files_with(engine, token) == []
    engine.http.patch(
        f"/memory/{store}/{item['id']}", json={"content": f"{filler}Marlowe has {token} now."}
    ).raise_for_status()
    assert [hit["id"] for hit in memory.search(engine, store, "Marlowe")] == [item["id"]]
    assert files_with(engine, token) == files_with(engine, NAME) == []


def test_a_long_fact_is_imported_like_a_short_one(engine):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    filler = "The ferry leaves at seven. " * 2000
    facts = [{"subject": "Marlowe", "content": f"{filler}{end}"} for end in (f"{NAME} has {token}.", BEES)]
    memory.post(engine, "import", {"format": "engine-memory", "version": 1, "knowledge": facts})
    assert len(memory.search(engine, "knowledge", NAME)) == 1
    assert len(memory.search(engine, "knowledge", "Marlowe")) == 2
    assert files_with(engine, token) == []
    again = memory.post(engine, "knowledge", {"subject": "Marlowe", "content": f"{filler}  {BEES.upper()}"})
    assert again["merged"]
