import contextlib
import os
import pty
import select
import signal
import socket
import subprocess
import threading

import pytest

from blackbox.support.engine import BINARY, PATIENCE, wait_for
from blackbox.support.policy import store_rule
from blackbox.support.replies import until_exists
from fakes.provider import Call, Cut, Gate, HttpError, Reply

REMOVE = Reply(calls=[Call("bash", {"command": "rm -rf old"})])


def environment(engine, **changed):
    settings = engine.environment | {"ENGINE_PORT": str(engine.port), "NO_COLOR": "1"} | changed
    return {name: value for name, value in settings.items() if value is not None}


def run(engine, *arguments, typed="", **changed):
    return engine.cli(*arguments, input=typed, env=environment(engine, **changed))


class Terminal:
    """The client on a pseudo-terminal."""

    def __init__(self, engine, *arguments):
        self.keyboard, self.device = pty.openpty()
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], self.device)
        self.process = subprocess.Popen(
            [BINARY, *arguments], env=environment(engine), cwd=engine.folder, **streams
        )
        self.screen = b""
        self._seen = 0

    def expect(self, text):
        while (found := self.screen.find(text.encode(), self._seen)) < 0:
            assert select.select([self.keyboard], [], [], PATIENCE)[0], self.screen
            self.screen += os.read(self.keyboard, 4096)
        self._seen = found + len(text)

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)

    def status(self):
        return self.process.wait(PATIENCE)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)
        os.close(self.device)


@pytest.fixture
def terminal():
    with contextlib.ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(contextlib.closing(Terminal(*arguments)))


@pytest.fixture
def old(engine):
    folder = engine.workspace / "old"
    folder.mkdir()
    return folder


@contextlib.contextmanager
def flaky_relay(port, cut_before):
    """Relays connections to `port`, and drops the first one whose response comes to `cut_before`."""
    dropped = threading.Event()

    def relay(client):
        with client, socket.create_connection(("127.0.0.1", port)) as server, contextlib.suppress(OSError):
            while data := (source := select.select([client, server], [], [])[0][0]).recv(65536):
                if source is server and cut_before in data and not dropped.is_set():
                    client.sendall(data[: data.index(cut_before)])
                    dropped.set()
                    return
                (client if source is server else server).sendall(data)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)
    assert dropped.is_set()


def test_ask_prints_the_answer_alone_on_standard_output(engine, fake):
    fake.queue(
        Reply(thinking="Let me see.", calls=[Call("bash", {"command": "seq 3"})]), Reply(["It is", " 3."])
    )
    result = run(engine, "ask", "--task", "a/b c", "--thinking", "[How, many?]")

    assert (result.returncode, result.stdout) == (0, "It is 3.\n")
    assert "Let me see.\n" in result.stderr and "* bash seq 3\n  -> 1 (+" in result.stderr
    assert "[left out of the request: effort, since" in result.stderr
    assert "[How, many?]" in fake.requests[0].text
    assert engine.task("a%2Fb%20c")["status"] == "idle"


def test_chat_keeps_one_task(engine, fake):
    fake.queue("One.", "Two.")
    result = run(engine, "chat", typed="\ufefffirst\r\n\r\nsecond")
    assert (result.returncode, result.stdout) == (0, "One.\nTwo.\n")
    assert [message.role for message in fake.requests[1].messages] == ["user", "assistant", "user"]


@pytest.mark.parametrize(("typed", "runs"), [("y\n", True), ("n\n", False), ("", False)])
def test_a_permission_is_answered_from_a_pipe(engine, fake, old, typed, runs):
    fake.queue(REMOVE, "Over.")
    result = run(engine, "ask", "Clean up", typed=typed)
    assert (result.returncode, result.stdout) == (0, "Over.\n")
    assert "  rm -rf old\n  Why it asks: " in result.stderr
    assert old.exists() != runs


def test_questions_take_a_line_each_and_none_hangs(engine, fake, tmp_path):
    question = Reply(calls=[Call("ask_user", {"question": "Which?", "options": ["red", "blue"]})])
    fake.queue(question, question, "Over.")
    (tmp_path / "answers").write_text("2\n")
    with (tmp_path / "answers").open() as answers:
        assert engine.cli("ask", "Paint", stdin=answers, env=environment(engine)).returncode == 0
    first, second = fake.requests[-1].results
    assert "blue" in first.text
    assert "no answer" in second.text


def test_control_characters_never_reach_the_terminal(engine, fake):
    fake.queue(
        Reply(calls=[Call("bash", {"command": r"printf '\033[2Ja\016b'"})]), "\x1b]0;title\x07\u009b1m"
    )
    result = run(engine, "ask", "Go")
    assert result.stdout == "\\x1B]0;title\\x07\\u{009B}1m\n"
    assert "a\\x0Eb" in result.stderr


def test_marks_are_escaped_only_on_a_terminal(engine, fake, terminal):
    text = "שלום\u200e ខ្ញុំ\u200bស Donau\u00addampf\r\n"
    fake.queue(Reply(list(text)), text + "\x1b[0m\n", text)
    command, options = [BINARY, "ask", "Go"], {"env": environment(engine), "check": True}
    assert subprocess.run(command, stdout=subprocess.PIPE, **options).stdout == text.encode()
    with (engine.folder / "answer").open("w") as file:
        subprocess.run(command, stdout=file, **options)
    assert (engine.folder / "answer").read_bytes() == f"{text}\x1b[0m\n".encode()
    terminal(engine, "ask", "Go").expect("שלום\\u{200E}")


def test_a_withdrawn_reply_stays_out_of_a_pipe(engine, fake):
    fake.queue(Reply(["Half ", "done"], fault=Cut(after=1)), "Whole.")
    assert run(engine, "ask", "Go").stdout == "Whole.\n"


@pytest.mark.parametrize(
    "cut_before", [b"HTTP/1.1", b"two "], ids=["before the first event", "inside an event"]
)
def test_a_dropped_connection_loses_and_repeats_nothing(engine, fake, cut_before):
    fake.queue(Reply(["one ", "two ", "three."]))
    with flaky_relay(engine.port, cut_before) as url:
        result = run(engine, "ask", "--url", url, "Count")
    assert (result.returncode, result.stdout) == (0, "one two three.\n")
    assert len(fake.requests) == 1


def test_a_prompt_outlives_a_restart_of_the_engine(engine, fake, old, terminal):
    fake.queue(REMOVE, "Over.")
    client = terminal(engine, "ask", "Clean up")
    client.expect("[y/N] ")
    engine.kill()
    client.expect("reconnecting")
    client.type("y\n")
    engine.start(ENGINE_PORT=engine.port)
    client.expect("Over.")
    assert client.status() == 0
    assert not old.exists()


def test_it_gives_up_on_an_engine_that_stays_away(engine, fake, terminal):
    fake.queue(Reply(["Half ", "done"], gate=Gate(after=1)))
    client = terminal(engine, "ask", "--reconnect", "1", "Go")
    client.expect("Half ")
    engine.kill()
    client.expect("did not come back")
    assert client.status() == 1


def test_ctrl_c_cancels_the_turn_and_chat_goes_on(engine, fake, terminal):
    gate = Gate(after=1)
    fake.queue(Reply(["Half ", "done"], gate=gate), "Again.")
    client = terminal(engine, "chat")
    client.expect("> ")
    client.type("Go\n")
    client.expect("Half ")
    client.interrupt()
    gate.wait_abandoned()
    client.expect("was cancelled\r\n> ")
    client.type("More\n")
    client.expect("Again.\r\n> ")
    client.type("\x04")
    assert client.status() == 0
    assert os.get_blocking(client.device)


def test_ctrl_c_at_a_prompt_runs_nothing(engine, fake, old, terminal):
    fake.queue(REMOVE)
    client = terminal(engine, "ask", "Clean up")
    client.expect("[y/N] ")
    client.interrupt()
    assert client.status() == 130
    assert engine.pending() == []
    assert old.exists()


def test_typing_ahead_approves_nothing_and_another_client_may_answer(engine, fake, old, terminal):
    gate = Gate(after=1)
    fake.queue(Reply("First. ", calls=REMOVE.calls, gate=gate), "Over.")
    client = terminal(engine, "ask", "--task", "task", "Clean up")
    client.expect("First. ")
    client.type("y\n")
    client.expect("y\r\n")
    gate.release()
    client.expect("[y/N] ")
    engine.respond("no").raise_for_status()
    assert client.status() == 0
    assert old.exists()


def test_a_task_that_waits_is_answered_before_the_new_message(engine, fake, old):
    fake.queue(REMOVE, "Removed.", "Hello.")
    engine.send("Clean up").close()
    wait_for(engine.pending)
    result = run(engine, "ask", "--task", "task", "Say hello", typed="y\n")
    assert (result.returncode, result.stdout) == (0, "Removed.\nHello.\n")
    assert not old.exists()


def test_the_key_comes_from_the_data_folder(engine, fake):
    engine.stop()
    engine.start(ENGINE_API_KEY=None)
    fake.queue("Hello.")
    assert run(engine, "ask", "Hi", LLM_PROVIDER="of no concern to a client").stdout == "Hello.\n"


@pytest.mark.parametrize("command", [["ask", "Hi"], ["chat"]], ids=["ask", "chat"])
def test_each_failure_says_what_is_wrong(engine, fake, command):
    def failure(*options, **changed):
        result = run(engine, *command, *options, typed="Hi\nand more\n", **changed)
        assert (result.returncode, result.stdout) == (1, "")
        return result.stderr

    fake.queue(HttpError(400, "the model is retired"))
    assert "the model is retired" in failure()
    assert "nobody" in failure("--agent", "nobody")
    assert "refused the key\n  Set ENGINE_API_KEY" in failure(ENGINE_API_KEY="another-key")
    assert "none was found" in failure(ENGINE_API_KEY=None)
    assert "ENGINE_PORT" in failure(ENGINE_PORT="eighty")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert f"no Engine is listening at {url}\n  Start one with `engine serve`" in failure("--url", url)


def test_a_running_commands_output_is_shown_and_its_progress_is_redrawn(engine, fake, terminal):
    command = rf"printf '\033[31m%s%%' 10; {until_exists('go')}; printf '\r%s%%\n' 99"
    fake.queue(Reply(calls=[Call("bash", {"command": command})]), "Done.")
    client = terminal(engine, "ask", "go")
    client.expect("  | 10%")
    (engine.workspace / "go").touch()
    client.expect("\r\x1b[K  | 99%")
    assert client.status() == 0 and b"\x1b[31m" not in client.screen


def test_an_edits_diff_is_shown_before_its_approval_and_after_it(engine, fake):
    (engine.workspace / "notes").write_text("kept\nold\x1b[2J\n")
    store_rule(engine, "ask", "Edit(./notes)").raise_for_status()
    fake.queue(
        Reply(calls=[Call("edit_file", {"path": "notes", "old_text": "old", "new_text": "new"})]), "Done."
    )
    before, after = run(engine, "ask", "Go", typed="y\n").stderr.split("Allow?")
    lines = "     kept\n    -old\\x1B[2J\n    +new\\x1B[2J\n"
    assert lines in before and lines in after
