"""The Python and TypeScript programs under examples/, as processes that talk to the real binary."""

import json
import subprocess
import sys

import pytest

from blackbox.support.engine import PATIENCE
from blackbox.support.examples import EXAMPLES, REFUND, SUPPORT_CALLS, client_environment
from blackbox.support.replies import call
from blackbox.support.sdks import TSC
from fakes.provider import Gate, Reply


class Chat:
    def __init__(self, command, environment):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen(command, env=environment, bufsize=0, **pipes)
        self.shown = b""

    def wait_to_see(self, text):
        while text.encode() not in self.shown:
            more = self.process.stderr.read(4096)
            assert more, self.shown
            self.shown += more

    def finish(self, typed=""):
        """Returns the lines of the transcript."""
        transcript, rest = self.process.communicate(typed.encode(), PATIENCE)
        self.shown += rest
        assert self.process.returncode == 0, self.shown
        return transcript.decode().splitlines()

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
            self.process.communicate()


@pytest.fixture(scope="module", params=["python", "typescript"])
def program(request):
    if request.param == "python":
        return [sys.executable, EXAMPLES / "python/support_chat.py"]
    built = request.getfixturevalue("node_project")
    subprocess.run([TSC, "--noCheck", "--project", EXAMPLES / "typescript", "--outDir", built], check=True)
    return ["node", built / "support-chat.mjs"]


@pytest.fixture
def engine(new_engine):
    return new_engine(CATALOG_DIR=EXAMPLES / "support/catalog").start()


@pytest.fixture
def chat(program, engine, request):
    def start(*message, task_id="task"):
        started = Chat([*program, task_id, *message], client_environment(engine))
        request.addfinalizer(started.kill)
        return started

    return start


def refunds(engine):
    queue = engine.workspace / "refunds.jsonl"
    return list(map(json.loads, queue.read_text().splitlines())) if queue.exists() else []


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_client_tools_approvals_and_questions(chat, engine, fake, answer):
    fake.queue(call("find_order", order="7"), call("ask_user", question="Which?"), *SUPPORT_CALLS, "Voilà.")
    transcript = chat("Refund it", task_id="shop/é 1?").finish(f"1042\n{answer}\n")
    assert transcript == ["user: Refund it", "assistant: Voilà."]
    failed, asked, found, _ = (result.text for result in fake.requests[-1].results)
    assert ("error" in json.loads(failed), asked, json.loads(found)["item"]) == (True, "1042", "teapot")
    assert refunds(engine) == ([REFUND] if answer == "yes" else [])


def test_reloads_at_an_approval_in_mid_reply_and_afterwards(chat, engine, fake):
    gate = Gate(after=1)
    fake.queue(Reply("One moment.", calls=SUPPORT_CALLS[1].calls), Reply(["It is ", "queued."], gate=gate))
    first = chat("Refund it")
    first.wait_to_see("[yes/no]")
    first.kill()

    second = chat()
    second.process.stdin.write(b"yes\n")
    second.wait_to_see("It")
    second.kill()

    third = chat()
    third.wait_to_see("It")
    gate.release()
    whole = ["user: Refund it", "assistant: One moment.", "assistant: It is queued."]
    assert third.finish() == whole
    assert chat().finish() == whole
    assert refunds(engine) == [REFUND]
