"""The distribution's toolchains work in the sandbox as they are installed."""

import shutil

import pytest

from blackbox.support.tools import Tools

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>a</groupId><artifactId>b</artifactId><version>1</version></project>"""


def test_the_user_database_names_the_tasks_home(engine, fake):
    """Java looks there, and not at $HOME."""
    assert Tools(engine, fake).run('getent passwd "$(id -u)" | cut -d: -f6') == "/home/sandbox"


def test_a_command_that_only_reads_finds_the_settings_that_it_names(engine, fake):
    names = ["/etc/ssl/openssl.cnf", "/etc/ssl/certs"]
    result = Tools(engine, fake).result("bash", command=f"ls -dU {' '.join(names)}")
    assert result["output"].splitlines() == [*names, "[exit code 0]"]


@pytest.mark.skipif(
    not shutil.which("mvn", path="/usr/bin"), reason="Maven is too large to install for a test"
)
@pytest.mark.parametrize("mode", ["full", "landlock"])
def test_maven(new_engine, fake, mode):
    engine = new_engine(SANDBOX_MODE=mode).start()
    (engine.workspace / "pom.xml").write_text(POM)
    assert "BUILD SUCCESS" in Tools(engine, fake).run("mvn --offline --batch-mode validate; test -d ~/.m2")
