"""`file_search`: what it finds, what it leaves out, and what its index keeps."""

import base64
import json
import os
import random
import re
import shutil
from contextlib import closing

import pytest

from blackbox.support.catalog import write_files
from blackbox.support.documents import pdf_of, sample
from blackbox.support.engine import KEY, wait_for
from blackbox.support.policy import command, on, outcome_of, store_rule, write_hooks
from blackbox.support.replies import call
from blackbox.support.tools import Tools
from blackbox.support.volume import MIB, Volume

FILLER = "Some words about nothing much, which fill a line.\n" * 10 + "\n"


@pytest.fixture
def tools(engine, fake):
    return Tools(engine, fake)


def search(tools, query, **arguments):
    result = tools.result("file_search", query=query, **arguments)
    assert "error" not in result, result
    return tools.seen_by_model.text


def places(tools, query, **arguments):
    return re.findall(r"^\[([^:]+: \w+ [\d-]+)\]$", search(tools, query, **arguments), re.MULTILINE)


def is_in_index(engine, word):
    try:
        return any(word.encode() in file.read_bytes() for file in (engine.data / "file-index").iterdir())
    except FileNotFoundError:
        return False


@pytest.mark.parametrize("mode", ["full", "landlock"])
def test_passages_are_ranked_and_placed(new_engine, fake, mode):
    tools = Tools(new_engine(SANDBOX_MODE=mode).start(), fake)
    files = {
        "docs/returns.md": FILLER + "Refunds for damaged parcels take ten days.\n",
        "docs/post.md": "Parcels leave on 3 March 2026.\n",
        "src/app.js": "\n\n  function parseConfig() {}\n",
        "src/invoices.py": "pass\n",
        "zh.txt": "我们的仓库在上海。\n",
    }
    write_files(tools.engine.workspace, files)

    assert search(tools, "how is a damaged parcel refunded?") == (
        "[docs/returns.md: line 12]\nRefunds for damaged parcels take ten days.\n\n"
        "[docs/post.md: line 1]\nParcels leave on 3 March 2026.\n"
    )
    assert places(tools, "damaged parcel", limit=1) == ["docs/returns.md: line 12"]
    assert places(tools, "parcel", path="docs/post.md") == ["docs/post.md: line 1"]
    assert places(tools, "parcel", path="src") == []
    assert places(tools, "parse_config") == ["src/app.js: line 3"]
    assert places(tools, "March 2026") == ["docs/post.md: line 1"]
    assert places(tools, "invoice") == ["src/invoices.py: line 1"]
    assert places(tools, "仓库") == ["zh.txt: line 1"]
    assert search(tools, '"* NEAR( -x: ^') == "No matches.\n"


def test_files_are_found_however_they_were_saved(tools):
    text = "first\n\nThe café has a zeppelin.\n"
    saved = {
        "bom": text.encode("utf-8-sig"),
        "crlf": text.replace("\n", "\r\n").encode(),
        "latin": text.encode("cp1252"),
        "wide": text.encode("utf-16"),
        "one line": b"word " * 5000 + b"zeppelin",
        "binary": b"\0 zeppelin",
        "huge.log": b"zeppelin\n" * 600_000,
        "broken.pdf": b"%PDF-1.7 zeppelin",
    }
    for name, content in saved.items():
        (tools.engine.workspace / name).write_bytes(content)

    expected = [f"{name}: lines 1-3" for name in ("bom", "crlf", "latin", "wide")] + ["one line: line 1"]
    assert sorted(places(tools, "zeppelin", limit=30)) == sorted(expected)
    assert "[Not searched: huge.log: it is over 4 MiB" in tools.seen_by_model.text
    assert "[Not searched: broken.pdf: " in tools.seen_by_model.text


def test_documents_are_cited_by_page_or_sheet(tools):
    workspace = tools.engine.workspace
    (workspace / "report.pdf").write_bytes(pdf_of("An introduction", "The zeppelin has landed", "The end"))
    (workspace / "book.xlsx").write_bytes(sample("libreoffice.xlsx"))

    assert places(tools, "zeppelin") == ["report.pdf: Page 2"]
    assert search(tools, "koln").startswith('[book.xlsx: Sheet "Kinds"]\n')
    assert "A14: KÖLN" in tools.seen_by_model.text


def test_every_change_is_seen_and_deleted_text_leaves_the_disk(tools):
    engine, workspace = tools.engine, tools.engine.workspace
    write_files(workspace, {"a": "walrus", "b": "zeppelin", "c": "quokka"})
    write_files(workspace, {f"more/{number}": f"{FILLER}w{number}" for number in range(100)})
    assert places(tools, "zeppelin") == ["b: line 1"]
    assert is_in_index(engine, "zeppelin")

    before = (workspace / "a").stat()
    (workspace / "a").write_text("badger")
    os.utime(workspace / "a", ns=(before.st_atime_ns, before.st_mtime_ns))
    (workspace / "b").unlink()
    assert places(tools, "walrus zeppelin") == []
    assert places(tools, "badger") == ["a: line 1"]
    wait_for(lambda: not is_in_index(engine, "zeppelin"))

    engine.stop()
    (workspace / "c").unlink()
    engine.start()
    wait_for(lambda: not is_in_index(engine, "quokka"))
    assert is_in_index(engine, "badger")
    assert places(tools, "w57") == ["more/57: line 12"]


def test_ignored_restricted_and_denied_files_are_left_out(tools):
    engine = tools.engine
    hidden = ["build/a", ".git/a", ".env", "keys/id_rsa", "denied/a", "asked.txt"]
    files = dict.fromkeys(hidden, "zeppelin ultramarine") | {"open": "zeppelin", "late": "zeppelin quokka"}
    write_files(engine.workspace, files | {".gitignore": "build/\n"})
    (engine.workspace / "link").symlink_to(".env")
    store_rule(engine, "deny", "Read(denied/**)").raise_for_status()
    store_rule(engine, "ask", "Read(asked.txt)").raise_for_status()

    assert places(tools, "zeppelin") == ["open: line 1", "late: line 1"]
    for path in ".env", "link", "denied":
        assert tools.result("file_search", query="zeppelin", path=path)["error"].startswith(
            "permission_denied"
        )
    assert not is_in_index(engine, "ultramarin")

    store_rule(engine, "deny", "Read(late)").raise_for_status()
    assert places(tools, "zeppelin") == ["open: line 1"]
    wait_for(lambda: not is_in_index(engine, "quokka"))
    (engine.workspace / ".gitignore").write_text("build/\nopen\n")
    assert places(tools, "zeppelin") == []


def test_a_task_finds_only_what_is_in_its_roots(tools, fake):
    workspace = tools.engine.workspace
    write_files(workspace, {"one/a": "zeppelin", "one-more/b": "zeppelin", "two/c": "zeppelin"})
    assert len(places(tools, "zeppelin")) == 3

    fake.queue(call("file_search", query="zeppelin"), "Done.")
    tools.engine.turn("go", "narrow", roots=[str(workspace / "one"), str(workspace / "two")]).completed()

    assert tools.seen_by_model.text == f"[a: line 1]\nzeppelin\n\n[{workspace}/two/c: line 1]\nzeppelin\n"


def test_a_damaged_or_deleted_index_is_rebuilt(tools):
    engine = tools.engine
    write_files(engine.workspace, {"a": "zeppelin"})
    assert not (engine.data / "file-index").exists()
    search(tools, "zeppelin")

    shutil.rmtree(engine.data / "file-index")
    assert places(tools, "zeppelin") == ["a: line 1"]
    engine.stop()
    (engine.data / "file-index/index.sqlite").write_bytes(b"rubbish" * 1000)
    engine.start()
    assert places(tools, "zeppelin") == ["a: line 1"]


def test_the_index_does_not_fill_the_disk(new_engine, fake, tmp_path):
    write_files(tmp_path / "root", {str(number): FILLER * 4000 for number in range(3)})
    engine = new_engine(ALLOWED_ROOTS=tmp_path / "root")
    with closing(Volume(engine, 40 * MIB)) as volume:
        tools = Tools(engine.start(), fake)
        assert "3 of 3 files were not searched: the disk is too full" in search(tools, "words")
        assert volume.free > 20 * MIB


def embedded(embedder):
    return json.dumps([request["body"] for request in embedder.requests])


def test_no_file_goes_to_memorys_embedder_by_default(new_engine, fake, embedder):
    tools = Tools(new_engine(**embedder.env()).start(), fake)
    write_files(tools.engine.workspace, {"a": "collie zeppelin"})

    assert places(tools, "puppy") == []
    assert places(tools, "collie") == ["a: line 1"]
    assert "zeppelin" not in embedded(embedder)


def test_meaning_counts_once_the_operator_chooses_it(new_engine, fake, embedder):
    tools = Tools(new_engine(**embedder.env(), FILE_SEARCH_EMBEDDINGS="true").start(), fake)
    workspace = tools.engine.workspace
    files = {"a": "collie", "b": f"espresso {KEY}", "long": FILLER + "walrus", ".env": "ultramarine"}
    write_files(workspace, files)

    assert places(tools, "puppy")[0] == "a: line 1"
    assert KEY not in embedded(embedder)
    assert "ultramarine" not in embedded(embedder)

    write_files(workspace, {"long": FILLER + "badger", "copy": "collie"})
    assert sorted(places(tools, "puppy")[:2]) == ["a: line 1", "copy: line 1"]
    assert [
        embedded(embedder).count(word) for word in ("collie", "badger", FILLER[:-2].replace("\n", "\\n"))
    ] == [1, 1, 1]

    embedder.status = 503
    assert places(tools, "badger") == ["long: line 12"]
    assert "Only keywords were used" in tools.seen_by_model.text


def test_a_guard_on_grep_holds_for_it_too(new_engine, fake, catalog):
    write_hooks(catalog, PreToolUse=on(command("! grep -q walrus || exit 2"), matcher="Read|Grep"))
    engine = new_engine(CATALOG_DIR=catalog).start()
    assert outcome_of(engine, fake, call("file_search", query="walrus")) == "denied"
    seal = call("file_search", query="seal")
    assert outcome_of(engine, fake, seal, permissions={"ask": ["grep"]}) == "asked"
    assert outcome_of(engine, fake, seal) == "ran"


def test_no_piece_of_a_private_key_is_shown(engine, tools):
    lines = [base64.b64encode(random.Random(seed).randbytes(48)).decode() for seed in range(26)]
    key = "\n  ".join(["-----BEGIN RSA PRIVATE KEY-----", *lines, "-----END RSA PRIVATE KEY-----"])
    write_files(engine.workspace, {"deploy.yaml": f"key: |\n  {key}\nreplicas: 2\n"})

    found = search(tools, "replicas")
    diff = tools.result("edit_file", path="deploy.yaml", old_text="replicas: 2", new_text="replicas: 3")[
        "diff"
    ]

    assert "-30]" in found and "replicas: 2" in found and "+replicas: 3" in diff
    assert not [line for line in lines if line in found + diff or is_in_index(engine, line)]


def test_a_root_within_a_repository_keeps_its_ignore_rules(engine, fake):
    files = {
        ".git/HEAD": "",
        ".gitignore": "local.txt\n",
        "api/local.txt": "walrus",
        "api/kept.txt": "walrus",
    }
    write_files(engine.workspace, files)
    for reply in [call("file_search", query="walrus"), call("grep", pattern="walrus")]:
        fake.queue(reply, "Done.")
        [result] = engine.turn("go", roots=[str(engine.workspace / "api")]).results
        assert "kept.txt" in result["output"] and "local.txt" not in result["output"]
