import json
import socket
import sqlite3
from contextlib import closing

import pytest

from blackbox.support.engine import KEY, wait_for
from blackbox.support.memory import await_vectors, contents, export, post, search

QUERIES = ["cello", "where do I work", "Ana", "puppy", "lesson 7 in May 2024"]


def fill(engine):
    lessons = [
        {
            "content": f"Cello lesson {day} with a collie",
            "task_id": f"t{day % 3}",
            "occurred_at": f"2024-05-{day:02}",
        }
        for day in range(1, 30)
    ]
    post(engine, "episodes", lessons)
    for employer in ("Acme", "Globex"):
        post(
            engine,
            "knowledge",
            {"subject": "user", "attribute": "employer", "content": f"Works at {employer}"},
        )
    post(engine, "social", {"name": "Ana", "relationships": [{"relation": "teacher", "other": "user"}]})
    engine.http.put("/memory/soul", json={"identity": "A cellist"}).raise_for_status()
    return engine


def results(engine, **fields):
    return [
        search(engine, store, query, **fields)
        for store in ("episodes", "knowledge", "social")
        for query in QUERIES
    ]


def rows(engine, sql):
    with closing(sqlite3.connect(f"file:{engine.data}/brain.sqlite?mode=ro", uri=True)) as brain:
        return brain.execute(sql).fetchone()[0]


def test_an_import_into_an_empty_brain_gives_the_same_results(new_engine, embedder):
    source = fill(new_engine(**embedder.env()).start())
    bundle = export(source)
    as_saved = json.dumps(bundle, indent=2, sort_keys=True).replace("\n", "\r\n").encode("utf-8-sig")
    same = new_engine(**embedder.env()).start()
    other = new_engine(**embedder.env("gemini", None)).start()
    for engine in (same, other, other):
        engine.http.post("/memory/import", content=as_saved).raise_for_status()
        await_vectors(engine)
        assert export(engine) == bundle
    await_vectors(source)
    assert results(same) == results(source)
    assert results(other, mode="keyword") == results(source, mode="keyword")
    assert "collie" in contents(other, "episodes", "puppy")[0]


@pytest.mark.parametrize("ending", ["kill", "hang up"])
def test_an_import_that_is_cut_off_leaves_nothing_and_can_be_repeated(engine, ending):
    before = export(fill(engine))
    stored = rows(engine, "SELECT count(*) FROM memory_items")
    episodes = [{"id": f"ep-{number}", "content": f"zither {number}"} for number in range(2000)]
    body = json.dumps({"format": "engine-memory", "version": 1, "episodes": episodes}).encode()
    head = f"POST /memory/import HTTP/1.1\r\nX-Engine-Key: {KEY}\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", engine.port)) as client:
        client.sendall(head.encode() + body[:-10])
        wait_for(lambda: rows(engine, "SELECT count(*) FROM memory_items") > stored + 100)
        assert contents(engine, "episodes", "zither") == []
        if ending == "kill":
            engine.kill()
            engine.start()
    assert export(engine) == before
    assert engine.http.post("/memory/import", content=body).json()["imported"]["episodes"] == 2000
    assert rows(engine, "SELECT count(*) FROM memory_items") == stored + 2000
    assert rows(engine, "PRAGMA integrity_check") == "ok"


@pytest.mark.parametrize("serving", [True, False])
def test_the_command_line_works_with_or_without_an_engine(new_engine, tmp_path, serving):
    source, target = fill(new_engine().start()), new_engine()
    bundle = export(source)
    if serving:
        target.start()
    else:
        source.stop()
    file = tmp_path / "bundle.json"
    assert source.cli("memory", "export", file).returncode == 0
    assert file.stat().st_mode & 0o777 == 0o600
    assert json.loads(target.cli("memory", "import", file).stdout)["imported"]["episodes"] == 29
    assert (
        json.loads(target.cli("memory", "import", "-", input=file.read_text()).stdout)["imported"]["episodes"]
        == 0
    )
    assert json.loads(target.cli("memory", "export").stdout).items() >= bundle.items()
    assert target.cli("memory", "search", "where", "I", "work").stdout.endswith("user: Works at Globex\n")
    assert (
        len(json.loads(target.cli("memory", "search", "--json", "--limit", "3", "cello").stdout)["episodes"])
        == 3
    )

    refused = target.cli("memory", "import", "-", input='{"episodes": [{}]}')
    assert (refused.returncode, "`episodes[0]`" in refused.stderr) == (1, True)


def test_the_command_line_says_what_is_missing(new_engine):
    engine = new_engine()
    assert "there is no brain" in engine.cli("memory", "search", "anything").stderr
    assert "No such file" in engine.cli("memory", "import", "missing.json").stderr
    assert not engine.data.exists()


def test_what_is_posted_during_an_import_that_holds_it_is_stored_once(engine):
    def employer(name, **fields):
        return {"subject": "user", "attribute": "employer", "value": name, "content": name, **fields}

    tea = {"subject": "user", "content": "Likes tea"}
    sister = {"relation": "sister", "other": "user"}
    jobs = [("Acme", "2019-01-01"), ("Globex", "2020-01-01"), ("Acme", "2021-01-01")]
    bundle = {
        "format": "engine-memory",
        "knowledge": [tea, tea | {"scope": "home"}, *(employer(name, valid_from=day) for name, day in jobs)],
        "people": [{"name": "Ana", "aliases": ["Ani", "Annie"]}],
        "relationships": [{"person": "Ana", **sister}, {"person": "Ana", "relation": "boss", "other": "Bo"}],
        "episodes": [{"content": "The last item"}],
    }

    def parts():
        body = json.dumps(bundle).encode()
        yield body[:-1] + b" " * 100_000
        wait_for(lambda: rows(engine, "SELECT count(*) FROM memory_episodes"))
        post(engine, "knowledge", tea)
        post(engine, "knowledge", employer("Acme"))
        post(engine, "social", {"name": "ana", "aliases": ["Ani"], "relationships": [sister]})
        yield body[-1:]

    imported = engine.http.post("/memory/import", content=parts()).raise_for_status().json()["imported"]
    assert (imported["knowledge"], imported["people"], imported["relationships"]) == (3, 1, 1)
    after = export(engine)
    assert after["version"] == 1.1
    assert [
        (fact["content"], fact.get("scope"), bool(fact["valid_until"])) for fact in after["knowledge"]
    ] == [
        ("Likes tea", "home", False),
        ("Acme", None, True),
        ("Globex", None, True),
        ("Likes tea", None, False),
        ("Acme", None, False),
    ]
    assert after["knowledge"][-1]["valid_from"].startswith("2021")
    people = {
        person["name"]: sorted(alias["name"] for alias in person["aliases"]) for person in after["people"]
    }
    assert (people, len(after["people"])) == ({"Bo": [], "ana": ["Ani", "Annie"], "user": []}, 3)
    assert [(link["person"], link["relation"]) for link in after["relationships"]] == [
        ("ana", "boss"),
        ("ana", "sister"),
    ]
