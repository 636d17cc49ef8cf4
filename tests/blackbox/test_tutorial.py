"""Follows docs/tutorial.md as it is written, and compares what is printed with what the page shows.

Only two things differ from a reader's machine: `./run` does not build, and the ports are free ones.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from blackbox.support.engine import BINARY, PATIENCE, REPOSITORY, wait_for

# The prose before a block, its language, its code, and the output that is shown for it.
STEP = re.compile(r"(.*?)```(sh|python)\n(.*?)```(?:(?:(?!```).)*```text\n(.*?)```)?", re.DOTALL)
RUN = f"""#!/bin/sh
[ $# = 0 ] && set -- serve --welcome
exec {BINARY} "$@"
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def fits(printed, shown):
    """`...` stands for any lines if it is alone on its line, and otherwise for a part of one."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else re.escape(line).replace(r"\.\.\.", ".*") + "\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, printed.rstrip() + "\n")


class Command:
    """One block of the page, in a shell of its own."""

    def __init__(self, script, clone, output, environment):
        self.output = output
        self.variables = output.with_suffix(".env")
        # A test run that is itself in the background ignores Ctrl-C, and its children would too.
        shell = ["env", "--default-signal=INT", "bash", "-eo", "pipefail", "-c"]
        with output.open("w") as file:
            self.process = subprocess.Popen(
                [*shell, f"{script}env -0 >{self.variables}"],
                cwd=clone,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )

    def finish(self, shown):
        """Returns the environment that it leaves for the next block."""
        assert self.process.wait() == 0, self.output.read_text()
        assert not shown or fits(self.output.read_text(), shown), self.output.read_text()
        return dict(entry.split("=", 1) for entry in self.variables.read_text().split("\0") if entry)

    def keep_running(self, shown):
        wait_for(lambda: self.process.poll() is not None or fits(self.output.read_text(), shown))
        assert self.process.poll() is None, self.output.read_text()

    def interrupt(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGINT)
        self.process.wait(PATIENCE)


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "clone"
    for part in ["sdk/python", "examples/chat"]:
        shutil.copytree(REPOSITORY / part, folder / part, ignore=shutil.ignore_patterns("node_modules"))
    (folder / "run").write_text(RUN)
    (folder / "run").chmod(0o755)
    return folder


@pytest.mark.timeout(600)
def test_the_tutorial(clone, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    engine_port, page_port = free_port(), free_port()
    # pip and npm keep the machine's way to its registries, and its caches.
    inherited = r"PATH|(PIP|NPM|NODE|SSL)_.*|.*_PROXY"
    environment = {name: value for name, value in os.environ.items() if re.fullmatch(inherited, name.upper())}
    environment |= {
        "HOME": str(home),
        "ENGINE_PORT": engine_port,
        "PORT": page_port,
        "PIP_CACHE_DIR": str(Path.home() / ".cache/pip"),
        "npm_config_cache": str(Path.home() / ".npm"),
        "npm_config_prefer_offline": "true",
    }
    page = (REPOSITORY / "docs/tutorial.md").read_text()
    page = page.replace(":8000", f":{engine_port}").replace(":3000", f":{page_port}")
    steps = STEP.findall(page)
    assert 2 * sum(2 if shown else 1 for *_, shown in steps) == page.count("```")

    engine = None
    with ExitStack() as running:
        for number, (prose, language, code, shown) in enumerate(steps):
            if language == "python":
                (home / re.search(r"`~/(\S+)`", prose)[1]).write_text(code)
                continue
            if engine and code.endswith("./run\n"):
                engine.interrupt()
            command = Command(code, clone, tmp_path / f"step{number}", environment)
            running.callback(command.interrupt)
            if code.endswith("./run\n"):
                engine = command
                engine.keep_running(shown)
            elif "npm start" in code:
                command.keep_running(shown)
            elif "Press Ctrl-C" in steps[number + 1][0]:
                command.keep_running(shown)
                command.interrupt()
            else:
                environment = command.finish(shown)
