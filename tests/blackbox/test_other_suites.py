"""What runs only on request, or for longer, must not rot. Each has the cheapest check that would notice."""

import importlib
import os
import re
import subprocess
import sys
from unittest.mock import MagicMock

import pytest

from blackbox.support.engine import BINARY, REPOSITORY

SUITES = {path.parent.name for path in REPOSITORY.glob("tests/*/test_*.py")} - {"blackbox"}
BENCHMARKS = [path.relative_to(REPOSITORY) for path in sorted(REPOSITORY.glob("bench/**/*.py"))]
# Only the benchmarks' own environments have these.
BENCHMARK_PACKAGES = {"numpy", "onnxruntime", "safetensors", "sentence_transformers", "torch", "websocket"}


def run(*command, **options):
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout


@pytest.mark.parametrize("suite", sorted(SUITES))
def test_its_fixtures_resolve(suite):
    run(sys.executable, "-m", "pytest", "--setup-plan", "--quiet", f"tests/{suite}")


@pytest.mark.timeout(600)
def test_the_reference_mcp_servers_pass():
    if int(run("node", "--print", "parseInt(process.versions.node)")) < 20:
        pytest.skip("the servers need Node 20")
    summary = run(
        "scripts/conformance", "--quiet", "-k", "reference", env=os.environ | {"ENGINE_BINARY": BINARY}
    )
    assert " passed" in summary


def test_the_benchmarks_load(monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY)

    def load(module):
        try:
            importlib.import_module(module)
        except ModuleNotFoundError as missing:
            assert missing.name.split(".")[0] in BENCHMARK_PACKAGES
            monkeypatch.setitem(sys.modules, missing.name, MagicMock(__path__=[], __spec__=None))
            load(module)

    for path in BENCHMARKS:
        load(".".join(path.with_suffix("").parts))


def test_the_benchmarks_can_drive_the_engine(monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY)
    from bench.runtime.model import Order
    from bench.runtime.stage import Stage

    stage = Stage(BINARY, runs=1)
    with stage.engine() as engine:
        assert stage.turn(engine, Order(calls=2, deltas=3)).calls == 2
    found = run(sys.executable, "-m", "bench.memory.languages", "--engine", BINARY)
    assert re.search(r"^[1-9]\d* of \d+ in", found, re.M)


def test_the_scripts_name_files_and_build_targets_that_exist():
    programs = [REPOSITORY / name for name in ("run", "test", ".ci/run")]
    programs += [*REPOSITORY.glob("scripts/*"), *REPOSITORY.glob("bench/**/run")]
    scripts = [path.read_text() for path in programs if path.is_file() and not path.suffix]
    text = "\n".join(scripts)
    paths = re.findall(r"(?<![\w/$.-])(?:bench|deps|examples|packaging|scripts|src|tests)/[\w./*-]*\w", text)
    missing = {path for path in paths if "node_modules" not in path and not any(REPOSITORY.glob(path))}
    assert paths and missing == set()

    targets = {name for names in re.findall(r"--target ([\w -]+)", text) for name in names.split()}
    lists = [*REPOSITORY.glob("src/**/CMakeLists.txt"), *REPOSITORY.glob("tests/*/CMakeLists.txt")]
    programs = re.findall(r"add_executable\(([\w-]+)", "".join(path.read_text() for path in lists))
    assert targets and targets <= {*programs, "package"}


def test_each_fuzz_target_has_seeds_and_a_dictionary():
    """ctest runs the seeds."""
    fuzz = REPOSITORY / "tests/fuzz"
    lines = [line.split() for line in (fuzz / "targets.txt").read_text().splitlines() if line[0] != "#"]
    compiled = re.findall(r'\{"(\w+)",', (fuzz / "main.cpp").read_text())
    seeded = {seed.parent.name for seed in fuzz.glob("corpus/*/*")}
    assert {target for target, *_ in lines} == set(compiled) == seeded
    assert [path for _, *paths in lines for path in paths if not (REPOSITORY / "src" / path).exists()] == []
