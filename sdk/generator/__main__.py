"""Generates the SDKs' types and methods from the Engine's /openapi.json."""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from . import python, typescript
from .operations import Json, read_operations
from .tools import REPOSITORY


def served_document() -> Json:
    binary = Path(os.environ.get("ENGINE_BINARY", REPOSITORY / "build/debug/bin/engine")).resolve()
    key = secrets.token_urlsafe()
    with tempfile.TemporaryDirectory() as folder:
        settings = {"HOME": folder, "ENGINE_API_KEY": key, "ENGINE_PORT": "0", "LLM_PROVIDER": "scripted"}
        settings |= {"PATH": os.environ["PATH"], "EMBEDDING_PROVIDER": "none"}
        with subprocess.Popen([binary, "serve"], env=settings, cwd=folder, stdout=subprocess.PIPE) as engine:
            try:
                log = map(json.loads, engine.stdout or [])
                url = next(line["extra"]["address"] for line in log if line["message"] == "listening")
                response = httpx.get(f"{url}/openapi.json", headers={"X-Engine-Key": key}, trust_env=False)
                return dict(response.raise_for_status().json())
            finally:
                engine.kill()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/generate-sdks", description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="change nothing, and fail if a file would change"
    )
    arguments = parser.parse_args()

    operations, schemas = read_operations(served_document())
    files = python.generate(operations, schemas) | typescript.generate(operations, schemas)
    stale = [path for path, code in files.items() if not path.exists() or path.read_text() != code]
    if arguments.check and stale:
        names = ", ".join(str(path.relative_to(REPOSITORY)) for path in stale)
        sys.exit(f"Out of date: {names}. Run scripts/generate-sdks.")
    for path in stale:
        path.write_text(files[path])
        print(f"Wrote {path.relative_to(REPOSITORY)}")


main()
