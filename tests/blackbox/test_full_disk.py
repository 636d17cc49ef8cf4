"""Whatever fills a small data volume, the Engine goes on, or can be made to by deleting."""

import itertools
import random
import signal
from contextlib import closing

import pytest

from blackbox.support.engine import wait_for
from blackbox.support.replies import bash, until_exists
from blackbox.support.tools import Tools
from blackbox.support.volume import MIB, Volume

FILLS = {
    "one file": "cat /dev/zero > /tmp/big",
    "many files": "mkdir ~/many; while head -c 100K /dev/zero > ~/many/f$n; do n=$((n + 1)); done",
    "an earlier file": "cat /dev/zero >> ~/notes",
    "a read-only folder": "mkdir /tmp/go; cat /dev/zero > /tmp/go/big; chmod 555 /tmp/go",
    "and waits": "cat /dev/zero > /tmp/big; sleep 600",
}


@pytest.fixture
def engine(new_engine):
    return new_engine()


@pytest.fixture
def volume(engine):
    with closing(Volume(engine, 40 * MIB)) as volume:
        yield volume


@pytest.fixture
def tools(engine, fake, volume):
    engine.start()
    reserve = volume.path / "brain.sqlite-reserve"
    wait_for(lambda: reserve.exists() and reserve.stat().st_size > 0)
    return Tools(engine, fake)


def chat(engine, fake, task_id, text="Hello."):
    fake.queue(text)
    assert engine.turn("hello", task_id).completed().text == text


@pytest.mark.parametrize("fill", FILLS)
def test_a_command_that_fills_the_disk_loses_only_what_it_added(tools, volume, fill):
    tools.run("echo notes > ~/notes; head -c 3M /dev/zero > /tmp/earlier")
    (tools.engine.workspace / "fill.sh").write_text(FILLS[fill])

    result = tools.result("bash", command="bash fill.sh")

    assert result["error"].startswith("scratch_full") and "Removed: " in result["error"]
    assert volume.free > 20 * MIB
    assert tools.run("cat ~/notes; wc -c < /tmp/earlier") == f"notes\n{3 * MIB}"


def test_other_tasks_go_on_while_a_job_holds_the_disk_full(tools, engine, fake, volume):
    fake.queue(
        bash(f"head -c 200K /dev/zero > /tmp/own; touch ready; {until_exists('go')}; wc -c < /tmp/own")
    )
    bystander = engine.send("go", "bystander")
    wait_for((engine.workspace / "ready").exists)

    job = tools.start_job("cat /dev/zero > /tmp/big; touch full; sleep 600")
    wait_for(lambda: (engine.workspace / "full").exists() or volume.free == 0)
    chat(engine, fake, "other")

    assert tools.result("job", action="output", id=job, wait_seconds=60)["error"].startswith("scratch_full")
    fake.queue("Done.")
    (engine.workspace / "go").touch()
    assert bystander.finish().completed().results[0]["output"] == "204800\n[exit code 0]"


def test_a_fill_that_a_crash_cut_short_is_taken_back_at_the_next_start(tools, engine, fake, volume):
    tools.run("echo notes > ~/notes")
    fake.queue(bash(f"touch ready; {until_exists('go')}; cat /dev/zero > /tmp/big; sleep 600"), "Resumed.")
    engine.send("go")
    wait_for((engine.workspace / "ready").exists)
    engine.process.send_signal(signal.SIGSTOP)
    (engine.workspace / "go").touch()
    wait_for(lambda: volume.free == 0)
    engine.kill()

    engine.start()

    assert engine.replay().finish().text.endswith("Resumed.")
    wait_for(lambda: volume.free > 20 * MIB)
    assert tools.run("cat ~/notes") == "notes"


@pytest.mark.parametrize("restart", [False, True])
def test_deleting_a_task_works_on_a_full_disk_and_frees_its_space(tools, engine, fake, volume, restart):
    chat(engine, fake, "kept")
    tools.run("head -c 15M /dev/zero > /tmp/download")
    kept = engine.task("kept")
    if restart:
        engine.stop()
    volume.fill()
    if restart:
        engine.start()

    assert engine.http.delete("/tasks/task").status_code == 200

    wait_for(lambda: volume.free > 10 * MIB)
    assert engine.task("kept") == kept
    chat(engine, fake, "new")


@pytest.mark.parametrize("size, count", [(4 * MIB, 15), (1000, 12_000)])
def test_checkpoints_leave_room_for_the_brain_and_for_commands(tools, engine, fake, volume, size, count):
    content = random.Random(1)
    for number in range(count):
        (engine.workspace / f"data{number}").write_bytes(content.randbytes(size))

    tools.run("rm data*")
    assert 5 * MIB < volume.free < 15 * MIB
    assert tools.run("head -c 1M /dev/zero > /tmp/small; echo fits") == "fits"
    engine.stop()
    volume.fill()
    engine.start()

    assert engine.http.delete("/tasks/task").status_code == 200
    wait_for(lambda: volume.free > 15 * MIB)
    chat(engine, fake, "new")


def test_a_brain_that_fills_its_disk_has_room_again_after_each_deletion(tools, engine, fake, volume):
    words = random.Random(1)
    fake.respond = lambda request: words.randbytes(100_000).hex()
    volume.filler.write_bytes(bytes(volume.free - 4 * MIB))
    tasks = (f"task{number}" for number in itertools.count())

    for _ in range(3):
        stored = []
        for task in tasks:
            response = engine.http.post("/execute", json={"message": "go", "task_id": task})
            if response.status_code == 503 or "UNAVAILABLE" in response.text:
                break
            stored.append(task)
        assert stored
        for task in engine.http.get("/tasks").json()["tasks"]:
            assert engine.http.delete(f"/tasks/{task['task_id']}").status_code == 200


def test_a_command_that_fills_a_workspace_on_the_same_disk_can_be_cleaned_up_after(engine, fake, volume):
    tools = Tools(engine.start(ALLOWED_ROOTS=None), fake)

    assert "No space left" in tools.result("bash", command="cat /dev/zero > big")["output"]
    assert (volume.path / "workspace/big").stat().st_size > 20 * MIB
    assert "error" not in tools.result("bash", command="rm big")

    assert volume.free > 20 * MIB
