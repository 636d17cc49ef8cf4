"""What `cmake --install` leaves, and the help. scripts/check-install tries the package in a fresh system."""

import re
import shutil
import subprocess

import pytest

from blackbox.support.engine import BINARY, REPOSITORY


def run(*command, **options):
    finished = subprocess.run(command, capture_output=True, text=True, **options)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout + finished.stderr


def names(folder, pattern="*"):
    return {path.name for path in folder.glob(pattern)}


def test_an_installation_works_from_any_prefix(tmp_path):
    build = BINARY.parents[1]
    cache = build / "CMakeCache.txt"
    if not cache.exists() or f"CMAKE_CACHEFILE_DIR:INTERNAL={build}\n" not in cache.read_text():
        pytest.skip("the binary is not where it was built")
    run("cmake", "--install", build, "--prefix", tmp_path / "built")
    prefix = (tmp_path / "built").rename(tmp_path / "moved")

    run(REPOSITORY / "scripts/smoke-test", prefix / "bin/engine", env={"PATH": "/usr/bin:/bin"})

    rules = "".join(path.read_text() for path in (REPOSITORY / "src").rglob("CMakeLists.txt"))
    assert names(prefix / "bin") == set(re.findall(r"add_executable\((engine\S*)", rules))
    (blank,) = names(prefix / "lib/engine", "blank-*")
    assert blank == f"blank-{max(names(REPOSITORY / 'migrations'))[:4]}.sqlite"
    notices = prefix / "share/doc/engine/third-party"
    listed = re.findall(r"`(\S+\.txt)`", (notices / "README.md").read_text())
    assert set(listed) == names(notices, "*.txt")


def test_a_blank_brain_that_was_copied_in_part_is_not_used(new_engine, fake, tmp_path):
    prefix = tmp_path / "prefix"
    shutil.copytree(BINARY.parents[1] / "lib/engine", prefix / "lib/engine")
    (prefix / "bin").mkdir()
    blank = max(prefix.glob("lib/engine/blank-*.sqlite"))
    blank.write_bytes(blank.read_bytes()[:65536])
    engine = new_engine()
    engine.command[0] = shutil.copy(BINARY, prefix / "bin")
    fake.queue("Hello.")

    assert engine.start().turn("hello").completed().text == "Hello."


def test_systemd_accepts_the_units(tmp_path):
    for unit in (REPOSITORY / "packaging/systemd").iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("ExecStart=engine", f"ExecStart={BINARY}"))
    instances = [tmp_path / f"engine@20001.{kind}" for kind in ("socket", "service", "timer")]
    # It only warns of a misspelt setting.
    assert "engine@" not in run("systemd-analyze", "verify", "--man=no", *instances)


def test_the_version_is_the_projects():
    version = re.search(r"project\(engine VERSION (\S+)", (REPOSITORY / "CMakeLists.txt").read_text())[1]
    assert run(BINARY, "--version") == f"engine {version}\n"
    assert f"image: engine:{version}\n" in (REPOSITORY / "packaging/kubernetes/engine.yaml").read_text()


def test_the_help_describes_every_command_and_names_real_settings():
    commands, footer = run(BINARY, "--help").split("Subcommands:\n")[1].split("Examples:")
    described = dict(line.split(maxsplit=1) for line in commands.strip().splitlines())
    assert {"serve", "doctor", "ask"} <= described.keys()
    for name, description in described.items():
        assert run(BINARY, name, "--help").startswith(description)
    settings = re.findall(r"\b[A-Z]+_[A-Z_]+", footer)
    manual = (REPOSITORY / "docs/reference/settings.md").read_text()
    assert settings and all(f"`{name}`" in manual for name in settings)
