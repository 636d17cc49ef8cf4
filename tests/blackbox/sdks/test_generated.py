"""Code that is generated from /openapi.json: the SDKs' own, and openapi-python-client's."""

import json
import subprocess

from blackbox.support.engine import REPOSITORY
from blackbox.support.examples import client_environment
from blackbox.support.replies import RISKY, bash

GENERATOR = REPOSITORY / ".venv/openapi-python-client/bin"

GENERATED_CLIENT = """
import json, os, pkgutil, sys
from importlib import import_module

import attrs
import client
from client import models
from client.api.files import get_file, put_file
from client.api.tasks import get_task
from client.api.turns import execute
from client.types import File

modules = [import_module(each.name) for each in pkgutil.walk_packages(client.__path__, "client.")]
engine = client.AuthenticatedClient(os.environ["ENGINE_URL"], os.environ["ENGINE_API_KEY"])
denying = models.TurnRequest.from_dict({"task_id": "task", "message": "Hello", "approvals": "deny"})
stream = execute.sync(client=engine, body=denying)
put_file.sync(client=engine, path="a.txt", body=File(b"hello"))
classes = filter(attrs.has, (getattr(models, name) for name in models.__all__))
json.dump({
    "operations": [each.__name__.rsplit(".")[-1] for each in modules if hasattr(each, "sync_detailed")],
    "members": {each.__name__: sum(field.init for field in attrs.fields(each)) for each in classes},
    "stream": stream,
    "task": get_task.sync("task", client=engine).to_dict()["messages"],
    "file": get_file.sync(client=engine, path="a.txt").payload.read().decode(),
}, sys.stdout)
"""


def test_the_sdks_are_up_to_date():
    subprocess.run([REPOSITORY / "scripts/generate-sdks", "--check"], check=True)


def test_openapi_python_client_makes_a_whole_client_that_works(description, engine, fake, tmp_path):
    document = tmp_path / "openapi.json"
    document.write_text(json.dumps(description.document))
    (tmp_path / "settings.yaml").write_text("post_hooks: []")
    options = ["--path", document, "--config", "settings.yaml", "--meta", "none", "--output-path", "client"]
    command = [GENERATOR / "openapi-python-client", "generate", "--fail-on-warning", *options]
    subprocess.run(command, cwd=tmp_path, check=True)

    fake.queue(bash(RISKY), "Done.")
    command = [GENERATOR / "python", "-c", GENERATED_CLIENT]
    seen = json.loads(subprocess.check_output(command, cwd=tmp_path, env=client_environment(engine)))
    assert len(seen["operations"]) == len(description.operations)
    # It gives no warning when it drops a schema or some of its members.
    schemas = description.document["components"]["schemas"]
    members = {name: len(schema["properties"]) for name, schema in schemas.items() if "properties" in schema}
    assert {name: seen["members"].get(name) for name in members} == members
    assert '"text":"Done."' in seen["stream"] and seen["file"] == "hello"
    assert [message["content"] for message in seen["task"]] == [
        message["content"] for message in engine.task()["messages"]
    ]
