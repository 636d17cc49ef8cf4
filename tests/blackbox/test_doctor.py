"""`engine doctor`: each fault is named with its remedy, and nothing is changed."""

import re
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest

from blackbox.support.engine import BINARY, PATIENCE
from fakes.provider import HttpError


def faults(run):
    """The text of the failed checks, by subject."""
    found = dict(re.findall(r"^FAIL +(\w+) +(.*\n(?: .*\n)*)", run.stdout, re.MULTILINE))
    assert run.returncode == (1 if found else 0), run.stdout + run.stderr
    assert all("Remedy: " in text for text in found.values())
    return found


def only_fault(run, subject):
    assert list(faults(run)) == [subject], run.stdout
    return faults(run)[subject]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def stopped(engine):
    engine.stop()
    return engine


@pytest.mark.parametrize("fake", ["openai_compatible", "anthropic", "openai", "gemini"], indirect=True)
def test_a_new_installation_passes_and_nothing_is_created(new_engine, fake, embedder):
    engine = new_engine(ALLOWED_ROOTS=None, ENGINE_API_KEY=None, AD_ENCRYPTION_KEY=None, **embedder.env())
    fake.queue("ok")
    before = contents(engine.folder)

    run = engine.cli("doctor")

    assert faults(run) == {}
    assert re.search(r"sandbox +bubblewrap(,| and) seccomp", run.stdout)
    assert "does not run" not in run.stdout
    assert "answers with 48 dimensions" in run.stdout
    assert len(fake.requests) == 1
    assert contents(engine.folder) == before


def test_it_works_beside_a_running_engine_and_leaves_a_resting_brain_alone(new_engine, fake, tmp_path):
    engine = new_engine(SQLITE_DB_PATH=tmp_path / "a 100% odd?name#" / "brain").start()
    fake.respond = lambda _: "ok"
    engine.turn("one").completed()
    assert re.search(r"ok +brain .* is sound", engine.cli("doctor").stdout)
    engine.turn("two").completed()
    engine.stop()

    before = contents(tmp_path)
    assert re.search(r"ok +brain .* is sound", engine.cli("doctor").stdout)
    assert contents(tmp_path) == before


def test_offline_calls_nobody(new_engine, fake, embedder):
    assert faults(new_engine(**embedder.env()).cli("doctor", "--offline")) == {}
    assert fake.requests == embedder.requests == []


@pytest.mark.parametrize(
    "settings, subject, named",
    [
        ({"MAX_STEPS": "many"}, "settings", "MAX_STEPS"),
        ({"CATALOG_DIR": "missing"}, "catalog", "missing"),
        ({"SQLITE_DB_PATH": "file/brain"}, "storage", "file is not a folder"),
        ({"LLM_PROVIDER": None, "LLM_API_KEY": None}, "provider", "ANTHROPIC_API_KEY"),
        ({"LLM_MODEL": None}, "provider", "LLM_MODEL"),
    ],
)
def test_a_bad_setting_is_named(new_engine, settings, subject, named):
    engine = new_engine(**settings)
    (engine.folder / "file").touch()
    assert named in faults(engine.cli("doctor", "--offline"))[subject]


@pytest.mark.parametrize(
    "status, remedy", [(401, "valid key"), (402, "Add credit"), (404, "model's name"), (503, "busy or down")]
)
def test_a_refusal_of_the_provider_has_its_own_remedy(new_engine, fake, status, remedy):
    fake.queue(HttpError(status, f"No, {fake.api_key} \x1b[2J"))
    fault = only_fault(new_engine().cli("doctor"), "provider")
    assert remedy in fault
    assert fake.api_key not in fault and "\x1b" not in fault


def test_each_model_is_tried_once_and_the_fallback_hides_nothing(new_engine, fake):
    fake.respond = lambda request: HttpError(503) if request.model == "fake-model" else "ok"
    run = new_engine(LIGHT_MODEL="light", FALLBACK_MODEL="spare").cli("doctor")
    assert "fake-model" in only_fault(run, "provider")
    assert [request.model for request in fake.requests] == ["fake-model", "light", "spare"]


def test_servers_that_are_down(new_engine, embedder):
    embedder.status = 503
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        engine = new_engine(LLM_BASE_URL=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1", **embedder.env())
        found = faults(engine.cli("doctor"))
    assert "LLM_BASE_URL" in found["provider"]
    assert "out of order" in found["embedder"]


def test_a_binary_that_was_copied_without_its_companions(new_engine, embedder):
    engine = new_engine(**embedder.env())
    command = [shutil.copy(BINARY, engine.folder), "doctor", "--offline"]
    options = {"env": engine.environment, "cwd": engine.folder, "timeout": PATIENCE}
    found = faults(subprocess.run(command, capture_output=True, text=True, **options))
    assert "engine-sandbox" in found["sandbox"]
    assert "engine-checkpoint" in found["rewind"]
    assert "vec0.so" in found["embedder"]


def test_a_missing_document_reader_is_found(new_engine):
    engine = new_engine()
    for helper in ["engine-sandbox", "engine-checkpoint"]:
        shutil.copy(BINARY.parent / helper, engine.folder)
    command = [shutil.copy(BINARY, engine.folder), "doctor", "--offline"]
    options = {"env": engine.environment, "cwd": engine.folder, "timeout": PATIENCE}
    found = faults(subprocess.run(command, capture_output=True, text=True, **options))
    assert list(found) == ["documents"] and "engine-document" in found["documents"]


def test_a_missing_layer_and_an_exposed_brain_are_warnings(stopped):
    (stopped.data / "brain.sqlite").chmod(0o644)
    stopped.settings["SANDBOX_MODE"] = "landlock"
    run = stopped.cli("doctor", "--offline")
    assert faults(run) == {}
    assert re.findall(r"^warn +(\w+)", run.stdout, re.MULTILINE) == ["brain", "sandbox"]


@pytest.mark.parametrize(
    "pragma, remedy", [("user_version = 9999", "newer release"), ("application_id = 1", "SQLITE_DB_PATH")]
)
def test_a_brain_that_would_be_refused(stopped, pragma, remedy):
    with closing(sqlite3.connect(stopped.data / "brain.sqlite")) as brain:
        brain.execute(f"PRAGMA {pragma}")
    assert remedy in only_fault(stopped.cli("doctor", "--offline"), "brain")


def test_a_damaged_brain_and_key(stopped):
    with closing(sqlite3.connect(stopped.data / "brain.sqlite")) as brain:
        [[page]] = brain.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'model_calls'")
        [[page_size]] = brain.execute("PRAGMA page_size")
    with (stopped.data / "brain.sqlite").open("r+b") as file:
        file.seek((page - 1) * page_size)
        file.write(b"\xff" * 100)
    (stopped.data / "encryption.key").write_text("not a key")
    stopped.settings["AD_ENCRYPTION_KEY"] = None

    found = faults(stopped.cli("doctor", "--offline"))

    assert "Restore a backup" in found["brain"]
    assert "encryption.key is damaged" in found["keys"]
