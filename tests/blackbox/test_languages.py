"""Keyword search in other languages than English, in a new brain and in one from an earlier release."""

import gzip

from blackbox.support import memory
from blackbox.support.engine import wait_for
from blackbox.support.erasure import files_with, forget_message
from blackbox.support.operations import assert_sound, sql
from blackbox.support.recall import recalled, say
from blackbox.support.release import RELEASES

KEPT = "Wir haben zwei Häuser besichtigt"
PRIVATE = "Ich habe die Qzorblaxungen"


def test_a_turn_recalls_another_form_of_a_word(engine, fake):
    say(engine, fake, KEPT, "one", "Schön.")
    say(engine, fake, "Das ist mit dem Zug zu weit", "two", "Stimmt.")
    texts = [item["text"] for item in recalled(say(engine, fake, "Was ist mit dem Haus?", "three"))]
    assert KEPT in texts
    assert not any("Zug" in text for text in texts)


def test_a_date_in_digits_or_in_words_finds_its_day(engine):
    for day in ("2024-01-21", "2024-03-05"):
        memory.post(engine, "episodes", {"content": f"Suppe gekocht, {day[5:7]}", "occurred_at": day})
    for query in ("Was war am 21.01.2024?", "Was habe ich am 21. Januar 2024 gekocht?", "в январе 2024 года"):
        assert memory.contents(engine, "episodes", query)[0] == "Suppe gekocht, 01"


def add_as_the_first_release_did(file, key, text):
    terms = text.lower().replace("ä", "a") + " §20260101 "
    length = len(text.split())
    sql(
        file,
        "INSERT INTO memory_items (key, id, kind, stage, text) VALUES (?, ?, 0, 0, ?)",
        key,
        f"ep-{key}",
        text,
    )
    sql(file, "INSERT INTO memory_episodes VALUES (?, 0, 1767225600000000, '', '', 'api')", key)
    source = "INSERT INTO memory_sources (item, message_id, task_id, quotation) VALUES (?, ?, '', '')"
    sql(file, source, key, f"ep-{key}")
    sql(file, "INSERT INTO memory_keywords (rowid, terms) VALUES (?, ?)", (key << 16) + length, terms)


def test_a_released_brain_gains_stems_and_forgets_them_in_its_copy_too(new_engine):
    engine = new_engine()
    engine.data.mkdir()
    file = engine.data / "brain.sqlite"
    file.write_bytes(gzip.decompress((RELEASES / "0.1.0/brain.sqlite.gz").read_bytes()))
    sql(file, "DELETE FROM api_keys")
    add_as_the_first_release_did(file, 1001, KEPT)
    add_as_the_first_release_did(file, 1002, PRIVATE)

    engine.start().http.delete("/tasks/waiting").raise_for_status()
    wait_for(lambda: memory.contents(engine, "episodes", "Haus") == [KEPT])
    copy = engine.data / "brain.sqlite.v10.bak"
    assert copy.name in files_with(engine, "zorblax")

    forget_message(engine, PRIVATE)
    assert files_with(engine, "zorblax") == []
    assert memory.contents(engine, "episodes", "Haus") == [KEPT]
    assert "The user works at Acme." in memory.contents(engine, "knowledge", "employer")
    assert sql(copy, "SELECT count(*) FROM memory_keywords WHERE terms MATCH 'hauser'") == [(1,)]
    assert_sound(copy)
