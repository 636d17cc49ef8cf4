"""`memory` on a task or an agent: recall and storing turned off, and scopes."""

import json

import pytest

from blackbox.support import memory
from blackbox.support.catalog import put_tool, write_files
from blackbox.support.memory import contents, listed, post
from blackbox.support.recall import PREAPPROVED, recalled, remember, say
from blackbox.support.replies import call
from fakes.provider import Reply, Stall

WORK = {"scope": "work"}
READING = {"memory_search", "knowledge_search", "memory_forget"}
WRITING = {"knowledge_write", "memory_episode_write"}


def employer(name, **fields):
    return {
        "subject": "user",
        "attribute": "employer",
        "value": name,
        "content": f"Works at {name}.",
    } | fields


def refusal(engine, task_id, **fields):
    response = engine.http.post("/execute", json={"task_id": task_id, "message": "Hello", **fields})
    return response.status_code, response.json()["details"]["field"]


def agent(**choice):
    return {"system_prompt": "Help.", "tools": ["*"], "memory": choice}


def shown_by(engine, task_id):
    return engine.task(task_id)["memory"]


def fill(engine):
    post(engine, "knowledge", {"subject": "user", "content": "Likes quinces."})
    post(engine, "knowledge", {"subject": "user", "content": "Mention quinces.", "type": "rule"})
    soul = {"identity": "A librarian", "patterns": ["Offer quinces."]}
    engine.http.put("/memory/soul", json=soul).raise_for_status()


def test_with_storing_off_nothing_reaches_memory(engine, fake):
    fill(engine)
    put_tool(engine, "jot", "platform", "knowledge_write").raise_for_status()
    before = memory.export(engine)
    replies = call("delegate", task="Note it"), remember("A ring."), "Done.", remember("A ring."), "Fine."
    request = say(engine, fake, "A ring with quinces", "gift", *replies, memory={"store": False})
    assert "Likes quinces." in request.text and request.known_names >= READING
    assert all(not (WRITING | {"jot"}) & each.known_names for each in fake.requests)

    engine.kill()
    engine.start()
    say(engine, fake, "And a necklace", "gift")
    engine.http.post("/tasks/gift/fork", json={"new_task_id": "fork"}).raise_for_status()
    say(engine, fake, "And a brooch", "fork")
    feedback = {"task_id": "gift", "signal": "correction", "comment": "A gold ring"}
    assert engine.http.post("/feedback", json=feedback).json() == {"status": "ignored", "id": None}
    assert (
        engine.http.post("/memory/episodes", json={"content": "A ring", "task_id": "gift"}).status_code == 409
    )
    assert memory.learn(engine)["parts"] == 0
    assert memory.export(engine) == before


def test_with_recall_off_nothing_of_memory_reaches_the_model(engine, fake):
    fill(engine)
    replies = call("delegate", task="What do I like?"), "Who knows.", "Fine."
    say(engine, fake, "What do I like?", "fresh", *replies, memory={"recall": False})
    fake.queue("{}")
    assert memory.learn(engine)["parts"] == 1
    assert all(b"quinces" not in each.raw and not READING & each.known_names for each in fake.requests)
    assert "A librarian" in fake.requests[0].system
    assert shown_by(engine, "fresh") == {"recall": False, "store": True, "scope": None}
    assert len(listed(engine, "episodes")) == 2


@pytest.mark.parametrize("fake", ["openai_compatible", "anthropic"], indirect=True)
def test_turning_recall_off_takes_back_what_was_recalled(engine, fake):
    fill(engine)
    say(engine, fake, "What do I like?", "chat", call("memory_search", query="likes"), "Fruit.")
    assert b"quinces" in fake.requests[-1].raw
    assert b"quinces" not in say(engine, fake, "And now?", "chat", memory={"recall": False}).raw
    assert b"quinces" not in say(engine, fake, "And now?", "chat").raw
    request = say(engine, fake, "And now?", "chat", memory={"recall": True})
    assert "Offer quinces." in request.system and "Mention quinces." in request.text


def test_a_task_only_becomes_more_private(engine, fake):
    say(engine, fake, "First", "chat")
    say(engine, fake, "Second", "chat", memory=WORK)
    say(engine, fake, "Third", "chat", agent=agent(), memory={"scope": None})
    assert refusal(engine, "chat", memory={"scope": "home"}) == (409, "memory.scope")
    assert refusal(engine, "chat", agent=agent(scope="home")) == (409, "agent")
    say(engine, fake, "Fourth", "chat", agent=agent(store=False))
    say(engine, fake, "Fifth", "chat", agent="assistant")
    assert refusal(engine, "chat", memory={"store": True}) == (409, "memory.store")
    assert shown_by(engine, "chat") == {"recall": True, "store": False, "scope": "work"}
    said = {item["content"]: item["scope"] for item in listed(engine, "episodes", speaker="user")}
    assert said == {"First": None, "Second": "work", "Third": "work"}
    assert memory.learn(engine)["parts"] == 0


def test_a_bad_setting_is_refused(engine):
    for fields, field in [
        ({"memory": False}, "memory"),
        ({"memory": {"stor": False}}, "memory.stor"),
        ({"memory": {"store": "no"}}, "memory.store"),
        *[({"memory": {"scope": name}}, "memory.scope") for name in ["", " a", "a\nb", "a" * 129, 3]],
        ({"agent": agent(Store=False)}, "agent.memory.Store"),
        ({"agent": agent(store=False), "memory": {"store": True}}, "memory.store"),
        ({"agent": agent(recall=False), "memory": {"recall": True}}, "memory.recall"),
        ({"agent": agent(**WORK), "memory": {"scope": "home"}}, "memory.scope"),
    ]:
        assert refusal(engine, "new", **fields) == (422, field)
    assert engine.http.get("/tasks").json()["tasks"] == []


def test_agents_in_the_catalog_have_the_setting(new_engine, fake, catalog):
    def markdown(name, front_matter):
        return f"---\nname: {name}\ndescription: Helps.\n{front_matter}\n---\nHelp.\n"

    definition = {"name": "quiet", "description": "Helps.", "tools": ["*"], "memory": {"recall": False}}
    files = {
        "agents/diary.md": markdown("diary", "memory:\n  scope: diary\n  recall: True"),
        "agents/private.md": markdown("private", "Memory: {store: no}"),
        "agents/foreign.md": markdown("foreign", "memory: project"),
        "agents/unclear.md": markdown("unclear", "memory: off"),
        "agents/quiet/agent.json": definition,
        "agents/quiet/system-prompt.md": "Help.",
    }
    write_files(catalog, files)
    engine = new_engine(CATALOG_DIR=catalog).start()
    usual = {"recall": True, "store": True, "scope": None}
    own = {
        "diary": {"scope": "diary"},
        "private": {"store": False},
        "quiet": {"recall": False},
        "foreign": {},
    }
    for name, differences in own.items():
        say(engine, fake, "Hello", name, agent=name)
        assert shown_by(engine, name) == usual | differences
    assert refusal(engine, "unclear", agent="unclear") == (422, "agent")

    fill(engine)
    replies = call("delegate", task="Go", agent="diary"), call("delegate", task="Go", agent="quiet")
    say(engine, fake, "Hello", "lead", *replies, "Done.", "Fine.")
    assert "its own scope" in fake.requests[-1].results[0].text
    assert b"quinces" not in fake.requests[-2].raw and not READING & fake.requests[-2].known_names


def test_a_scope_has_its_own_value_of_an_attribute(engine, fake):
    acme = post(engine, "knowledge", employer("Acme"))
    before = memory.export(engine)["knowledge"]
    assert not post(engine, "knowledge", employer("Acme", **WORK))["merged"]
    assert acme["id"] not in post(engine, "knowledge", employer("Globex", **WORK))["replaced"]

    assert memory.export(engine)["knowledge"][:1] == before
    assert contents(engine, "knowledge", "works") == ["Works at Acme."]
    assert contents(engine, "knowledge", "works", scope="home") == ["Works at Acme."]
    assert contents(engine, "knowledge", "works", **WORK) == ["Works at Globex."]
    request = say(engine, fake, "Who is my employer?", "chat", memory=WORK)
    assert [item["text"] for item in recalled(request)] == ["Works at Globex."]
    assert "Globex" in engine.cli("memory", "search", "--scope", "work", "works").stdout
    assert "Globex" not in engine.cli("memory", "search", "works").stdout
    assert "`scope`" in engine.cli("memory", "search", "--scope", "", "works").stderr


def test_a_scoped_fork_does_not_outdate_the_message_that_it_shares(engine, fake):
    say(engine, fake, "I work at Acme", "open")
    engine.http.post("/tasks/open/fork", json={"new_task_id": "fork"}).raise_for_status()
    write = remember(**employer("Acme"), quotation="I work at Acme")
    say(engine, fake, "Note that", "fork", write, "Fine.", memory=WORK)
    post(engine, "knowledge", employer("Globex", **WORK))
    request = say(engine, fake, "Where do I work?", "new")
    assert "I work at Acme" in request.text and "Globex" not in request.text


def test_a_task_forgets_only_in_its_own_scope(engine, fake):
    shared, home, own = (
        post(engine, "knowledge", {"subject": "user", "content": f"Likes {fruit}.", "scope": scope})["id"]
        for fruit, scope in [("figs", None), ("plums", "home"), ("pears", "work")]
    )
    fake.queue(call("memory_forget", ids=[own, home]), call("memory_forget", ids=[shared]), "Fine.")
    events = engine.turn("Go on", "chat", memory=WORK).completed()
    assert [result["error"].split(":")[0] for result in events.results] == ["not_found", "permission_denied"]
    assert "plums" not in json.dumps(events)

    say(engine, fake, "Go on", "chat", call("memory_forget", ids=[own]), "Fine.", **PREAPPROVED)
    assert [fact["id"] for fact in listed(engine, "knowledge")] == [home, shared]


def test_rules_must_fit_in_every_scope_that_sees_them(engine):
    def add_rule(word, scope):
        rule = {"subject": "user", "type": "rule", "content": f"{word} " * 3000, "scope": scope}
        return engine.http.post("/memory/knowledge", json=rule).status_code

    assert [add_rule("alpha", "work"), add_rule("bravo", "home")] == [200, 200]
    assert [add_rule("gamma", "work"), add_rule("delta", None)] == [422, 422]


def test_the_soul_and_rpc_take_a_scope(engine):
    def rpc(method, params, **choice):
        return engine.http.post("/rpc", json={"method": method, "params": params, "memory": choice})

    before = engine.http.get("/memory/soul/full").json()
    engine.http.put("/memory/soul", params=WORK, json={"patterns": ["Be formal."]}).raise_for_status()
    assert engine.http.put("/memory/soul", json={"patterns": ["Be formal."], **WORK}).status_code == 422
    assert engine.http.get("/memory/soul", params=WORK).json()["patterns"] == ["Be formal."]
    assert engine.http.get("/memory/soul/full").json() == before

    rpc("memory.knowledge_write", {"content": "Likes figs."}, **WORK).raise_for_status()
    assert rpc("memory.knowledge_write", {"content": "Likes plums."}, store=False).status_code == 403
    assert rpc("memory.search", {"query": "likes"}, recall=False).status_code == 403
    assert "figs" in rpc("memory.search", {"query": "likes"}, **WORK).text
    assert "Nothing was found" in rpc("memory.search", {"query": "likes"}).text


@pytest.mark.parametrize("cause", ["too many crashes", "its agent is gone"])
def test_a_turn_that_ends_before_it_is_set_up_keeps_its_tasks_settings(new_engine, fake, catalog, cause):
    write_files(catalog, {"agents/own.md": "---\nname: own\ndescription: Helps.\n---\nHelp."})
    engine = new_engine(CATALOG_DIR=catalog).start()
    fake.respond = Reply("Never.", fault=Stall())
    tasks = {"scoped": WORK, "private": {"store": False}}
    for task, settings in tasks.items():
        engine.send(f"This is {task}.", task, agent="own", memory=settings).close()
    if cause == "its agent is gone":
        (catalog / "agents/own.md").unlink()
    for crash in range(4 if cause == "too many crashes" else 1):
        fake.wait_for_requests(len(tasks) * (crash + 1))
        engine.kill_and_restart()

    assert all(engine.replay(task).finish().error for task in tasks)
    stored = [(item["content"], item["scope"]) for item in listed(engine, "episodes")]
    assert stored == [("This is scoped.", "work")]
