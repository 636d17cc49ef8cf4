"""Runs clang-tidy on the given files, skipping those that passed before and whose inputs have not changed.

A file is checked as it is compiled, which for most of src/ is together with the rest of its folder.

Usage: tidy.py CLANG_TIDY BUILD_FOLDER FILE...
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "engine-tidy"
OWN_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


@cache
def included_by(file: Path) -> list[Path]:
    folders = [file.parent, ROOT / "src", ROOT / "tests/unit"]
    candidates = [folder / name for name in OWN_INCLUDE.findall(file.read_text()) for folder in folders]
    return [path for path in candidates if path.is_file()]


def fingerprint(file: Path, settings: str) -> str:
    inputs = [file]
    for path in inputs:
        inputs += [header for header in included_by(path) if header not in inputs]
    digest = hashlib.sha256(settings.replace(str(ROOT), "").encode())
    for path in inputs:
        digest.update(path.read_bytes().replace(bytes(ROOT), b""))
    return digest.hexdigest()


def sources_of(unit: Path) -> list[Path]:
    """The unit of a unity build only includes them."""
    return [path.resolve() for path in included_by(unit)] if unit.parent.name == "Unity" else [unit]


def compiler_flags(command: str) -> list[str]:
    """Leaves out the precompiled header, which only the compiler that made it can read."""
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    return [word for word in words if word.startswith(("-D", "-I", "-isystem", "-std=", "-fdelayed-"))]


def precompile(tidy: str, build: Path, flags: list[str]) -> Path:
    """Makes the build's precompiled header again, for the release of clang that clang-tidy is."""
    header = build.resolve() / "CMakeFiles/engine_pch.dir/cmake_pch.hxx"
    output = build.resolve() / "tidy.pch"
    compiler = tidy.replace("clang-tidy", "clang++")
    subprocess.run(
        [compiler, *flags, "-w", "-fpch-instantiate-templates", "-xc++-header", header, "-o", output],
        check=True,
    )
    return output


def passes(command: list[str], mark: Path) -> bool:
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout, run.stderr, flush=True)
        return False
    mark.touch()
    return True


def main(tidy: str, build: str, *files: str) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    flags = {Path(entry["file"]).resolve(): compiler_flags(entry["command"]) for entry in entries}
    settings = f"{tidy} {(ROOT / '.clang-tidy').read_text()}"
    wanted = {Path(file).resolve() for file in files}
    units = [unit for unit in flags if unit.exists() and wanted.intersection(sources_of(unit))]
    if unbuilt := wanted.difference(*map(sources_of, units)):
        print(f"{build} does not compile", *sorted(unbuilt), file=sys.stderr)
        return 1
    marks = {unit: PASSED / fingerprint(unit, f"{settings} {flags[unit]}") for unit in units}
    unchecked = [unit for unit in units if not marks[unit].exists()]
    if not unchecked:
        return 0

    common = flags[Path(build, "engine_pch.cpp").resolve()]
    header = precompile(tidy, Path(build), common)

    def check(path: Path) -> bool:
        precompiled = ["-include-pch", str(header)] if set(common) <= set(flags[path]) else []
        options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
        return passes([tidy, *options, str(path), "--", *flags[path], *precompiled], marks[path])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(check, unchecked))) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
