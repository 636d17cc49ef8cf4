"""Each SDK, installed outside the checkout as its README says, runs that README's example."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from blackbox.support import repository
from blackbox.support.engine import KEY, PATIENCE, REPOSITORY
from blackbox.support.examples import client_environment
from blackbox.support.replies import RISKY, bash, call
from blackbox.support.rewind import git
from blackbox.support.sdks import PYTHON_SDK, TYPESCRIPT_SDK
from fakes.provider import Reply, Stall


def example_in(page, language):
    return re.search(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)[1]


@pytest.fixture
def clone(tmp_path):
    """A repository with the checkout's SDKs as they are now, and nothing that was built or installed."""
    folder = tmp_path / "clone"
    built = shutil.ignore_patterns("node_modules", "dist", "__pycache__")
    shutil.copytree(REPOSITORY / "sdk", folder / "sdk", ignore=built)
    for name in ["package.json", ".gitignore"]:
        shutil.copy(REPOSITORY / name, folder)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "The SDKs")
    return folder


def install_python(source, clone, project):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    install = [*pip, "install", "--no-compile", "--target", project]
    if source == "package":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", clone, clone / "sdk/python"], check=True)
        subprocess.run([*install, *clone.glob("*.whl")], check=True)
    else:
        subprocess.run([*install, "--no-deps", f"git+{clone.as_uri()}#subdirectory=sdk/python"], check=True)
    assert (project / "engine_agent_sdk/py.typed").exists()
    (project / "main.py").write_text(example_in(PYTHON_SDK / "README.md", "python"))
    # Without its site's packages, it has only what the SDK says that it needs. Once is enough to show that.
    return [sys.executable, *(["-S"] if source == "package" else []), "main.py"]


def install_typescript(source, clone, project):
    def npm(folder, *arguments):
        subprocess.run(["npm", *arguments, "--prefer-offline", "--no-audit"], cwd=folder, check=True)

    wanted = f"git+{clone.as_uri()}"
    if source == "package":
        npm(clone / "sdk/typescript", "ci")
        npm(clone / "sdk/typescript", "pack")
        [wanted] = clone.glob("sdk/typescript/*.tgz")
    (project / "package.json").write_text("{}")
    npm(project, "install", wanted)
    assert list(project.glob("node_modules/engine-agent-sdk/**/index.d.ts"))
    webhooks = 'import "engine-agent-sdk/webhooks";\n'
    (project / "main.mjs").write_text(webhooks + example_in(TYPESCRIPT_SDK / "README.md", "js"))
    return ["node", "main.mjs"]


def assert_main_job_survives_a_kill(engine, fake, command, **options):
    def summary(request):
        return Reply(["It says: \n", request.results[0].text])

    repository.create_repository(engine.workspace)
    stall = Stall(after=1)
    fake.queue(bash(repository.COMMAND), Reply(["Other words \n", "x"], fault=stall), summary)
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as program:
        stall.wait_reached()
        with closing(engine.replay("first")) as onlooker:
            onlooker.until("text_delta")
        engine.kill_and_restart()
        printed = program.communicate(timeout=PATIENCE)[0]
    assert program.returncode == 0

    stored = engine.replay("first").finish().completed()
    assert stored.phases == ["started", "resumed", "completed"] and stored.of("content_discarded")
    assert repository.REQUEST in fake.requests[0].text and repository.SUBJECT in stored.text
    assert printed.decode() == stored.text


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", ["package", "git"])
@pytest.mark.parametrize("install", [install_python, install_typescript])
def test_the_main_job_with_a_kill_in_mid_stream(install, source, clone, engine, fake, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    command = install(source, clone, project)
    shutil.rmtree(clone)
    environment = {"PATH": os.environ["PATH"], "ENGINE_URL": engine.url, "ENGINE_API_KEY": KEY}
    assert_main_job_survives_a_kill(engine, fake, command, cwd=project, env=environment)


def test_the_example_that_the_readme_opens_with(engine, fake):
    fake.queue(bash(RISKY), "Done.")
    command = [sys.executable, "-c", example_in(REPOSITORY / "README.md", "python")]
    printed = subprocess.check_output(command, input="y\n", text=True, env=client_environment(engine))
    assert RISKY in printed and printed.endswith("Done.")
    assert engine.replay("first").finish().of("hitl_resolved")[0]["answer"] == "yes"


@pytest.mark.parametrize("language", ["python", "js"])
def test_the_examples_that_the_manual_opens_with(engine, fake, node_project, language):
    fake.queue(call("find_order", order="1042"), lambda request: request.results[0].text)
    program = [sys.executable, "-c"] if language == "python" else ["node", "--input-type=module", "-e"]
    command = [*program, example_in(REPOSITORY / "docs/reference/sdks.md", language)]
    printed = subprocess.check_output(command, input=b"", cwd=node_project, env=client_environment(engine))
    assert json.loads(printed) == {"order": "1042", "status": "shipped"}


def test_the_package_at_the_root_is_the_one_in_sdk_typescript():
    root, own = (json.loads((folder / "package.json").read_text()) for folder in [REPOSITORY, TYPESCRIPT_SDK])
    own["exports"] = {name: path.replace("./", "./sdk/typescript/") for name, path in own["exports"].items()}
    for name in own.keys() - {"description", "type", "files", "scripts"}:
        assert root[name] == own[name]
