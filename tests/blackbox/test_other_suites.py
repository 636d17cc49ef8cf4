"""The suites that run only on request can still be collected, and have every fixture that they name."""

import subprocess
import sys

import pytest

from blackbox.support.engine import REPOSITORY

SUITES = {path.parent.name for path in REPOSITORY.glob("tests/*/test_*.py")} - {"blackbox"}


@pytest.mark.parametrize("suite", sorted(SUITES))
def test_its_fixtures_resolve(suite):
    command = [sys.executable, "-m", "pytest", "--setup-plan", "--quiet", f"tests/{suite}"]
    planned = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert planned.returncode == 0, planned.stdout[-4000:]
