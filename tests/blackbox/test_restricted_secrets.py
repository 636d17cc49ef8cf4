"""The secrets of a restricted file reach the model only once the task may read that file."""

import json
from random import Random

import pytest

from blackbox.support.catalog import rpc, write_files
from blackbox.support.replies import bash, call
from blackbox.support.secrets import private_key
from blackbox.support.tools import Tools

ENV = """DEBUG=true
PORT=3000
DB_NAME=customer_orders
DATABASE_URL=postgres://app:swordfish@db/customer_orders
SIGNING_KEY='plain words only'
"""
WITHHELD = ENV.replace("swordfish", "[REDACTED:password]").replace("plain words only", "[REDACTED:secret]")
SEARCH = "grep -rh '' ."


@pytest.fixture
def engine(engine):
    (engine.workspace / ".env").write_text(ENV)
    return engine


@pytest.fixture
def seen(engine, fake):
    """Runs one call, answers its request if it has one, and returns what the model got."""

    def run(reply, answer=None, task_id="task", **fields):
        fake.queue(reply, "Done.")
        stream = engine.send("go", task_id, **fields)
        if answer:
            stream.until("hitl_request")
            engine.respond(answer, task_id).raise_for_status()
        stream.finish().completed()
        return fake.requests[-1].results[-1].text.removesuffix("[exit code 0]")

    return run


def test_a_search_does_not_get_round_a_refusal(engine, fake, seen):
    seen(bash("cat .env"), "no")
    assert "app:[REDACTED:password]@db" in seen(bash("grep -rn DATABASE_URL ."))
    assert seen(bash(SEARCH)) == WITHHELD
    assert seen(bash(SEARCH), preapproved=["*"]) == WITHHELD
    assert seen(bash(f"rm -rf build; {SEARCH}"), "yes") == WITHHELD

    assert all("swordfish" not in request.text for request in fake.requests)
    assert b"swordfish" not in b"".join(file.read_bytes() for file in engine.data.glob("brain.sqlite*"))
    assert (engine.workspace / ".env").read_text() == ENV


def test_restricted_files_are_found_among_many_folders_and_below_a_restricted_one(engine, seen):
    names = [f"package{number}/.env" for number in range(300)] + ["deep/.secrets/below/any-name"]
    write_files(engine.workspace, {name: f"PASSWORD=hidden-{name}\n" for name in names})
    output = seen(bash(SEARCH))
    assert output.count("PASSWORD=") == len(names) and "hidden" not in output


@pytest.mark.parametrize("read", [bash("cat .env"), bash("cat .en*"), call("read_file", path=".env")])
def test_a_yes_shows_that_file_to_that_tasks_model_alone(engine, seen, read):
    write_files(engine.workspace, {"api/.env": "API_TOKEN=another-secret\n"})
    assert seen(read, "yes") == ENV
    searched = seen(bash(SEARCH))
    assert ENV in searched and "API_TOKEN=[REDACTED:secret]\n" in searched
    assert WITHHELD in seen(bash(SEARCH), task_id="other")

    for _ in range(2):
        shown = json.dumps([engine.task(), engine.replay().finish(), engine.log])
        assert "customer_orders" in shown and "swordfish" not in shown and "plain words" not in shown
        engine.stop()
        engine.start()


@pytest.mark.parametrize(
    "command",
    [
        "wc -l .env",
        "cp .env .env.bak",
        ". ./.env; true",
        "cat .env | wc -l",
        "grep PORT .env",
        f"wc -l .env; {SEARCH}",
        f"grep -q PORT .env && {SEARCH}",
    ],
)
def test_a_yes_to_a_command_that_does_not_show_the_secrets_does_not_release_them(fake, seen, command):
    seen(bash("cat .env"), "no")
    seen(bash(command), "yes")
    assert WITHHELD in seen(bash(SEARCH))
    assert all("swordfish" not in request.text for request in fake.requests)


@pytest.mark.parametrize(
    "read",
    [bash("grep '' .env"), bash("head .env"), bash("cat < .env"), call("grep", pattern="URL", path=".env")],
)
def test_a_yes_to_any_call_that_prints_the_file_shows_it(seen, read):
    assert "swordfish" in seen(read, "yes")


def test_the_model_gets_no_secret_that_a_client_sees_masked(engine, fake):
    lines = 'JAVA_OPTS=-Xmx1g -Ddb.password={}\nCFG={{"password":"{}"}}\nAUTH=google\n'
    write_files(
        engine.workspace, {".env": lines.format("Moose7712w", "Stoat4412m"), "a.py": "import google\n"}
    )
    tools = Tools(engine, fake)
    masked = lines.format(*["[REDACTED:password]"] * 2).replace("google", "[REDACTED:secret]")
    assert tools.run("cat .env a.py") == masked + "import google"


def test_a_yes_to_listing_a_folder_does_not_show_its_secrets(engine, seen):
    write_files(engine.workspace, {".secrets/db": "barracuda\n"})
    assert seen(bash("ls .secrets"), "yes") == "db\n"
    assert "barracuda" not in seen(bash(SEARCH))
    assert seen(bash("grep -rh '' .secrets"), "yes") == "barracuda\n"


def test_a_value_is_withheld_wherever_it_is_printed(engine, fake):
    tools = Tools(engine, fake)
    printed = tools.run('. ./.env; echo "$DEBUG $PORT $DB_NAME <$SIGNING_KEY>"; cp .env copy; rm .env')
    assert printed == "true 3000 customer_orders <[REDACTED:secret]>"
    tools.result("read_file", path="copy")
    assert tools.seen_by_model.text == WITHHELD
    assert rpc(engine, "tool.read_file", path="copy").json() == {"result": ENV}


def test_files_that_appear_or_change_later_count_at_once(engine, fake, seen):
    key = private_key(Random(1))
    assert seen(bash(SEARCH)) == WITHHELD
    (engine.workspace / ".env").write_text(ENV.replace("swordfish", "barracuda"))
    write_files(engine.workspace, {"a/b/id_rsa": key, "a/credentials.json": {"client_secret": "from-json"}})

    searched = seen(bash("grep -rn '' ."))
    assert [text for text in ("barracuda", "from-json", *key.split("\n")[1:-2]) if text in searched] == []
    made = Tools(engine, fake).run("mkdir new; echo TOKEN=made-just-now | tee new/.env")
    assert made == "TOKEN=[REDACTED:secret]"


def test_a_sample_file_is_ordinary_text(engine, seen):
    (engine.workspace / ".env.example").write_text("API_TOKEN=only-an-illustration\n")
    assert seen(bash("cat .env.example")) == "API_TOKEN=only-an-illustration\n"


def test_instructions_that_link_to_a_restricted_file_are_not_read(engine, fake):
    (engine.workspace / "AGENTS.md").symlink_to(".env")
    fake.queue("Hello.")
    engine.turn("Hi", agent="coder", direct=True).completed()
    assert "leads to a secrets file" in fake.requests[0].text
    assert "swordfish" not in fake.requests[0].text


def test_no_command_writes_a_mask_into_a_file(engine, seen):
    (engine.workspace / "a.py").write_text("key = 1\n")
    patch = "patch a.py <<'END'\n@@ -1 +1 @@\n-key = 1\n+key = [REDACTED:secret]\nEND"
    assert seen(bash(patch)).startswith("permission_denied")
    assert (engine.workspace / "a.py").read_text() == "key = 1\n"
