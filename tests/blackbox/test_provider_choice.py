"""Data goes only where the operator sent it, and what it costs is counted."""

import pytest

from blackbox.support.memory import await_vectors, embedding_status, post
from fakes.provider import HttpError

KEY = "a-key-that-happens-to-be-there"


@pytest.mark.parametrize(
    "settings",
    [
        {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY},
        {"GEMINI_API_KEY": KEY, "OPENAI_API_KEY": KEY},
        {"ANTHROPIC_API_KEY": KEY, "GEMINI_API_KEY": KEY},
        {"ANTHROPIC_API_KEY": KEY, "LLM_API_KEY": KEY},
        {"OPENAI_API_KEY": KEY, "LLM_MODEL": "claude-sonnet-5-5"},
        {"OPENAI_API_KEY": KEY, "AWS_BEARER_TOKEN_BEDROCK": KEY},
        {"OPENAI_API_KEY": KEY, "AZURE_OPENAI_API_KEY": KEY},
        {"OPENAI_API_KEY": KEY, "OPENAI_COMPATIBLE_BASE_URL": "http://localhost/v1", "LLM_MODEL": "qwen3:8b"},
        {"LLM_API_KEY": f"sk-ant-{KEY}"},
    ],
)
def test_the_boot_stops_when_the_keys_do_not_say_who_gets_the_conversation(new_engine, fake, settings):
    run = new_engine(**dict.fromkeys(fake.env()) | settings).cli("serve")
    assert run.returncode != 0 and "LLM_PROVIDER" in run.stderr and KEY not in run.stderr


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_one_makers_key_chooses_that_maker(new_engine, fake):
    unset = dict.fromkeys(["LLM_PROVIDER", "LLM_API_KEY", "LLM_BASE_URL", "LLM_MODEL"])
    fake.queue("Hello.")
    new_engine(**unset, ANTHROPIC_API_KEY=fake.api_key).start().turn("go").completed()
    assert fake.requests[0].wire == "anthropic"


@pytest.mark.parametrize(
    ("fake", "model"),
    [
        ("anthropic", None),
        ("gemini", None),
        ("openai_compatible", "local"),
        ("openai", "anthropic:claude-sonnet-5-5"),
    ],
    indirect=["fake"],
)
def test_a_stray_openai_key_chooses_no_embedder(new_engine, fake, embedder, model):
    stray = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{embedder.url}/v1", "EMBEDDING_PROVIDER": None}
    engine = new_engine(**stray, LLM_MODEL=model).start()
    fake.queue("Hello.")
    engine.turn("I keep bees.").completed()
    assert (embedding_status(engine), embedder.requests) == (None, [])


@pytest.mark.parametrize("fake", ["openai"], indirect=True)
def test_embeddings_count_towards_usage_and_the_daily_cap(new_engine, fake, embedder):
    settings = {"OPENAI_API_KEY": KEY, "EMBEDDING_BASE_URL": f"{embedder.url}/v1", "EMBEDDING_PROVIDER": None}
    engine = new_engine(**settings, MAX_USD_PER_DAY=0.003).start()
    post(engine, "knowledge", {"subject": "user", "content": "The user keeps bees."})
    await_vectors(engine)
    embedder.tokens_each = 150_000
    post(engine, "knowledge", {"subject": "user", "content": "The user drinks espresso."})
    await_vectors(engine)

    [row] = engine.http.get("/usage").json()["by_purpose"]
    assert (row["purpose"], row["input_tokens"] // 1000) == ("embedding", 150)
    assert row["cost_usd"] == pytest.approx(row["input_tokens"] * 0.02e-6)
    calls = len(embedder.requests)
    assert engine.turn("What do I drink?").error["details"]["limit"] == "max_usd_per_day"
    assert len(embedder.requests) == calls


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_a_key_without_a_workspace_is_told_what_to_set(new_engine, fake):
    refusal = HttpError(400, "anthropic-workspace-id is required when using a key that is not scoped to one.")
    fake.objection = lambda request: request.headers.get("anthropic-workspace-id") != "wrkspc_1" and refusal
    fake.respond = "Hello."
    assert "ANTHROPIC_WORKSPACE_ID" in new_engine().start().turn("go").error["message"]
    new_engine(ANTHROPIC_WORKSPACE_ID="wrkspc_1").start().turn("go").completed()


@pytest.mark.parametrize(
    ("fake", "suffix", "path"),
    [
        ("anthropic", "/v1/", "/v1/messages"),
        ("anthropic", "/v1/messages", "/v1/messages"),
        ("openai", "/openai/v1?api-version=preview", "/openai/v1/responses?api-version=preview"),
        ("openai_compatible", "/v1/?api-version=2026-01-01", "/v1/chat/completions?api-version=2026-01-01"),
        ("gemini", "/v1", "/v1/models/gemini-3.8-flash:streamGenerateContent?alt=sse"),
    ],
    indirect=["fake"],
)
def test_a_base_url_is_joined_as_a_url(new_engine, fake, suffix, path):
    fake.queue("Hello.")
    new_engine(LLM_BASE_URL=fake.url + suffix).start().turn("go").completed()
    assert fake.paths == [path]


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_a_turns_own_model_writes_its_summary(engine, fake):
    fake.queue("Fine. " * 900, HttpError(400, "prompt is too long"))
    fake.respond = "Yes."
    engine.turn("one", model="openai_compatible:local").completed()
    assert engine.turn("two", model="openai_compatible:local").completed().of("compaction_event")
    assert {request.model for request in fake.requests} == {"local"}


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_a_turn_can_name_azure_by_its_usual_variables(new_engine, fake):
    fake.queue("Hello.")
    engine = new_engine(AZURE_OPENAI_API_KEY=fake.api_key, AZURE_OPENAI_ENDPOINT=fake.url).start()
    engine.turn("go", model="azure:gpt-6.1-sol").completed()
    assert fake.requests[0].path.startswith("/openai/")
