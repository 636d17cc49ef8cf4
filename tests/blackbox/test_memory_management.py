"""Listing, reading and correcting memory, as a product's memory page does."""

import json

import pytest

from blackbox.support import memory
from blackbox.support.engine import KEY
from blackbox.support.erasure import files_with, snapshot, texts
from blackbox.support.memory import contents, listed, post
from blackbox.support.recall import recalled, remember, say
from blackbox.support.replies import call

ACME = {"subject": "user", "attribute": "employer", "value": "Acme", "content": "The user works at Acme."}
SISTER = {"relation": "sister", "other": "user"}


def read(engine, store, item):
    return engine.http.get(f"/memory/{store}/{item['id']}").raise_for_status().json()


def patch(engine, store, item, /, **members):
    return engine.http.patch(f"/memory/{store}/{item['id']}", json=members)


def correct(engine, store, item, /, **members):
    response = patch(engine, store, item, **members)
    assert response.status_code == 200, response.text
    return response.json()


def shown(engine, store, member="content", **filters):
    return [item[member] for item in listed(engine, store, **filters)]


def tell_of_acme(engine, fake):
    write = remember(**ACME, quotation="I work at Acme")
    say(engine, fake, "I work at Acme.", "told", write, "Acme, noted.")
    [fact] = listed(engine, "knowledge")
    return fact


def test_pages_hold_each_item_once_while_others_come_and_go(engine):
    ids = post(engine, "episodes", [{"content": f"note {number}"} for number in range(7)])["ids"]
    first = engine.http.get("/memory/episodes", params={"limit": 3}).json()
    post(engine, "episodes", {"content": "later"})
    engine.http.delete(f"/memory/episodes/{first['items'][-1]['id']}").raise_for_status()
    rest = listed(engine, "episodes", limit=2, cursor=first["next_cursor"])
    assert [item["id"] for item in first["items"] + rest] == ids[::-1]
    assert engine.http.get("/memory/episodes", params={"limit": 7}).json()["next_cursor"] is None


def test_lists_are_filtered(engine, fake):
    say(engine, fake, "Hello there", "chat", call("memory_episode_write", content="A greeting."), "Hi.")
    post(
        engine, "episodes", {"content": "Old", "speaker": "Ana", "occurred_at": "2020-01-01", "scope": "home"}
    )
    post(engine, "knowledge", ACME | {"valid_from": "2020-01-01"})
    post(engine, "knowledge", ACME | {"value": "Globex", "content": "At Globex."})
    post(engine, "knowledge", {"subject": "Ana", "content": "Be kind.", "type": "rule", "scope": "home"})
    post(engine, "social", {"name": "Ana", "aliases": ["Annie"], "relationships": [SISTER], "scope": "home"})
    post(engine, "social", {"name": "Bo", "relationships": [{"relation": "boss", "other": "user"}]})

    for store, member, filters, expected in [
        ("episodes", "content", {}, ["Old", "Hi.", "Hello there", "A greeting."]),
        ("episodes", "content", {"type": "summary"}, ["A greeting."]),
        ("episodes", "content", {"task_id": "chat", "type": "message"}, ["Hi.", "Hello there"]),
        ("episodes", "content", {"speaker": "ana"}, ["Old"]),
        ("episodes", "content", {"since": "2020-01-01", "until": "2020-01-02"}, ["Old"]),
        ("episodes", "content", {"until": "2020-01-01"}, []),
        ("episodes", "content", {"scope": "home"}, ["Old"]),
        ("knowledge", "content", {"scope": "", "status": "current"}, ["At Globex."]),
        ("knowledge", "value", {"status": "ended"}, ["Acme"]),
        ("knowledge", "value", {"attribute": "Employer"}, ["Globex", "Acme"]),
        ("knowledge", "content", {"subject": "ANA"}, ["Be kind."]),
        ("knowledge", "scope", {"type": "rule"}, ["home"]),
        ("knowledge", "content", {"task_id": "chat"}, []),
        ("knowledge", "content", {"subject": "' OR 1 --"}, []),
        ("social", "name", {"scope": "home"}, ["user", "Ana"]),
        ("social", "name", {"name": "annie"}, ["Ana"]),
        ("social", "relation", {"type": "relationship"}, ["boss", "sister"]),
        ("social", "relation", {"type": "relationship", "name": "Annie"}, ["sister"]),
    ]:
        assert shown(engine, store, member, **filters) == expected, filters
    assert engine.http.get("/memory/scopes").json() == [
        {"scope": "home", "episodes": 1, "knowledge": 1, "social": 2}
    ]
    for query in ["limit=0", "cursor=x", "type=person", "since=May", "status=old", "scope=%0A"]:
        refusal = engine.http.get(f"/memory/knowledge?{query}")
        assert (refusal.status_code, refusal.json()["details"]["field"]) == (422, query.split("=")[0])
    assert engine.http.get("/memory/knowledge?subject=%FF%00").json()["items"] == []


def test_an_item_is_read_with_its_sources_from_its_own_store(engine, fake):
    fact = tell_of_acme(engine, fake)
    message_id = engine.task("told")["messages"][0]["id"]
    assert fact["sources"] == [{"task_id": "told", "message_id": message_id, "quotation": "I work at Acme."}]
    assert read(engine, "knowledge", fact) == fact
    assert listed(engine, "episodes", speaker="assistant")[0]["echoes"] == [message_id]
    for path in [f"episodes/{fact['id']}", f"social/{fact['id']}", "knowledge/none", "knowledge/%FF"]:
        assert engine.http.get(f"/memory/{path}").status_code == 404
        assert engine.http.patch(f"/memory/{path}", json={}).status_code == 404


@pytest.mark.parametrize("store", ["episodes", "knowledge"])
def test_a_correction_is_masked_indexed_and_embedded(new_engine, embedder, store):
    engine = new_engine(**embedder.env()).start()
    post(engine, store, {"subject": "Ana", "content": "an espresso"})
    post(engine, store, {"subject": "Bo", "content": "a zither"})
    memory.await_vectors(engine)
    other, item = listed(engine, store)

    corrected = correct(engine, store, item, content=f"a collie {KEY}")
    assert corrected["id"] == item["id"] and corrected["corrected_at"] and KEY not in corrected["content"]
    correct(engine, store, item, content="a collie")
    memory.await_vectors(engine)
    assert contents(engine, store, "espresso", mode="keyword") == []
    assert contents(engine, store, "collie", mode="keyword")[0] == "a collie"
    assert contents(engine, store, "puppy", mode="vector")[0] == "a collie"
    assert store == "episodes" or contents(engine, store, "Ana", mode="keyword") == ["a collie"]
    assert files_with(engine, "espresso") == []
    assert read(engine, store, other) == other


@pytest.mark.parametrize("members", [{"value": "Globex"}, {"content": "The user works at Globex."}])
def test_a_corrected_fact_is_the_only_one_recalled(engine, fake, new_engine, members):
    fact = tell_of_acme(engine, fake)
    say(engine, fake, "My cat is called Tom", "other")
    question = "Where do I work?"
    assert "Acme" in say(engine, fake, question, "asked", "You work at Acme.").text
    said = {task_id: texts(engine, task_id) for task_id in ("told", "asked", "other")}
    untouched = listed(engine, "episodes", task_id="other")

    corrected = correct(engine, "knowledge", fact, **members)
    assert (corrected["content"], corrected["sources"]) == ("The user works at Globex.", fact["sources"])
    assert corrected["value"] == members.get("value")
    outdated = [item for item in listed(engine, "episodes") if item["replaced_at"]]
    assert {item["content"] for item in outdated} == {"I work at Acme.", "Acme, noted.", "You work at Acme."}
    assert set(corrected["changed"]) == {item["id"] for item in outdated}
    assert {task_id: texts(engine, task_id) for task_id in said} == said
    assert listed(engine, "episodes", task_id="other") == untouched
    assert contents(engine, "knowledge", "Acme") == []

    earlier_block = say(engine, fake, "Thanks", "asked").messages[0].text
    assert "Globex" in earlier_block and "Acme" not in earlier_block
    copy = new_engine().start()
    post(copy, "import", memory.export(engine))
    for each in (engine, copy):
        request = say(each, fake, question, "new")
        assert "Globex" in request.text and "Acme" not in request.text


def test_the_learning_centre_does_not_bring_the_old_wording_back(engine, fake):
    correct(engine, "knowledge", tell_of_acme(engine, fake), value="Globex")
    say(engine, fake, "My cat is called Tom", "told")
    fake.queue(json.dumps({"facts": [ACME | {"quotation": "I work at Acme"}]}))
    assert memory.learn(engine)["rejected"] == 1
    part = fake.requests[-1].messages[0].text
    assert "Acme" not in part and "Tom" in part
    assert shown(engine, "knowledge", "value") == ["Globex"]


@pytest.mark.parametrize(
    ("message", "content", "opposite"),
    [
        ("I am vegetarian.", "The user is vegetarian.", "The user is not vegetarian."),
        ("Ich bin Vegetarier.", "Ist Vegetarier.", "Ist kein Vegetarier."),
        ("Я вегетарианец.", "Он вегетарианец.", "Он не вегетарианец."),
    ],
)
def test_a_fact_that_is_turned_round_outdates_its_source(engine, fake, message, content, opposite):
    say(engine, fake, message, "told", remember(content, quotation=message), "Fine.")
    [fact] = listed(engine, "knowledge")
    assert correct(engine, "knowledge", fact, content=f"{content} (100%)")["changed"] == []
    assert correct(engine, "knowledge", fact, content=f"{opposite} (100%)")["changed"]
    said = [item["text"] for item in recalled(say(engine, fake, message, "new")) if item["text"] != "Fine."]
    assert said == [f"{opposite} (100%)"]


def test_a_message_that_is_turned_round_ends_the_facts_of_that_clause_alone(engine, fake):
    writes = remember(**ACME, quotation="I work at Acme"), remember("The user likes cats.", quotation="cats")
    say(engine, fake, "I work at Acme and I like cats.", "told", *writes, "Fine.")
    [message] = listed(engine, "episodes", speaker="user")
    correct(engine, "episodes", message, content="I never work at Acme and I like cats.")
    assert shown(engine, "knowledge", status="current") == ["The user likes cats."]


def test_a_new_value_takes_the_place_of_the_old_one_alone(engine):
    for old, content, new, expected in [
        ("C++", "Writes C++ daily.", "Rust", "Writes Rust daily."),
        ("$100", "Spends $100 on 100 things.", "$200", "Spends $200 on 100 things."),
        ("US", "Tells us of the US.", "UK", "Tells us of the UK."),
        ("Vegan", "Is vegan.", "vegetarian", "Is vegetarian."),
        ("Acme", "Works at Acme Corp.", "Acme Corp", "Works at Acme Corp."),
        ("北京", "用户住在北京。", "上海", "用户住在上海。"),
    ]:
        fields = {"subject": "user", "attribute": old, "value": old, "content": content}
        corrected = correct(engine, "knowledge", post(engine, "knowledge", fields), value=new)
        assert corrected["content"] == expected
        assert correct(engine, "knowledge", corrected, **corrected)["content"] == expected

    fact = post(engine, "knowledge", ACME | {"content": "Makes anvils for a living."})
    refusal = patch(engine, "knowledge", fact, value="Globex")
    assert (refusal.status_code, refusal.json()["details"]["field"]) == (422, "content")


def test_a_correction_reaches_search_results_in_a_task_and_its_fork(engine, fake):
    fact = post(engine, "knowledge", ACME)
    search = call("knowledge_search", query="employer")
    say(engine, fake, "Hello", "chat", search, call("delegate", task="Look"), search, "Seen.", "Fine.")
    engine.http.post("/tasks/chat/fork", json={"new_task_id": "fork"}).raise_for_status()
    correct(engine, "knowledge", fact, value="Globex")
    events = json.dumps(engine.replay("chat").finish())
    assert "Globex" in events and "Acme" not in events
    for task_id in ("chat", "fork"):
        request = say(engine, fake, "Hello", task_id)
        assert "Globex" in request.results[0].text and b"Acme" not in request.raw


def test_a_corrected_rule_holds_in_a_task_that_had_the_old_one(engine, fake):
    rule = post(engine, "knowledge", {"subject": "user", "content": "Answer in French.", "type": "rule"})
    say(engine, fake, "Hello", "chat")
    correct(engine, "knowledge", rule, content="Answer in Dutch.")
    request = say(engine, fake, "Hello again", "chat")
    assert request.text.count("Answer in Dutch.") == 1 and "French" not in request.text
    assert "French" not in json.dumps(engine.replay("chat").finish())
    assert "does not fit" in patch(engine, "knowledge", rule, content="long " * 8000).json()["message"]


def test_a_corrected_message_ends_only_the_facts_that_it_no_longer_says(engine, fake):
    writes = remember(**ACME, quotation="I work at Acme"), remember("The user has a cat.", quotation="a cat")
    say(engine, fake, "I work at Acme. I have a cat.", "told", *writes, "Fine.")
    cat, acme = listed(engine, "knowledge")
    [message] = listed(engine, "episodes", speaker="user")

    corrected = correct(engine, "episodes", message, content="I work at Globex. I have a cat.")
    assert (corrected["changed"], corrected["left"]) == ([acme["id"]], [])
    assert listed(engine, "knowledge", status="current") == [cat]
    assert read(engine, "knowledge", acme)["sources"][0]["quotation"] is None
    request = say(engine, fake, "Where do I work?", "new", "I work at Globex, you said.")
    assert "Globex" in request.text and "Acme" not in request.text

    engine.http.delete(f"/memory/episodes/{message['id']}").raise_for_status()
    assert files_with(engine, "Globex") == files_with(engine, "Acme") == []


def test_values_follow_one_another_after_a_correction(engine):
    acme = post(engine, "knowledge", ACME | {"valid_from": "2020-01-01"})
    globex = post(
        engine, "knowledge", ACME | {"value": "Globex", "content": "Globex", "valid_from": "2022-01-01"}
    )
    assert patch(engine, "knowledge", acme, valid_until=None).status_code == 409
    assert correct(engine, "knowledge", acme, valid_from="2023-01-01")["changed"] == [globex["id"]]
    assert shown(engine, "knowledge", "value", status="current") == ["Acme"]
    correct(engine, "knowledge", acme, attribute="client")
    assert shown(engine, "knowledge", "value", status="current") == ["Globex", "Acme"]
    correct(engine, "knowledge", acme, valid_until="2024-01-01", confidence=0.5, type="heuristic")
    [ended] = listed(engine, "knowledge", status="ended")
    assert (ended["value"], ended["confidence"], ended["type"]) == ("Acme", 0.5, "heuristic")

    correct(engine, "knowledge", globex, value="Initech")
    assert post(engine, "knowledge", ACME | {"value": "Initech"})["id"] == globex["id"]


def test_a_renamed_person_keeps_their_facts_and_relationships(engine, fake):
    person = post(engine, "social", {"name": "Anna", "aliases": ["Nan", "Ani"], "relationships": [SISTER]})
    fact = post(engine, "knowledge", {"subject": "anna", "content": "Anna likes Annapolis."})
    namesake = post(engine, "knowledge", {"subject": "Anna", "content": "Anna audits.", "scope": "work"})
    assert "also called Nan" in say(engine, fake, "Who is Anna, my sister?", "chat").text

    corrected = correct(engine, "social", person, name="Ana", aliases=["Ani", "Annie"])
    assert (corrected["aliases"], corrected["changed"]) == (["Ani", "Annie"], [fact["id"]])
    assert corrected["relationships"][0]["person"] == "Ana"
    assert shown(engine, "knowledge", subject="Ana") == ["Ana likes Annapolis."]
    assert read(engine, "knowledge", namesake)["subject"] == "Anna"
    assert listed(engine, "social", name="Anna") == memory.search(engine, "social", "Nan") == []

    correct(engine, "social", corrected["relationships"][0], relation="cousin")
    assert memory.search(engine, "social", "sister") == []
    block = say(engine, fake, "Thanks", "chat").messages[0].text
    assert "Ana, also called Ani, also called Annie; Ana is cousin of user" in block
    assert correct(engine, "social", person, name="Annie")["aliases"] == ["Ani"]


def test_renaming_a_person_changes_no_other_word_and_lists_other_mentions(engine):
    person = post(engine, "social", {"name": "Will"})
    for content in ("Will will come.", "He will cook."):
        post(engine, "knowledge", {"subject": "Will", "content": content})
    mention = post(engine, "knowledge", {"subject": "user", "content": "Is married to Will."})
    post(engine, "knowledge", {"subject": "user", "content": "Likes Willows."})
    assert correct(engine, "social", person, name="Bill")["left"] == [mention["id"]]
    assert shown(engine, "knowledge", subject="Bill") == ["He will cook.", "Bill will come."]


def test_a_refused_correction_changes_nothing(engine):
    post(engine, "episodes", {"content": "Hello"})
    [episode] = listed(engine, "episodes")
    fact = post(engine, "knowledge", {"subject": "user", "content": "Likes tea."})
    post(engine, "knowledge", {"subject": "user", "content": "Likes coffee."})
    friend = {"relation": "friend", "other": "user"}
    ana = post(engine, "social", {"name": "Ana", "aliases": ["Ani"], "relationships": [SISTER, friend]})
    post(engine, "social", {"name": "Bo"})
    before = snapshot(engine)

    for store, item, members, status, cause in [
        ("episodes", episode, {"content": " "}, 422, "`content`"),
        ("episodes", episode, {"content": None}, 422, "`content`"),
        ("episodes", episode, {"content": "x" * (1 << 20) + "x"}, 413, "`content`"),
        ("episodes", episode, {"text": "Bye"}, 422, "`text`"),
        ("episodes", episode, {"content": "Bye", "occurred_at": "May"}, 422, "`occurred_at`"),
        ("knowledge", fact, {"scope": "work"}, 422, "`scope`"),
        ("knowledge", fact, {"content": 3}, 422, "`content`"),
        ("knowledge", fact, {"type": "law"}, 422, "`type`"),
        ("knowledge", fact, {"valid_until": "2001-01-01"}, 422, "`valid_until`"),
        ("knowledge", fact, {"content": "likes coffee"}, 409, "already"),
        ("social", ana, {"name": "bo", "aliases": []}, 409, "already"),
        ("social", ana, {"name": "Anna", "aliases": ["Bo"]}, 409, "already"),
        ("social", ana, {"name": "User"}, 422, "`name`"),
        ("social", ana, {"relation": "aunt"}, 422, "`relation`"),
        ("social", ana["relationships"][0], {"relation": "friend"}, 409, "already"),
    ]:
        refusal = patch(engine, store, item, **members)
        assert (refusal.status_code, cause in refusal.json()["message"]) == (status, True), refusal.text
    assert engine.http.patch(f"/memory/episodes/{episode['id']}", json=[]).is_client_error
    correct(engine, "episodes", episode, **episode)
    assert snapshot(engine) == before
    assert correct(engine, "episodes", episode, **episode | {"speaker": "Bo"})["speaker"] == "Bo"
