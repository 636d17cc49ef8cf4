"""The SDKs as they are in this checkout, for programs that run outside it."""

import shutil
import subprocess

from blackbox.support.engine import REPOSITORY

PYTHON_SDK = REPOSITORY / "sdk/python"
TYPESCRIPT_SDK = REPOSITORY / "sdk/typescript"
TSC = REPOSITORY / "deps/test/node_modules/.bin/tsc"


def make_node_project(folder):
    """Programs in `folder` can then import the SDK."""
    package = folder / "node_modules/engine-agent-sdk"
    subprocess.run([TSC, "--noCheck", "--project", TYPESCRIPT_SDK, "--outDir", package / "dist"], check=True)
    shutil.copy(TYPESCRIPT_SDK / "package.json", package)
    (package / "node_modules").symlink_to(TYPESCRIPT_SDK / "node_modules")
    return folder
