import json

import pytest

from blackbox.support.engine import KEY, wait_for
from blackbox.support.memory import await_vectors, contents, embedding_status, post
from fakes import embedder as fake_embedder

EPISODES = [{"content": "a collie"}, {"content": "an espresso"}]


def remember(engine):
    post(engine, "episodes", EPISODES)
    await_vectors(engine)
    return engine


def is_degraded(engine):
    response = engine.http.post("/memory/episodes/search", json={"query": "collie"})
    assert response.json()[0]["content"] == "a collie"
    return "X-Memory-Degraded" in response.headers


@pytest.mark.parametrize(
    ("provider", "model"), [("openai", None), ("gemini", None), ("openai_compatible", "fake-embedder")]
)
def test_meaning_finds_what_words_do_not(new_engine, embedder, provider, model):
    engine = remember(new_engine(**embedder.env(provider, model)).start())
    assert contents(engine, "episodes", "puppy", mode="keyword") == []
    assert contents(engine, "episodes", "puppy")[0] == "a collie"
    assert not is_degraded(engine)
    assert "a collie" in engine.cli("memory", "search", "puppy").stdout.splitlines()[0]


def test_an_openai_key_alone_turns_embedding_on(new_engine, embedder):
    access = {"OPENAI_API_KEY": fake_embedder.KEY, "OPENAI_BASE_URL": embedder.url + "/v1"}
    access |= dict.fromkeys(["LLM_PROVIDER", "LLM_BASE_URL", "LLM_API_KEY", "LLM_MODEL"])
    remember(new_engine(EMBEDDING_PROVIDER=None, **access).start())
    request = embedder.requests[-1]
    assert request["headers"]["Authorization"] == f"Bearer {fake_embedder.KEY}"
    assert request["body"].items() >= {"model": "text-embedding-3-small", "dimensions": 1536}.items()
    assert request["body"]["input"] == ["a collie", "an espresso"]


def test_the_embedder_sees_no_secret_and_no_other_servers_key(new_engine, embedder):
    settings = embedder.env() | {"EMBEDDING_API_KEY": None, "LLM_API_KEY": "key-of-the-language-model"}
    engine = remember(new_engine(**settings).start())
    contents(engine, "episodes", f"is {KEY} my key?")
    assert not any("Authorization" in request["headers"] for request in embedder.requests)
    assert KEY not in json.dumps([request["body"] for request in embedder.requests])


def test_search_goes_on_while_the_embedder_is_down_and_recovers(new_engine, embedder):
    embedder.status = 503
    engine = new_engine(**embedder.env()).start()
    post(engine, "episodes", EPISODES)
    assert is_degraded(engine)
    assert "503: out of order" in wait_for(lambda: embedding_status(engine)["problem"])
    embedder.status = 200
    wait_for(lambda: not is_degraded(engine))
    assert contents(engine, "episodes", "puppy")[0] == "a collie"


def test_a_silent_embedder_holds_up_neither_a_search_nor_a_stop(new_engine, embedder):
    embedder.answering.clear()
    engine = new_engine(**embedder.env() | {"EMBEDDING_DEADLINE_MS": 20}).start()
    post(engine, "episodes", EPISODES)
    assert is_degraded(engine)
    engine.stop()


def test_another_width_is_embedded_anew(new_engine, embedder):
    engine = remember(new_engine(**embedder.env()).start())
    engine.stop()
    embedder.width = 32
    engine.start()
    wait_for(lambda: not is_degraded(engine))
    assert contents(engine, "episodes", "puppy")[0] == "a collie"


def test_bad_settings_are_listed_together(new_engine):
    engine = new_engine(EMBEDDING_PROVIDER="openai_compatible", EMBEDDING_DIM="0", USE_INMEMORY_WM="maybe")
    result = engine.cli("serve")
    assert result.returncode == 1
    assert all(name in result.stderr for name in ("EMBEDDING_DIM", "EMBEDDING_MODEL", "USE_INMEMORY_WM"))
