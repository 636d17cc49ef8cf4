"""Which secrets are masked in views, in the model's prose and in memory, and that nothing else is."""

import json
from random import Random

import pytest

from blackbox.support.connectors import Assets
from blackbox.support.engine import KEY
from blackbox.support.memory import contents, export, post
from blackbox.support.replies import bash, call
from blackbox.support.secrets import makers_keys
from fakes.provider import Reply

PASSWORD_MASK = "[REDACTED:password]"
COMPOSE = """environment:
  POSTGRES_PASSWORD: Winter2031
  DATABASE_URL: postgres://postgres:postgres@db
  API_TOKEN: a1b2c3d4e5f6a7b8
"""
PASSWORDS = [
    ("DB_PASSWORD=", "correcthorse", ""),
    ('DB_PASSWORD="', "correct horse battery", '"'),
    ("export SMTP_PASS='", "it is mine", "'"),
    ("password: ", "swordfish", ""),
    ('{"password": "', "Geheimes Paßwort", '"}'),
]


def texts(engine, role, **parameters):
    messages = engine.http.get("/tasks/task", params=parameters).json()["messages"]
    blocks = [block for message in messages if message["role"] == role for block in message["content"]]
    return [block["text"] for block in blocks if block["type"] == "text"]


def test_what_the_model_makes_up_is_shown_as_written(engine, fake):
    fake.queue(call("write_file", path="compose.yml", content=COMPOSE), Reply(list(COMPOSE)))
    events = engine.turn("Write a compose file").completed()

    assert events.of("tool_call")[0]["input"]["content"] == COMPOSE
    assert events.text == COMPOSE
    assert texts(engine, "assistant") == [COMPOSE]


def test_a_prompt_shows_what_the_model_made_up(engine, fake):
    fake.queue(call("write_file", path=".env", content=COMPOSE))
    assert engine.send("Set it up").until("hitl_request")["input"]["content"] == COMPOSE


def test_prose_is_masked_where_it_repeats_a_result(engine, fake):
    (engine.workspace / "notes").write_text("password=Winter2031\na1b2c3d4e5f6a7b8\nredis://:postgres@db\n")
    reply = (
        "It is Winter2031, with token=a1b2c3d4e5f6a7b8. Try password=Summer2032 or postgres://u:postgres@db"
    )
    shown = reply.replace("Winter2031", PASSWORD_MASK).replace("a1b2c3d4e5f6a7b8", "[REDACTED:secret]")
    fake.queue(bash("cat notes"), Reply(list(reply)), Reply(reply), bash("rm -rf Winter2031"), "Fine.")
    assert engine.turn("Look").completed().text == shown
    engine.stop()

    assert engine.start().turn("Again").completed().text == shown
    assert texts(engine, "assistant") == [shown, shown]
    assert texts(engine, "assistant", limit=1) == [shown]
    stream = engine.send("Clean up")
    assert stream.until("hitl_request")["input"] == {"command": f"rm -rf {PASSWORD_MASK}"}
    assert "Winter2031" not in json.dumps([stream.events, engine.pending(), engine.task()])


def test_a_key_in_each_makers_format_is_masked_in_prose(engine, fake):
    keys = makers_keys(Random(1))
    fake.queue(" | ".join(keys))
    masks = engine.turn("Keys?").completed().text.split(" | ")
    assert [mask.startswith("[REDACTED:") and mask.endswith("]") for mask in masks] == [True] * len(keys)


def test_a_credential_inside_a_word_shows_none_of_itself(engine, fake):
    fake.queue(Reply(list(f"prefix{KEY}suffix")))
    assert engine.turn("Which key?").completed().text == "prefix[REDACTED:engine-credential]suffix"


@pytest.mark.parametrize(("before", "password", "after"), PASSWORDS)
def test_a_password_without_digits_is_masked_in_results_messages_and_exports(
    engine, fake, before, password, after
):
    line, shown = before + password + after, before + PASSWORD_MASK + after
    (engine.workspace / "notes").write_text(f"{line}\nPORT=3000\n")
    fake.queue(call("read_file", path="notes"), "Seen.")
    events = engine.turn(f"Use this:\n{line}\nThanks").completed()

    assert events.results[0]["output"] == f"{shown}\nPORT=3000\n"
    assert texts(engine, "user") == [f"Use this:\n{shown}\nThanks"]
    assert f"Use this:\n{shown}\nThanks" in [episode["content"] for episode in export(engine)["episodes"]]
    assert line in fake.requests[1].results[0].text


@pytest.mark.parametrize(
    "facts",
    [
        [f"The contract is at token: 0x{digits * 5}" for digits in ("1f9840a8", "6b175474")],
        [f"The report is sk-2031-Quarterly-Report-{name}.xlsx" for name in ("Bratislava", "Kosice_Final")],
        [f"The scan is sk-{digits * 4}.png" for digits in ("1f9840a8", "6b175474")],
    ],
)
def test_facts_that_only_look_secret_are_stored_apart_and_whole(engine, facts):
    for content in facts:
        post(engine, "knowledge", {"subject": "project", "content": content})

    assert [fact["content"] for fact in export(engine)["knowledge"]] == facts
    assert sorted(contents(engine, "knowledge", facts[0].split()[1])) == sorted(facts)


def test_memory_compares_passwords_before_it_masks_them(new_engine):
    source, target = new_engine().start(), new_engine().start()
    for password in ("Winter2031", "winter2031", "Winter2031"):
        post(source, "knowledge", {"subject": "wifi", "content": f"Has password={password}"})
    bundle = export(source)
    assert [fact["content"] for fact in bundle["knowledge"]] == [f"Has password={PASSWORD_MASK}"] * 2

    for _ in range(2):
        post(target, "import", bundle)
    assert export(target)["knowledge"] == bundle["knowledge"]


def test_a_facts_bare_value_does_not_give_its_password_away(engine):
    fact = {"subject": "wifi", "attribute": "login", "value": "Winter2031"}
    post(engine, "knowledge", fact | {"content": "Has password=Winter2031"})
    assert "Winter2031" not in json.dumps(export(engine))


def test_a_connectors_settings_are_ordinary_words(engine, fake, new_mcp):
    settings = {
        "CASSANDRA_KEYSPACE": "customer_orders",
        "AUTH_USERNAME": "reporting_service",
        "PARTITION_KEY": "customer_region",
        "TOKENIZER_MODEL": "multilingual-large",
        "TENANT_ID": "0f3a9c1e-77b2-4d0e-9a51-3c2b1a0f9e8d",
    }
    entry = new_mcp("stdio").entry | {"env": settings | {"AUTH_PASSWORD": "planted-password"}}
    Assets(engine, fake).connect(entry)
    words = " ".join(settings.values())
    fake.queue(call("write_file", path="notes", content=words), words)
    events = engine.turn(f"{words} planted-password").completed()

    assert f"{words} [REDACTED:engine-credential]" in fake.requests[0].text
    assert events.text == words
    assert (engine.workspace / "notes").read_text() == words


def test_marks_that_shape_text_are_kept(engine, fake):
    text = "שלום C++\u200e עולם\u200f!\nខ្ញុំ\u200bស្រឡាញ់\nDonau\u00addampf\u00adschiff"
    fake.queue(text)
    events = engine.turn(text).completed()

    assert text in fake.requests[0].text
    assert events.text == text
    assert [episode["content"] for episode in export(engine)["episodes"]] == [text, text]
