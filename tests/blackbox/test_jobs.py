"""Background commands: `bash` with `background`, and `job`."""

import re
import uuid

import pytest

from blackbox.support.engine import wait_for
from blackbox.support.erasure import forget_message
from blackbox.support.policy import command, on, outcome_of, store_rule, write_hooks
from blackbox.support.processes import processes_with
from blackbox.support.replies import call, until_exists
from blackbox.support.tools import Tools
from fakes.provider import Call, Reply
from fakes.web import Page


@pytest.fixture
def tools(engine, fake):
    return Tools(engine, fake)


def start_endless_job(tools, **arguments):
    """Returns the job, and a marker of its processes, one of which leaves the session and ignores SIGTERM."""
    marker = uuid.uuid4().hex
    script = f"""setsid bash -c 'trap "" TERM; echo up; while :; do sleep 1; done' {marker} & wait"""
    (tools.engine.workspace / "endless.sh").write_text(script)
    job = tools.start_job("bash endless.sh", **arguments)
    assert tools.result("job", action="output", id=job, until="up")["output"] == "up\n[running]"
    assert processes_with(marker)
    return job, marker


@pytest.mark.parametrize("mode", ["full", "landlock"])
def test_each_look_gives_the_new_output_and_at_last_the_exit_code(new_engine, fake, mode):
    tools = Tools(new_engine(SANDBOX_MODE=mode).start(), fake)
    job = tools.start_job(f"echo first; {until_exists('go')}\necho second; echo oops >&2; exit 3")

    assert tools.result("job", action="output", id=job, until="first")["output"] == "first\n[running]"
    assert tools.result("job", action="output", id=job)["output"] == "[running]"
    (tools.engine.workspace / "go").touch()
    last = tools.result("job", action="output", id=job, wait_seconds=60)

    assert last["output"] == "second\n[stderr]\noops\n[exit code 3]"
    assert last["error"].startswith("command_failed")
    assert (
        tools.result("job", action="list")["output"]
        == f"{job} [exit code 3] echo first; {until_exists('go')}"
    )


def test_long_output_keeps_its_ends_and_is_saved(tools):
    job = tools.start_job("seq 100000")

    output = tools.result("job", action="output", id=job, wait_seconds=60)["output"]

    assert output.startswith("1\n2\n") and output.endswith("100000\n[exit code 0]")
    assert tools.run("wc -l < " + re.search(r"/tmp/output-\w+\.txt", output)[0]) == "100000"


def test_stop_ends_the_whole_tree(tools):
    job, marker = start_endless_job(tools)

    result = tools.result("job", action="stop", id=job)

    assert result["output"].endswith("[stopped]") and "error" not in result
    assert processes_with(marker) == []


def test_a_job_ends_at_its_time_limit(tools):
    job = tools.start_job("sleep 600", timeout_seconds=0.2)

    result = tools.result("job", action="output", id=job, wait_seconds=60)

    assert result["output"] == "[timed out]" and result["error"].startswith("timeout")


@pytest.mark.parametrize("during_a_turn", [False, True])
def test_a_cancel_ends_the_tasks_jobs(tools, during_a_turn):
    job, marker = start_endless_job(tools)
    tools.fake.queue("Hello.")
    tools.engine.turn("go", "other").completed()
    tools.engine.cancel("other").raise_for_status()
    assert processes_with(marker)
    if during_a_turn:
        stream = tools.start("job", action="output", id=job, wait_seconds=600)
        stream.until("tool_call")

    tools.engine.cancel().raise_for_status()

    assert processes_with(marker) == []
    if during_a_turn:
        assert stream.finish().phases[-1] == "cancelled"


def test_deleting_the_task_ends_and_forgets_its_jobs(tools):
    _, marker = start_endless_job(tools)

    tools.engine.http.delete("/tasks/task").raise_for_status()

    assert processes_with(marker) == []
    assert tools.result("job", action="list")["output"] == "This task has no jobs."


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_jobs_end_with_the_engine(tools, ending):
    job, marker = start_endless_job(tools)

    getattr(tools.engine, ending)()

    wait_for(lambda: not processes_with(marker))
    tools.engine.start()
    result = tools.result("job", action="output", id=job)
    assert "has ended" in result["output"] if ending == "stop" else result["error"].startswith("not_found")


def test_another_task_sees_neither_the_job_nor_its_port(tools, fake):
    job = tools.serve_workspace(8000)
    calls = [Call("job", {"action": "stop", "id": job}), Call("bash", {"command": "curl -sS localhost:8000"})]
    fake.queue(Reply(calls=calls), "Done.")

    stop, fetch = tools.engine.turn("go", "other").completed().results

    assert stop["error"].startswith("not_found")
    assert "[exit code 7]" in fetch["output"]


def test_jobs_that_start_together_share_one_network_up_to_their_limit(tools, fake):
    start = Call("bash", {"command": "readlink /proc/self/ns/net >> networks; sleep 600", "background": True})
    fake.queue(Reply(calls=[Call(start.name, start.input) for _ in range(9)]), "Done.")

    results = tools.engine.turn("go").completed().results

    assert [result.get("error", "").split(":")[0] for result in results] == [""] * 8 + ["too_many_jobs"]
    networks = tools.engine.workspace / "networks"
    wait_for(lambda: networks.exists() and len(networks.read_text().split()) == 8)
    assert set(networks.read_text().split()) == {tools.run("readlink /proc/self/ns/net")}


def test_a_job_gets_permission_while_the_job_tool_waits_and_keeps_it(new_engine, site, fake):
    site.pages["/page"] = Page("the page")
    tools = Tools(new_engine(**site.env()).start(), fake)
    command = f"curl -fsS --noproxy '' {site.url('/page', 'docs.localhost')}"
    job = tools.start_job(command)

    stream = tools.start("job", action="output", id=job, wait_seconds=60)
    assert "docs.localhost" in stream.until("hitl_request")["question"]
    assert site.visits == []
    tools.engine.respond("yes").raise_for_status()
    assert stream.finish().completed().results[0]["output"] == "the page\n[exit code 0]"

    tools.start_job(command)
    wait_for(lambda: len(site.visits) == 2)


def test_a_job_that_cannot_be_named_is_an_error(tools):
    assert tools.result("job", action="stop")["error"] == "invalid_input: stop needs the job's `id`"


def test_a_client_lists_jobs_and_stops_one(tools):
    http = tools.engine.http
    job, marker = start_endless_job(tools)
    other = tools.start_job(until_exists("go") + "; exit 3 # password=tr0ub4dor3")

    stopped = http.delete(f"/tasks/task/jobs/{job}").raise_for_status().json()

    assert stopped == {"id": job, "command": "bash endless.sh", "status": "stopped", "exit_code": None}
    assert not processes_with(marker)
    first, second = http.get("/tasks/task/jobs").json()
    assert (first, second["status"]) == (stopped, "running") and "tr0ub4dor3" not in second["command"]
    (tools.engine.workspace / "go").touch()
    wait_for(lambda: http.get("/tasks/task/jobs").json()[1]["exit_code"] == 3)
    assert http.delete(f"/tasks/task/jobs/{other}").json()["status"] == "exited"
    tools.fake.queue("Hello.")
    tools.engine.turn("hi", "second").completed()
    assert http.get("/tasks/second/jobs").json() == []
    assert http.delete(f"/tasks/second/jobs/{job}").status_code == 404
    assert http.get("/tasks/none/jobs").status_code == 404


def test_the_agent_writes_to_an_interactive_job(tools):
    job = tools.start_job("python3 -qiu 2>/dev/null", interactive=True)
    for line in "x = 6", "print(x * 7)\n":
        assert "error" not in tools.result("bash", command=line, to_job=job)
    assert tools.result("job", action="output", id=job, until="42\n")["output"] == "42\n[running]"
    assert tools.result("job", action="close_input", id=job, wait_seconds=60)["output"] == "[exit code 0]"

    for closed in job, tools.start_job(until_exists("go")), "job-none":
        assert tools.result("bash", command="1", to_job=closed)["error"].startswith("not_found")


def test_input_to_a_shell_meets_the_policy_the_rules_and_the_hooks(new_engine, fake, catalog):
    write_hooks(catalog, PreToolUse=on(command("! grep -q forbidden || exit 2"), matcher="Bash"))
    engine = new_engine(CATALOG_DIR=catalog).start()
    (engine.workspace / "build").mkdir()
    fake.queue(call("bash", command="bash", interactive=True), "Done.")
    started = engine.turn("go", preapproved=["bash"]).completed().results[0]
    job = re.search(r"job-\w+", started["output"])[0]
    store_rule(engine, "deny", "Bash(touch *)").raise_for_status()

    def outcome(text, task_id="task"):
        return outcome_of(engine, fake, call("bash", command=text, to_job=job), task_id)

    assert outcome("rm -rf build") == "asked"
    assert outcome("touch made") == "denied"
    assert outcome("echo forbidden > made") == "denied"
    assert outcome("verb=touch") == "ran"
    assert outcome("$verb made") == "denied"
    outcome("echo > made", "another-task")
    assert outcome("echo > allowed") == "ran"
    wait_for((engine.workspace / "allowed").exists)
    assert sorted(path.name for path in engine.workspace.iterdir()) == ["allowed", "build"]

    store_rule(engine, "deny", "Read(./allowed)").raise_for_status()
    assert outcome("python3 script.py") == "denied"


def test_input_to_a_job_meets_the_host_rules_of_its_own_turn(new_engine, fake, site):
    engine = new_engine(**site.env()).start()
    tools = Tools(engine, fake)
    store_rule(engine, "allow", "network(docs.localhost)").raise_for_status()
    job = tools.start_job("xargs -n 1 curl -sS --noproxy ''", interactive=True)
    write = call("bash", command=site.url("/page", "docs.localhost"), to_job=job)
    fake.queue(write, call("job", action="output", id=job, until="denies it"), "Done.")

    events = engine.turn("go", preapproved=["*"], permissions={"deny": ["network(docs.localhost)"]})

    assert "denies it" in events.results[1]["output"] and site.visits == []


def test_forgetting_reaches_a_jobs_command(engine, fake):
    commands = ["sleep 600", "sleep 600 # zq7-4419-xk"]
    for message, line in zip(["Wait.", "My locker code is zq7-4419-xk."], commands, strict=True):
        fake.queue(call("bash", command=line, background=True), "Done.")
        engine.turn(message).completed()
    forget_message(engine, "My locker")
    kept, cut = (job["command"] for job in engine.http.get("/tasks/task/jobs").json())
    assert kept == commands[0] and "4419" not in cut
