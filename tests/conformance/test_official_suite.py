"""Each scenario runs alone, since one of them measures a delay."""

import json
import re
import shlex
import subprocess

import pytest

from blackbox.support.engine import BINARY
from conformance.peers import PACKAGES

SUITE = PACKAGES / "@modelcontextprotocol/conformance"
DRIVER = BINARY.with_name("mcp-conformance-driver")
BACKCOMPAT = ["auth/2025-03-26-oauth-metadata-backcompat", "auth/2025-03-26-oauth-endpoint-fallback"]
# The checks that do not apply: roots and sampling are not offered, and the current revision has no handshake.
MAY_BE_SKIPPED = re.compile(r"(roots|sampling) capability|on (initialize|notifications/initialized) request")
# Here the client is right to give up.
REFUSALS = {
    "auth/scope-retry-limit": "already asked",
    "auth/resource-mismatch": "another resource",
    "auth/iss-supported-missing": "`iss`",
    "auth/iss-wrong-issuer": "`iss`",
    "auth/iss-unexpected": "`iss`",
    "auth/iss-normalized": "`iss`",
    "auth/metadata-issuer-mismatch": "another issuer",
}


COUNTS = {"2026-07-28": 32, "2025-11-25": 18, "backcompat": len(BACKCOMPAT)}


@pytest.fixture(scope="module", autouse=True)
def recent_node():
    version = subprocess.check_output(["node", "--print", "parseInt(process.versions.node)"])
    assert int(version) >= 22, "the official suite needs Node 22 or newer in PATH"


def scenarios_of(revision):
    if revision == "backcompat":
        return BACKCOMPAT
    requirements = (SUITE / f"requirements/{revision}.yaml").read_text()
    scenarios = re.findall(r"^  - (\S+)$", re.search(r"^client:\n(?: .*\n)+", requirements, re.M)[0], re.M)
    assert len(scenarios) == COUNTS[revision]
    return scenarios


# Scenarios go by number, so that the tests can be collected where the suite is not installed.
@pytest.mark.parametrize(
    ("revision", "number"),
    [(revision, number) for revision, count in COUNTS.items() for number in range(count)],
)
def test_scenario(revision, number, tmp_path):
    scenario = scenarios_of(revision)[number]
    print(scenario)
    command = ["node", SUITE / "dist/index.js", "client", "--command", shlex.quote(str(DRIVER))]
    command += ["--scenario", scenario, "--output-dir", tmp_path]
    if revision != "backcompat":
        command += ["--spec-version", revision]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr

    [report] = tmp_path.rglob("checks.json")
    checks = [check for check in json.loads(report.read_text()) if check["status"] != "INFO"]
    assert any(check["status"] == "SUCCESS" for check in checks)
    for check in checks:
        skipped = check["status"] == "SKIPPED" and MAY_BE_SKIPPED.search(check["description"])
        assert check["status"] == "SUCCESS" or skipped, check
    complaint = report.with_name("stderr.txt").read_text()
    assert REFUSALS[scenario] in complaint if scenario in REFUSALS else complaint == ""
