"""Recall with the built-in encoder."""

import sqlite3
from contextlib import closing

import pytest

from blackbox.support import memory
from blackbox.support.encoder import encoder_env
from blackbox.support.operations import output_of
from blackbox.support.recall import recalled, say

UNRELATED = [
    "What is the cube root of 343?",
    "Rebase this branch onto main",
    "Who built the Suez Canal?",
    "Explain how a transistor amplifies",
    "Turn this CSV into a Markdown table",
    "Why do glaciers look blue?",
    "Draft a privacy policy for a web shop",
    "How many moons does Neptune have?",
]


@pytest.fixture
def engine(new_engine, encoder_dir):
    return new_engine(**encoder_env(encoder_dir)).start()


def tell(engine, *contents, speaker="user"):
    ids = memory.post(engine, "episodes", [{"content": content, "speaker": speaker} for content in contents])[
        "ids"
    ]
    memory.await_vectors(engine)
    return ids


def brought(engine, fake, message):
    request = say(engine, fake, message, f"task-{len(fake.requests)}", memory={"store": False})
    return [item["text"] for item in recalled(request)]


def assert_few_unrelated_messages_get_any(engine, fake):
    """Relevance is an estimate, so some get through. The aim is 40% at most."""
    through = [message for message in UNRELATED if brought(engine, fake, message)]
    assert len(through) <= 0.4 * len(UNRELATED), through


def test_a_new_store_gives_what_matters_from_every_store(engine, fake):
    memory.post(engine, "knowledge", {"subject": "user", "content": "Plays the cello."})
    memory.post(engine, "social", {"name": "Ana", "relationships": [{"relation": "sister", "other": "user"}]})
    tell(engine, "I'm vegetarian.", "Mon chien s'appelle Filou.", "The boiler was serviced on Monday.")

    for message, expected in [
        ("Suggest a steakhouse", "I'm vegetarian."),
        ("What is my dog called?", "Mon chien s'appelle Filou."),
        ("Which musical instrument should I bring?", "Plays the cello."),
        ("¿Cómo se llama mi hermana?", "Ana; Ana is sister of user"),
    ]:
        assert expected in brought(engine, fake, message)
    assert memory.contents(engine, "episodes", "Suggest a steakhouse")[0] == "I'm vegetarian."
    assert_few_unrelated_messages_get_any(engine, fake)


@pytest.mark.parametrize("speaker", [None, "user", "Ana"])
def test_whether_a_memory_matters_does_not_depend_on_its_having_a_speaker(engine, fake, speaker):
    tell(engine, "I'm vegetarian.", "I play the cello.", "My knee was operated on in March.", speaker=speaker)
    assert "I'm vegetarian." in brought(engine, fake, "Suggest a steakhouse")
    assert_few_unrelated_messages_get_any(engine, fake)


def test_a_new_user_who_asks_for_themselves_is_given_more(engine, fake):
    tell(engine, "I get terribly seasick.", "I play the cello.", "My knee was operated on in March.")
    assert "I get terribly seasick." in brought(engine, fake, "Should I book the ferry to Sardinia?")
    assert brought(engine, fake, "When did ferries first sail to Sardinia?") == []


def test_a_store_on_one_subject_fills_the_budget_for_it(engine, fake):
    places = ["the pond", "a ditch", "the weir", "our roof", "the marsh", "an old willow", "the harbour"]
    acts = ["stood in", "fished in", "slept by", "flew over", "nested near", "was chased from", "landed at"]
    tell(engine, *(f"A heron {act} {place} while I watched." for place in places for act in acts))
    assert len(brought(engine, fake, "Write up my observations of wading birds")) > 20
    assert_few_unrelated_messages_get_any(engine, fake)


def test_a_repeated_reply_does_not_make_all_else_seem_related(engine, fake):
    tell(engine, *["Noted."] * 60, speaker="assistant")
    tell(engine, "I'm vegetarian.", "My sister lives in Lisbon.", "The boiler was serviced on Monday.")
    assert_few_unrelated_messages_get_any(engine, fake)
    assert "I'm vegetarian." in brought(engine, fake, "Suggest a steakhouse")


def test_a_turn_does_not_wait_for_a_backlog(engine, fake):
    notes = [f"Crate {number} holds bolts, washers and hinges. " * 10 for number in range(600)]
    memory.post(
        engine, "episodes", [{"content": note} for note in [*notes, "The theodolite is in the loft."]]
    )
    assert brought(engine, fake, "Where is the theodolite?")[-1] == "The theodolite is in the loft."
    assert memory.embedding_status(engine)["pending"] > 0


def stored_vectors(file):
    """For each passage: its item's id, the start of its vector, and the signs of its last word."""
    with closing(sqlite3.connect(f"file:{file}?mode=ro", uri=True)) as brain:
        rows = brain.execute(
            "SELECT id, substr(vector, 1, 48), substr(signs, -48) FROM memory_items AS items "
            "JOIN memory_vectors AS vectors ON item = items.key "
            "JOIN memory_word_vectors ON passage_key = vectors.key"
        )
        return sorted(rows)


def test_forgetting_erases_passages_and_word_vectors_in_every_copy(engine, tmp_path):
    story = "The locker opens with a brass key. " * 12 + "My aunt hid the deeds under the stairs. " * 12
    secret, kept = tell(engine, story, "I play the cello.")
    output_of(engine, "backup", tmp_path / "backup")
    engine.stop()
    output_of(engine, "restore", tmp_path / "backup")
    [copy] = engine.data.glob("*.bak")
    before = stored_vectors(copy)
    erased = [part for item, *parts in before if item == secret for part in parts]
    assert len(erased) >= 4
    assert all(part in memory.brain_bytes(engine) for part in erased)

    engine.start().http.delete(f"/memory/episodes/{secret}").raise_for_status()

    assert not any(part in memory.brain_bytes(engine) for part in erased)
    for file in (engine.data / "brain.sqlite", copy):
        assert stored_vectors(file) == [row for row in before if row[0] == kept]
