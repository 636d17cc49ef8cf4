"""A turn's own model, effort, temperature and output limit, and the model table behind them."""

import json
import subprocess
import sys

import pytest

from blackbox.support.catalog import write_files
from blackbox.support.engine import REPOSITORY
from blackbox.support.replies import call
from fakes.provider import PROVIDERS, HttpError

LEVELS = ["none", "low", "medium", "high", "max"]


def refused_field(engine, **fields):
    response = engine.http.post("/execute", json={"task_id": "refused", "message": "go", **fields})
    assert (response.status_code, engine.http.get("/tasks/refused").status_code) == (422, 404)
    return response.json()["details"]["field"]


def test_options_last_for_their_turn_through_a_crash_and_reach_sub_agents(engine, fake):
    options = {
        "model": "gemini:gemini-3.8-flash",
        "effort": "low",
        "temperature": 0.25,
        "max_output_tokens": 777,
    }
    fake.queue(
        call("ask_user", question="Go on?"), call("delegate", task="Help."), "Helped.", "Done.", "Plain."
    )
    engine.send("go", agent="coder", **options).until("hitl_request")
    engine.kill()
    engine.start().respond("yes").raise_for_status()
    engine.replay().finish().completed()
    engine.turn("next").completed()

    *chosen, plain = [(each.model, each.effort, each.temperature, each.max_tokens) for each in fake.requests]
    assert chosen == [("gemini-3.8-flash", "low", 0.25, 777)] * 4
    assert plain == ("fake-model", None, None, 16_384)


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        ("anthropic:claude-sonnet-5-5", ["low", "low", "medium", "high", "max"]),
        ("anthropic:claude-opus-4-8", [None, "low", "medium", "high", "max"]),
        ("anthropic:claude-haiku-4-5", [None, 2048, 6144, 12_288, 24_576]),
        ("openai:gpt-6.1-sol", ["low", "low", "medium", "high", "max"]),
        ("openai:gpt-5.6-sol", ["none", "low", "medium", "high", "xhigh"]),
        ("gemini:gemini-3.8-flash", ["low", "low", "medium", "high", "high"]),
        ("gemini:gemini-3.5-flash", ["minimal", "low", "medium", "high", "high"]),
        ("gemini:gemini-2.5-flash", [0, 2048, 6144, 12_288, 24_576]),
        ("openai/gpt-6.1-sol", ["low", "low", "medium", "high", "max"]),
    ],
)
def test_each_model_gets_the_nearest_effort_that_it_has(engine, fake, model, sent):
    fake.respond = "Yes."
    for level in LEVELS:
        engine.turn("go", level, model=model, effort=level).completed()
    assert [request.effort for request in fake.requests] == sent


@pytest.mark.parametrize("fake", ["openai"], indirect=True)
def test_an_agents_effort_holds_unless_the_turn_has_one(engine, fake):
    fake.respond = "Yes."
    engine.turn("go", agent={"system_prompt": "Be quick.", "effort": "low"}).completed()
    engine.turn("go", effort="max").completed()
    engine.turn("go", super_thinking=True).completed()
    assert [request.effort for request in fake.requests] == ["low", "max", "high"]


def test_an_effort_that_is_not_sent_is_reported(engine, fake):
    fake.objection = lambda request: request.effort and HttpError(400, "Unknown parameter: reasoning_effort")
    fake.respond = "Yes."
    for model in ["fake-model", "gpt-6.1-sol"]:
        events = engine.turn("go", model=model, effort="high").completed()
        assert [event["kind"] for event in events.of("input_omitted")] == ["effort"]


@pytest.mark.parametrize(
    "model", ["anthropic:claude-haiku-4-5", "openai:gpt-4.1", "gemini:gemini-3.8-flash", ""]
)
def test_a_temperature_of_zero_is_sent(engine, fake, model):
    fake.queue("Yes.")
    engine.turn("go", model=model, temperature=0).completed()
    assert fake.requests[0].temperature == 0


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_what_a_model_would_refuse_is_refused_before_anything_is_stored(new_engine, fake):
    engine = new_engine(GEMINI_BASE_URL=None).start()
    for field, fields in [
        ("temperature", {"temperature": 0.2}),
        ("temperature", {"temperature": 0.2, "model": "openai:gpt-6.1-sol"}),
        ("temperature", {"temperature": 1.5, "model": "claude-haiku-4-5"}),
        ("temperature", {"temperature": 0.2, "model": "claude-haiku-4-5", "effort": "high"}),
        ("temperature", {"temperature": -1}),
        ("max_output_tokens", {"max_output_tokens": 128_001}),
        ("max_output_tokens", {"max_output_tokens": 8, "model": "openai:gpt-6.1-sol"}),
        ("max_output_tokens", {"max_output_tokens": 0}),
        ("effort", {"effort": "extreme"}),
        ("model", {"model": "gemini:gemini-3.8-flash"}),
    ]:
        assert refused_field(engine, **fields) == field
    assert fake.requests == []


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_dated_prices_apply_from_their_day(new_engine, fake, catalog):
    periods = [("2999-01-01", 9), ("2001-01-01", 2), (None, 1)]
    prices = [{"from": day, "input": rate, "output": 0} for day, rate in periods]
    write_files(catalog, {"models.json": {"models": {fake.env()["LLM_MODEL"]: {"prices": prices}}}})
    fake.queue("Yes.")
    [usage] = new_engine(CATALOG_DIR=catalog).start().turn("go", agent={"system_prompt": "Hi."}).of("usage")
    assert usage["cost_usd"] == pytest.approx(usage["input_tokens"] * 2e-6)


def test_the_script_makes_a_table_that_the_engine_reads(new_engine, fake, catalog, tmp_path):
    def model(provider, price, **more):
        costs = {"input_cost_per_token": price / 1e6, "output_cost_per_token": 0}
        return {"litellm_provider": provider, "mode": "chat", "max_output_tokens": 5000, **costs, **more}

    source = {
        "sample_spec": {"mode": "one of: chat, embedding"},
        "claude-sonnet-5-5": model("anthropic", 2),
        "gpt-6.1-sol": model("openai", 2),
        "gemini/gemini-3.8-flash": model("gemini", 0.75),
        "claude-opus-7": model("anthropic", 10, supports_max_reasoning_effort=False),
        "eu.anthropic.claude-opus-7-v1:0": model("bedrock_converse", 15),
    }
    (tmp_path / "source.json").write_text(json.dumps(source))
    script = REPOSITORY / "scripts/refresh_models.py"
    subprocess.run([sys.executable, script, tmp_path / "source.json", catalog / "models.json"], check=True)
    engine = new_engine(CATALOG_DIR=catalog, BEDROCK_BASE_URL=fake.url).start()
    fake.queue("Yes.")
    options = {"model": "bedrock:eu.anthropic.claude-opus-7-v1:0", "effort": "max"}
    [usage] = engine.turn("go", agent={"system_prompt": "Hi."}, **options).of("usage")

    assert (fake.requests[0].max_tokens, fake.requests[0].effort) == (5000, "high")
    assert usage["cost_usd"] == pytest.approx(usage["input_tokens"] * 15e-6)
