"""Rewinding the conversation and memory, and the contract of the route."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from blackbox.support.catalog import put_tool
from blackbox.support.memory import contents
from blackbox.support.recall import remember, say
from blackbox.support.replies import RISKY, bash, call, until_exists
from blackbox.support.repository import create_repository
from blackbox.support.rewind import actions, ask_to_rewind, git, rewind, tree, work

FACT = "The deploy target is Zanzibar"


def said(engine):
    return [
        message["content"][0]["text"] for message in engine.task()["messages"] if message["role"] == "user"
    ]


def facts(engine):
    return contents(engine, "knowledge", "deploy target")


def test_a_rewind_takes_back_files_memory_and_conversation_and_can_be_undone(engine, fake):
    workspace = engine.workspace
    for name in "doomed.txt", "old-name.txt", "script.sh":
        (workspace / name).write_text(name)
    create_repository(workspace)
    (workspace / "untracked.txt").write_text("mine")
    (workspace / "script.sh").write_text("not committed")
    say(engine, fake, "hello", "task")
    before = tree(workspace), git(workspace, "status", "--porcelain"), []

    commands = "echo hola > greeting.txt; mkdir -p a/b; echo new > a/b/new.txt; rm doomed.txt untracked.txt; "
    commands += "mv old-name.txt new-name.txt; chmod +x script.sh; ln -s greeting.txt link"
    message = work(engine, fake, commands, remember(FACT), message=f"Tidy up. {FACT}")
    after = tree(workspace), git(workspace, "status", "--porcelain"), [FACT]

    def state():
        return tree(workspace), git(workspace, "status", "--porcelain"), facts(engine)

    plan = rewind(engine, message, dry_run=True)
    assert (state(), len(said(engine)), plan["rewind_id"]) == (after, 2, None)
    report = rewind(engine, message)
    assert (state(), said(engine)) == (before, ["hello"])
    assert report | {"rewind_id": None, "dry_run": True} == plan
    assert actions(report) == {
        **dict.fromkeys(["a", "a/b", "a/b/new.txt", "link", "new-name.txt"], "delete"),
        **dict.fromkeys(["doomed.txt", "old-name.txt", "untracked.txt"], "create"),
        **dict.fromkeys(["greeting.txt", "script.sh"], "modify"),
    }
    assert FACT in [item["text"] for item in report["memory"]["removed"]]
    assert report["conflicts"] == report["not_restored"] == report["irreversible"] == []
    assert "Zanzibar" not in str(say(engine, fake, "What is the deploy target?", "other").messages)

    undone = rewind(engine, undo=report["rewind_id"])
    assert (state(), len(said(engine))) == (after, 2)
    assert undone["messages"] == {"removed": [], "restored": report["messages"]["removed"]}
    rewind(engine, undo=undone["rewind_id"])
    assert state() == before


def test_the_task_goes_on_from_a_rewind_and_an_undo_takes_that_back_too(engine, fake):
    work(engine, fake, "echo 1 > file", message="one")
    second = work(engine, fake, "echo 2 > file", message="two")
    report = rewind(engine, second)
    work(engine, fake, "echo 3 >> file", remember(FACT), message=FACT)
    assert "two" not in str(fake.requests[-1].messages)
    assert (engine.workspace / "file").read_text() == "1\n3\n"

    rewind(engine, undo=report["rewind_id"])
    assert (said(engine), facts(engine)) == (["one", "two"], [])
    assert (engine.workspace / "file").read_text() == "2\n"


def test_a_fact_goes_with_the_turn_that_stored_it_even_if_an_earlier_message_says_it(engine, fake):
    work(engine, fake, message=FACT)
    storing = work(engine, fake, remember(FACT), message="Remember that.")
    rewind(engine, work(engine, fake, remember(FACT), message="Are you sure?"))
    assert facts(engine) == [FACT]

    report = rewind(engine, storing)
    assert facts(engine) == []
    rewind(engine, undo=report["rewind_id"])
    assert facts(engine) == [FACT]


def test_a_corrected_fact_has_its_old_value_again(engine, fake):
    def tell(place):
        fact = remember(f"The deploy target is {place}", subject="deploy", attribute="target")
        return work(engine, fake, fact, message=f"The deploy target is {place}")

    tell("Zanzibar")
    rewind(engine, tell("Tromso"))
    assert facts(engine) == [FACT]


@pytest.mark.parametrize("in_memory", [False, True])
def test_working_notes_return_to_what_they_said(new_engine, fake, in_memory):
    engine = new_engine(USE_INMEMORY_WM=in_memory).start()

    def note(key, value):
        return call("working_memory_write", key=key, value=value)

    work(engine, fake, note("colour", "crimson"), note("shape", "hexagon"))
    later = work(engine, fake, note("colour", "turquoise"), note("shape", ""), note("size", "gigantic"))
    rewind(engine, later)

    shown = say(engine, fake, "and now?", "task").messages[-1].text
    notes = shown[shown.index("<working_memory>") : shown.index("</working_memory>")]
    assert [word for word in ("crimson", "hexagon", "turquoise", "gigantic") if word in notes] == [
        "crimson",
        "hexagon",
    ]


def test_a_task_can_be_rewound_to_its_start(engine, fake):
    rewind(engine, work(engine, fake))
    assert engine.task()["messages"] == []
    assert engine.http.post("/tasks/task/fork", json={"new_task_id": "copy"}).status_code == 409
    assert engine.http.post("/feedback", json={"task_id": "task", "signal": "gotcha"}).status_code == 409
    assert len(say(engine, fake, "go", "task").messages) == 1


def test_a_steer_is_a_point_to_go_back_to(engine, fake):
    fake.queue(bash(f"touch early; {until_exists('go')}"), bash("touch late"), "Done.")
    stream = engine.send("work", preapproved=["bash"])
    stream.until("tool_call")
    steer = engine.http.post("/execute/steer", json={"task_id": "task", "message": "more"}).json()
    (engine.workspace / "go").touch()
    stream.finish().completed()

    assert actions(rewind(engine, steer["message_id"])) == {"late": "delete"}
    say(engine, fake, "go on", "task")


def test_what_cannot_be_undone_is_listed(engine, fake):
    create_repository(engine.workspace)
    put_tool(engine, "send_mail", "client").raise_for_status()
    fake.queue(bash("echo new > file && git add file && git commit -qm More"), call("send_mail"), "Done.")
    stream = engine.send("go", preapproved=["bash"])
    request = stream.until("hitl_request")
    engine.respond("sent")

    report = rewind(engine, stream.finish().completed()[0]["message_id"])
    assert report["irreversible"] == [
        {"kind": "tool_call", "tool": "send_mail", "tool_call_id": request["tool_call_id"]},
        {"kind": "repository_index", "path": ".git/index"},
        {"kind": "repository_refs", "path": ".git/refs"},
    ]
    assert git(engine.workspace, "log", "-1", "--format=%s") == "More\n"


def test_a_rewind_that_cannot_be_made_changes_nothing(engine, fake):
    message = work(engine, fake, "touch file")
    reply = engine.task()["messages"][-1]["id"]
    for status, answer in [
        (404, ask_to_rewind(engine, message, task_id="nothing")),
        (404, ask_to_rewind(engine, "msg_nothing")),
        (404, ask_to_rewind(engine, undo="rewind_nothing")),
        (400, ask_to_rewind(engine)),
        (422, ask_to_rewind(engine, reply)),
        (422, ask_to_rewind(engine, message, undo="rewind_nothing")),
        (422, ask_to_rewind(engine, message, force="yes")),
    ]:
        assert answer.status_code == status, answer.text

    fake.queue(bash(RISKY))
    engine.send("more").until("hitl_request")
    assert ask_to_rewind(engine, message).status_code == 409
    assert (engine.workspace / "file").exists()


def test_the_command_lists_messages_rewinds_and_undoes(engine, fake):
    message = work(engine, fake, r"touch $'odd\e[2Jname'", message="make a file")

    def run(*arguments):
        return engine.cli("rewind", "task", "--url", engine.url, *arguments)

    assert run().stdout == f"{message}  make a file\n"
    assert "Nothing was changed" in run(message, "--dry-run").stdout
    printed = run(message).stdout
    assert "delete" in printed
    assert "\x1b" not in printed
    assert tree(engine.workspace) == {}
    assert run("--undo", printed.split()[-1]).returncode == 0
    assert len(tree(engine.workspace)) == 1
    refused = run("msg_nothing")
    assert (refused.returncode, "not a message of this task" in refused.stderr) == (1, True)


def test_a_task_is_held_for_as_long_as_its_files_are_restored(engine, fake):
    message = work(engine, fake, "mkdir many; cd many; for n in $(seq 1500); do echo $n > $n; done")
    seen = set()
    with ThreadPoolExecutor() as pool:
        report = pool.submit(rewind, engine, message)
        while not report.done():
            task = engine.task()
            seen.add((len(task["messages"]), task["status"]))

    # The conversation is rewound first, and the files follow.
    assert (0, "running") in seen
    assert len(report.result()["files"]) == 1501
    assert engine.task()["status"] == "idle"
