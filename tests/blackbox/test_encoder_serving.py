"""The built-in encoder as an Engine's embedder: when it is chosen, what it costs, and how it fails."""

import os
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from blackbox.support.catalog import write_files
from blackbox.support.encoder import MODEL, MODEL_FILE, REVISION, encoder_env, flip_byte
from blackbox.support.engine import wait_for
from blackbox.support.memory import await_vectors, contents, embedding_status, post
from blackbox.support.tools import Tools
from fakes import embedder as fake_embedder
from fakes.hub import FakeHub

MEMORIES = ["Our flight to Oslo leaves at noon.", "I never eat meat.", "The printer is out of toner."]


def remember(engine):
    post(engine, "episodes", [{"content": text, "task_id": f"task-{text}"} for text in MEMORIES])
    return engine


def degradation(engine):
    """Why a search was by keyword alone, if it was."""
    response = engine.http.post("/memory/episodes/search", json={"query": "toner"})
    assert response.json()[0]["content"] == MEMORIES[2]
    return response.headers.get("X-Memory-Degraded")


def finds_by_meaning(engine):
    await_vectors(engine)
    return contents(engine, "episodes", "Ich bin Vegetarier")[:1] == [MEMORIES[1]]


def model_mappings(engine):
    lines = Path(f"/proc/{engine.process.pid}/maps").read_text().splitlines()
    return [line.split()[1] for line in lines if MODEL_FILE in line]


def encoder_threads(engine):
    """How much nicer than the Engine each one is, by name."""
    pid = engine.process.pid
    names = {
        int(task.name): (task / "comm").read_text().strip() for task in Path(f"/proc/{pid}/task").iterdir()
    }
    return {
        name: os.getpriority(os.PRIO_PROCESS, thread) - os.getpriority(os.PRIO_PROCESS, pid)
        for thread, name in names.items()
        if name.startswith("encoder")
    }


def doctors_word(engine):
    lines = engine.cli("doctor", "--offline").stdout
    return "".join(re.findall(r"^\w+ +embedder .*\n(?: .*\n)*", lines, re.MULTILINE))


def test_it_is_the_default_and_costs_nothing_until_it_is_used(new_engine, encoder_dir):
    engine = new_engine(**encoder_env(None))
    shutil.copytree(encoder_dir, engine.data / "encoder", copy_function=os.link)
    engine.start()
    assert (model_mappings(engine), encoder_threads(engine)) == ([], {})

    assert finds_by_meaning(remember(engine))
    assert degradation(engine) is None
    assert model_mappings(engine) == ["r--s"]
    threads = encoder_threads(engine)
    assert threads["encoder"] == 0 and threads["encoder-backlog"] > 0
    assert MEMORIES[1] in engine.cli("memory", "search", "私はベジタリアンです").stdout.splitlines()[0]
    assert re.match("ok .* is intact", doctors_word(engine))


def test_it_comes_before_openai_but_not_before_a_named_embedder(new_engine, embedder, encoder_dir):
    access = {"OPENAI_API_KEY": fake_embedder.KEY, "OPENAI_BASE_URL": embedder.url + "/v1"}
    access |= dict.fromkeys(["LLM_PROVIDER", "LLM_BASE_URL", "LLM_API_KEY", "LLM_MODEL"])
    engine = new_engine(
        **encoder_env(encoder_dir), **access, EMBEDDING_MODEL="text-embedding-3-large"
    ).start()
    assert finds_by_meaning(remember(engine))
    assert embedder.requests == []
    assert "EMBEDDING_MODEL is ignored" in str(engine.log)
    assert "EMBEDDING_MODEL is ignored" in doctors_word(engine)

    named = remember(new_engine(EMBEDDING_MODEL_DIR=encoder_dir, **embedder.env()).start())
    await_vectors(named)
    assert embedder.requests != [] and model_mappings(named) == []


def test_without_it_search_is_by_keyword_and_nothing_is_downloaded(new_engine, tmp_path):
    with closing(FakeHub(MODEL, REVISION, tmp_path)) as hub:
        engine = remember(new_engine(EMBEDDING_PROVIDER=None, HF_ENDPOINT=hub.url).start())
        assert degradation(engine) is None
        assert contents(engine, "episodes", "vegetarian") == []
        assert re.match(r"warn .*by keyword\n.*engine memory setup", doctors_word(engine))
        assert hub.requests == []


def test_a_snapshot_is_served_from_without_being_changed(new_engine, encoder_snapshot):
    before = sorted(encoder_snapshot.iterdir())
    # This is the whole of Hugging Face's cache.
    engine = new_engine(**encoder_env(encoder_snapshot.parents[2]))
    assert re.match("ok .* on first use", doctors_word(engine))
    assert finds_by_meaning(remember(engine.start()))
    assert sorted(encoder_snapshot.iterdir()) == before
    (engine.data / "encoder" / MODEL_FILE).unlink()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (Path.unlink, "No such file"),
        (lambda file: os.truncate(file, 1000), "it has 1000 bytes"),
        (lambda file: flip_byte(file, 10_000_000), "checksum"),
        # This is the embedding of the token that starts every text.
        (lambda file: flip_byte(file, 28_657_800), "checksum"),
    ],
    ids=["missing", "truncated", "weight", "embedding"],
)
def test_a_damaged_file_leaves_keywords_working_until_it_is_replaced(
    new_engine, encoder_dir, tmp_path, damage, cause
):
    folder = shutil.copytree(encoder_dir, tmp_path / "model")
    damage(folder / MODEL_FILE)
    engine = remember(new_engine(**encoder_env(folder) | {"EMBEDDING_PROVIDER": "local"}).start())

    assert degradation(engine)
    assert re.search(f"{cause}.*engine memory setup", wait_for(lambda: embedding_status(engine)["problem"]))
    assert re.match(f"FAIL .*{cause}", doctors_word(engine))

    os.link(encoder_dir / MODEL_FILE, folder / "whole")
    (folder / "whole").replace(folder / MODEL_FILE)
    wait_for(lambda: not degradation(engine))
    assert finds_by_meaning(engine)


def test_a_file_that_is_overwritten_in_place_is_opened_again(new_engine, encoder_dir, tmp_path):
    file = shutil.copytree(encoder_dir, tmp_path / "model") / MODEL_FILE
    engine = remember(new_engine(**encoder_env(file.parent)).start())
    assert finds_by_meaning(engine)

    os.truncate(file, 1000)
    assert degradation(engine)
    shutil.copyfile(encoder_dir / MODEL_FILE, file)
    wait_for(lambda: not degradation(engine))
    assert finds_by_meaning(engine)
    file.unlink()


def test_a_backlog_holds_up_neither_a_query_nor_a_stop(new_engine, encoder_dir):
    engine = remember(new_engine(**encoder_env(encoder_dir)).start())
    await_vectors(engine)
    notes = [{"content": f"Invoice {number} was paid on time. " * 40} for number in range(500)]
    post(engine, "episodes", notes)

    assert MEMORIES[1] in contents(engine, "episodes", "Ich bin Vegetarier")
    assert embedding_status(engine)["pending"] > 0
    engine.stop()


def test_file_search_uses_it_when_asked_to(new_engine, fake, encoder_dir):
    tools = Tools(new_engine(**encoder_env(encoder_dir), FILE_SEARCH_EMBEDDINGS="true").start(), fake)
    write_files(tools.engine.workspace, dict(zip("abc", MEMORIES, strict=True)))
    tools.result("file_search", query="Je suis végétarien")
    assert tools.seen_by_model.text.startswith("[b: line 1]")
