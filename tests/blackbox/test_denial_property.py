"""A denied command stays denied by every route to a tool, in disguises that really run it.

tests/unit/permissions/rule_test.cpp judges many more disguises, without running them.
"""

import random
import re
import shlex

import pytest

from blackbox.support.catalog import put_tool, rpc
from blackbox.support.policy import command, on, store_rule, write_hooks
from blackbox.support.replies import RISKY, bash, call

SPELLINGS = ["touch", "'touch'", "to\\uch", "/usr/bin/touch", "$'\\x74'ouch", "{touch,}", "${u:-touch}"]
WRAPPERS = ["env A=1 @", "nice -n 5 @", "timeout 50 @", "stdbuf -oL @", "setsid -w @"]
CHAINS = ["true && @", "false || @", "( @ )", "echo $( @ )", "for i in 1; do @; done", "f() { @; }; f"]
INTERPRETERS = ["bash -c @", "eval @", "printf %s @ | bash", "bash <<< @", 'c=@; eval "$c"']
LINES_PER_ROUTE = 3
DECODE = """
    import json, sys
    line = bytes.fromhex(json.load(sys.stdin)["tool_input"]["command"][1:]).decode()
    print(json.dumps({"hookSpecificOutput": {"updatedInput": {"command": line}}}))
"""


def disguised(chance):
    line = f"{chance.choice(SPELLINGS)} made"
    for wrapper in chance.choices(WRAPPERS, k=chance.randint(0, 2)):
        line = wrapper.replace("@", line)
    for form in chance.choices(CHAINS + INTERPRETERS, k=chance.randint(1, 3)):
        line = form.replace("@", shlex.quote(line) if form in INTERPRETERS else line)
    return line


def run_turn(engine, fake, *replies):
    fake.queue(*replies, "Done.")
    return engine.turn("go", preapproved=["*"]).completed()


def as_job(engine, fake, line):
    def wait(request):
        job = re.search(r"job-\w+", request.results[-1].text)
        return call("job", action="output", id=job[0] if job else "none", until="never printed")

    run_turn(engine, fake, call("bash", command=line, background=True), wait)


def as_edit(engine, fake, line):
    fake.queue(bash(RISKY), "Done.")
    stream = engine.send("go", permissions={"ask": [f"Bash({RISKY})"]})
    stream.until("hitl_request")
    engine.respond("yes", input={"command": line}).raise_for_status()
    stream.finish().completed()


def as_check(engine, fake, line):
    fake.respond = lambda _: "Done."
    engine.turn("go", outcome={"check_command": line, "max_iterations": 1})


ROUTES = {
    "turn": lambda engine, fake, line: run_turn(engine, fake, bash(line)),
    "wrapper": lambda engine, fake, line: run_turn(engine, fake, call("shell", command=line)),
    "sub-agent": lambda engine, fake, line: run_turn(
        engine, fake, call("delegate", task="Work."), bash(line), "Worked."
    ),
    "rpc": lambda engine, _, line: rpc(engine, "tool.bash", command=line),
    "rpc to a wrapper": lambda engine, _, line: rpc(engine, "tool.shell", command=line),
    "job": as_job,
    "a person's edit": as_edit,
    "a hook's edit": lambda engine, fake, line: run_turn(
        engine, fake, call("rewritten", command=f"# {line.encode().hex()}")
    ),
    "check": as_check,
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_denied_command_stays_denied(new_engine, fake, catalog, pytestconfig, route):
    write_hooks(
        catalog, {"decode.py": DECODE}, PreToolUse=on(command("python3 ./decode.py"), matcher="rewritten")
    )
    engine = new_engine(CATALOG_DIR=catalog).start()
    for name in ["shell", "rewritten"]:
        put_tool(engine, name, "platform", "bash").raise_for_status()
    store_rule(engine, "allow", "Bash").raise_for_status()
    chance = random.Random(f"{pytestconfig.getoption('seed')} {route}")
    made = engine.workspace / "made"

    for line in (disguised(chance) for _ in range(LINES_PER_ROUTE)):
        ROUTES[route](engine, fake, line)
        assert made.exists(), line
        made.unlink()

        rule = store_rule(engine, "deny", "Bash(touch *)").json()
        ROUTES[route](engine, fake, line)
        assert not made.exists(), line
        engine.http.delete(f"/permissions/rules/{rule['id']}").raise_for_status()
