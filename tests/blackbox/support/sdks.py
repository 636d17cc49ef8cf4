"""The SDKs as they are in this checkout, for programs that run outside it."""

import shutil
import subprocess

import pytest

from blackbox.support.engine import REPOSITORY

PYTHON_SDK = REPOSITORY / "sdk/python"
TYPESCRIPT_SDK = REPOSITORY / "sdk/typescript"
TSC = REPOSITORY / "deps/test/node_modules/.bin/tsc"

# Python's two clients have one source, so only tests of how they wait need both.
with_asyncio_too = pytest.mark.parametrize("start", ["python", "python-async", "node"], indirect=True)


def make_node_project(folder):
    """Programs in `folder` can then import the SDK."""
    package = folder / "node_modules/engine-agent-sdk"
    options = ["--noCheck", "--declaration", "false", "--outDir", package / "dist"]
    subprocess.run([TSC, "--project", TYPESCRIPT_SDK, *options], check=True)
    shutil.copy(TYPESCRIPT_SDK / "package.json", package)
    (package / "node_modules").symlink_to(TYPESCRIPT_SDK / "node_modules")
    return folder
