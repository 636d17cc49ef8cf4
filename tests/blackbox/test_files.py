import hashlib
import os
import socket
from contextlib import suppress
from pathlib import Path

import pytest

from blackbox.support.engine import KEY, wait_for
from blackbox.support.policy import store_rule
from blackbox.support.replies import bash


def put(engine, path, content=b"new"):
    return engine.http.put("/files", params={"path": str(path)}, content=content)


def get(engine, path):
    return engine.http.get("/files", params={"path": str(path)})


def start_upload(engine, path, size):
    """Sends the head and the first three bytes."""
    client = socket.create_connection(("127.0.0.1", engine.port))
    head = f"PUT /files?path={path} HTTP/1.1\r\nX-Engine-Key: {KEY}\r\nContent-Length: {size}\r\n\r\n"
    client.sendall(head.encode() + b"new")
    return client


def is_uploading(engine):
    """Whether it has a file of the workspace open."""
    descriptors = Path(f"/proc/{engine.process.pid}/fd").iterdir()
    with suppress(FileNotFoundError):
        return any(each.readlink().parent == engine.workspace for each in descriptors)
    return is_uploading(engine)


def drafts(engine):
    return list(engine.workspace.rglob(".engine-draft*"))


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").write_text("private")
    return tmp_path / "outside"


def test_a_file_goes_to_the_agent_and_another_comes_back(engine, fake):
    content = bytes(range(256))
    name = "in/r é+s%20.bin"
    assert put(engine, name, content).json() == {"path": str(engine.workspace / name), "size": 256}
    fake.queue(bash("cat in/* in/* > out.bin"), "Done.")
    engine.turn("go").completed()

    assert get(engine, "out.bin").content == content * 2
    assert get(engine, engine.workspace / name).content == content
    assert put(engine, "empty", b"").json()["size"] == 0
    assert (get(engine, "empty").status_code, get(engine, "empty").content) == (200, b"")
    assert get(engine, "missing").status_code == 404
    assert engine.http.get("/files").status_code == 400


def test_a_file_may_be_larger_than_a_json_body(engine):
    block = os.urandom(2**20)

    assert put(engine, "large", (block for _ in range(40))).json()["size"] == 40 * 2**20
    assert hashlib.sha256(get(engine, "large").content).digest() == hashlib.sha256(block * 40).digest()
    with start_upload(engine, "sub/huge", 2**30 + 1) as client:
        assert client.recv(100).startswith(b"HTTP/1.1 413")
    assert not (engine.workspace / "sub").exists()


def test_a_file_is_replaced_whole_or_not_at_all(engine):
    script = engine.workspace / "run.sh"
    script.write_text("old")
    script.chmod(0o750)
    with start_upload(engine, "run.sh", 100):
        wait_for(lambda: is_uploading(engine))
        assert get(engine, "run.sh").text == "old"
    wait_for(lambda: not is_uploading(engine))
    with start_upload(engine, "run.sh", 100):
        wait_for(lambda: is_uploading(engine))
        engine.kill_and_restart()
    assert list(engine.workspace.iterdir()) == [script]
    assert script.read_text() == "old"

    put(engine, "run.sh").raise_for_status()
    assert (script.read_text(), script.stat().st_mode & 0o777) == ("new", 0o750)


def test_no_path_or_link_leads_out_of_the_roots(engine, outside):
    (engine.workspace / "folder").symlink_to(outside)
    (engine.workspace / "file").symlink_to(outside / "file")
    (engine.workspace / "dangling").symlink_to(outside / "absent")

    for path in [outside / "file", "../../outside/file", "folder/file", "folder/a/b", "file", "dangling"]:
        assert (get(engine, path).status_code, put(engine, path).status_code) == (403, 403), path
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("file", "private")]


def test_a_link_that_is_planted_after_the_check_is_not_followed(engine, outside):
    head = f"PUT /files?path=sub/file HTTP/1.1\r\nX-Engine-Key: {KEY}\r\nContent-Length: 3\r\n"
    with socket.create_connection(("127.0.0.1", engine.port)) as client:
        client.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 100")
        (engine.workspace / "sub").symlink_to(outside)
        client.sendall(b"new")
        assert client.recv(100).startswith(b"HTTP/1.1 403")
    assert (outside / "file").read_text() == "private"


def test_a_link_within_the_roots_is_followed(engine):
    (engine.workspace / "latest").symlink_to("report")
    put(engine, "latest").raise_for_status()

    assert get(engine, "latest").text == (engine.workspace / "report").read_text() == "new"


def test_restricted_paths_are_refused(engine):
    (engine.workspace / ".env").write_text("A=1")
    (engine.workspace / "hooks").symlink_to(".git/hooks")

    for path in [".git/hooks/pre-commit", ".git/config", "hooks/pre-commit", ".env"]:
        assert put(engine, path).status_code == 403, path
    assert get(engine, ".env").status_code == 403
    assert not (engine.workspace / ".git").exists()


def test_what_is_not_a_file_is_refused_at_once(engine):
    os.mkfifo(engine.workspace / "pipe")
    (engine.workspace / "folder").mkdir()
    (engine.workspace / "loop").symlink_to("loop")

    for path in ["pipe", "pipe/file", "folder", "new/", ".", "loop", "a\0b", "x" * 300]:
        assert (get(engine, path).status_code, put(engine, path).status_code) == (422, 422), path
    assert drafts(engine) == []


def listed(engine, **parameters):
    return engine.http.get("/files/list", params=parameters)


def delete(engine, path):
    return engine.http.delete("/files", params={"path": str(path)})


def test_a_download_has_a_length_a_type_and_ranges(engine):
    put(engine, "Report.PDF", b"0123456789")

    def ranged(text, **headers):
        response = engine.http.get("/files?path=Report.PDF", headers={"Range": text, **headers})
        content = response.text if response.is_success else None
        return response.status_code, response.headers.get("content-range"), content

    headers = engine.http.head("/files?path=Report.PDF").headers
    assert (headers["content-length"], headers["content-type"]) == ("10", "application/pdf")
    assert ranged("bytes=2-4") == (206, "bytes 2-4/10", "234")
    for tail in "bytes=7-", "bytes=-3", "Bytes=7-" + "9" * 30:
        assert ranged(tail) == (206, "bytes 7-9/10", "789")
    assert ranged("bytes=-99") == (206, "bytes 0-9/10", "0123456789")
    for outside_it in "bytes=10-", "bytes=-0", f"bytes={'9' * 30}-":
        assert ranged(outside_it) == (416, "bytes */10", None)
    for ignored in "bytes=4-2", "lines=1-2", "bytes=0-1,4-5", "bytes=-":
        assert ranged(ignored) == (200, None, "0123456789")
    unchanged = {"If-Range": headers["etag"]}
    assert ranged("bytes=9-", **unchanged) == (206, "bytes 9-9/10", "9")
    put(engine, "Report.PDF", b"abcdefghij")
    assert ranged("bytes=9-", **unchanged) == (200, None, "abcdefghij")


def test_a_folder_is_listed_in_pages(engine, outside):
    put(engine, "a/é.txt", b"12345")
    (engine.workspace / "a/link").symlink_to(outside)
    (engine.workspace / "a/folder").mkdir()
    (engine.workspace / os.fsdecode(b"a/g\xff")).touch()
    os.utime(engine.workspace / "a/é.txt", (0, 86400))

    first = listed(engine, path="a/", limit=2).json()
    second = listed(engine, path="a", limit=2, cursor=first["next_cursor"]).json()

    entries = first["entries"] + second["entries"]
    assert [(entry["name"], entry["type"], entry["size"]) for entry in entries] == [
        ("folder", "directory", 0),
        ("g\ufffd", "file", 0),
        ("link", "symlink", 0),
        ("é.txt", "file", 5),
    ]
    assert (entries[-1]["modified_at"], second["next_cursor"]) == ("1970-01-02T00:00:00.000Z", None)
    assert [entry["name"] for entry in listed(engine).json()["entries"]] == ["a"]
    (engine.workspace / ".ssh").mkdir()
    for path, status in {"a/link": 403, "..": 403, ".ssh": 403, "none": 404, "a/é.txt": 422}.items():
        assert listed(engine, path=path).status_code == status, path


def test_delete_removes_only_what_it_names(engine, outside):
    for name in "a/file", "a/kept", "b/file":
        put(engine, name)
    (engine.workspace / ".env").touch()
    (engine.workspace / "out").symlink_to(outside)
    (engine.workspace / "link").symlink_to("a/kept")

    refused = {
        "a": 409,
        "out/file": 403,
        ".env": 403,
        engine.workspace: 403,
        ".": 422,
        "a/..": 422,
        "no": 404,
    }
    for path, status in refused.items():
        assert delete(engine, path).status_code == status, path
    for path in "a/file", "link", "out/", "b/file", "b/":
        assert delete(engine, path).json() == {"status": "deleted", "path": str(engine.workspace / path)}

    assert sorted(path.name for path in engine.workspace.rglob("*")) == [".env", "a", "kept"]
    assert (outside / "file").read_text() == "private"


def test_listing_and_deleting_obey_deny_rules(engine):
    for name in "private/file", "notes/hidden", "notes/fixed":
        put(engine, name)
    for rule in "Read(./private/**)", "Read(./notes/hidden)", "Edit(./notes/fixed)":
        store_rule(engine, "deny", rule).raise_for_status()

    assert "file" not in [entry["name"] for entry in listed(engine, path="private").json().get("entries", [])]
    assert [entry["name"] for entry in listed(engine, path="notes").json()["entries"]] == ["fixed"]
    for name in "private/file", "notes/hidden", "notes/fixed":
        assert delete(engine, name).status_code == 403
        assert (engine.workspace / name).exists()
