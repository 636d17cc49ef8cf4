"""Runs docs/guides/policy.md as it is written, against a private git host."""

import re
import shutil
from contextlib import closing

from blackbox.support.engine import REPOSITORY
from blackbox.support.events import Events, parse_stream
from blackbox.support.examples import client_environment
from blackbox.support.policy import verdicts
from blackbox.support.replies import bash, call
from blackbox.support.rewind import git
from blackbox.test_guides import commands_of, exported_by, shell
from fakes.private_host import TOKEN, PrivateHost

FIX = "[(cents + people - 1 - place) // people for place in range(people)]"


def publish_example(host, scratch):
    shutil.copytree(REPOSITORY / "examples/coding/repository", scratch)
    git(scratch, "init", "--initial-branch", "main")
    git(scratch, "add", ".")
    git(scratch, "commit", "--message", "bills: Split a bill")
    git(host.folder, "clone", "--bare", scratch, "bills.git")
    return host.folder / "bills.git"


def clone(request):
    return bash("git clone -q {} .".format(re.search(r"https://\S+", request.messages[-1].text)[0]))


def test_the_agent_keeps_to_the_policy(new_engine, fake, tmp_path):
    (tmp_path / "host").mkdir()
    with closing(PrivateHost(tmp_path / "host")) as host:
        remote = publish_example(host, tmp_path / "source")
        main = git(remote, "rev-parse", "main")
        prepare, send = commands_of("policy.md")
        given = {"GIT_HOST": host.address, "GIT_PATH": "bills.git", "TOKEN": TOKEN}
        settings = exported_by(f"GIT_HOST={host.address}\n{prepare}", tmp_path)
        engine = new_engine(**settings, SSL_CERT_FILE=host.certificate).start()
        fake.queue(
            clone,
            "It looks fine to me.",
            bash("git remote set-url origin elsewhere"),
            call("edit_file", path="bills.py", old_text="[cents // people] * people", new_text=FIX + " "),
            call("edit_file", path="bills.py", old_text=FIX + " ", new_text=FIX),
            bash("git commit -qam 'bills: Share out the remainder'"),
            bash("env git -C . push origin main"),
            bash("git push origin HEAD:refs/heads/agent/push-fix"),
            "Fixed and pushed.",
        )
        events = Events(parse_stream([shell(send, client_environment(engine) | given)])).completed()

    assert "error" not in events.results[0]
    assert [event["result"] for event in events.of("outcome_result")] == ["needs_revision", "satisfied"]
    assert "Bash(git remote *)" in events.results[1]["error"]
    assert "trailing whitespace" in fake.requests[-1].results[2].text
    assert [decision for _, decision in verdicts(events)] == ["block", "none", "deny", "none"]
    assert git(remote, "rev-parse", "main") == main
    assert f"+    return {FIX}\n" in git(remote, "show", "agent/push-fix")
    assert not any(TOKEN.encode() in request.raw for request in fake.requests)
