import itertools
import os
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

pytest.register_assert_rewrite("blackbox.support", "blackbox.reliability.workload")

from blackbox.support.description import Description  # noqa: E402
from blackbox.support.encoder import MODEL, REVISION, SOURCES  # noqa: E402
from blackbox.support.engine import Engine  # noqa: E402
from blackbox.support.sdks import make_node_project  # noqa: E402
from fakes.embedder import FakeEmbedder  # noqa: E402
from fakes.mcp import FakeMcp  # noqa: E402
from fakes.provider import FakeProvider  # noqa: E402
from fakes.receiver import FakeReceiver  # noqa: E402
from fakes.web import FakeSite  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=1, help="for the kill campaign, the soak and property tests")
    parser.addoption("--rewinds", type=int, default=12, help="how many random histories are rewound")
    parser.addoption("--kills", type=int, default=20, help="the length of the kill campaign")
    parser.addoption("--cuts", type=int, default=3, help="how many random power cuts a test makes")
    parser.addoption("--turns", type=int, default=100, help="the length of the soak")
    parser.addoption("--corpus", action="append", help="a folder of text on which to measure masking")
    parser.addoption("--histories", type=int, default=12, help="how many seeds a property test runs")


@pytest.fixture
def fake(request):
    """The strict fake provider. Parametrise it indirectly to choose another than `openai_compatible`."""
    with FakeProvider(getattr(request, "param", "openai_compatible")) as provider:
        yield provider
    assert provider.refusals == []


@pytest.fixture
def embedder():
    with FakeEmbedder() as server:
        yield server


@pytest.fixture(scope="session")
def encoder_snapshot():
    """The encoder's published files, downloaded once into Hugging Face's cache. Never write here."""
    # It is slow to import, and most runs do not need it.
    import huggingface_hub

    try:
        files = [huggingface_hub.hf_hub_download(MODEL, name, revision=REVISION) for name in SOURCES]
    except huggingface_hub.errors.LocalEntryNotFoundError:
        pytest.skip(f"{MODEL} is not in the cache, and Hugging Face cannot be reached")
    return Path(files[0]).parent


@pytest.fixture(scope="session")
def encoder_dir(encoder_snapshot, tmp_path_factory):
    """A folder with the encoder set up, for `encoder_env`. All tests share it, so never write here."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "encoder"
    engine = Engine(tmp_path_factory.mktemp("setup"), EMBEDDING_MODEL_DIR=folder)
    run = engine.cli("memory", "setup", "--from", encoder_snapshot)
    assert run.returncode == 0, run.stderr
    return folder


@pytest.fixture
def new_mcp(tmp_path):
    servers = []

    def make(*arguments, **options):
        servers.append(FakeMcp(tmp_path / f"mcp{len(servers)}", *arguments, **options))
        return servers[-1]

    yield make
    for server in servers:
        server.web.close()


@pytest.fixture
def site():
    with closing(FakeSite()) as server:
        yield server


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """A folder with a test authority, and certificates from it for this address and for another name."""
    folder = tmp_path_factory.mktemp("certificates")

    def issue(name, *options):
        request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name}"
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run(
            ["openssl", *request.split(), *files, *options], cwd=folder, check=True, capture_output=True
        )

    issue("authority")
    for name, subject in [("here", "IP:127.0.0.1"), ("elsewhere", "DNS:elsewhere.test")]:
        issue(name, "-CA", "authority.pem", "-CAkey", "authority.key", "-addext", f"subjectAltName={subject}")
    return folder


@pytest.fixture
def new_receiver(description):
    """Makes receivers of webhooks. Whatever they are sent must be signed, and be as openapi/ describes it."""
    receivers = []

    def make(**options):
        receivers.append(FakeReceiver(**options))
        return receivers[-1]

    yield make
    for receiver in receivers:
        receiver.close()
    for receiver in receivers:
        assert receiver.refusals == []
        for attempt in receiver.attempts:
            description.check_webhook(attempt.payload)


@pytest.fixture
def receiver(new_receiver):
    return new_receiver()


@pytest.fixture(scope="session")
def description(tmp_path_factory):
    """The binary's own /openapi.json."""
    engine = Engine(tmp_path_factory.mktemp("described"), LLM_PROVIDER="scripted").start()
    try:
        return Description(engine.http.get("/openapi.json").raise_for_status().json())
    finally:
        engine.stop()


@pytest.fixture
def new_engine(fake, tmp_path, description):
    """Makes Engines that use the fake and are not started yet. Those that run at the end are stopped."""
    engines = []
    numbers = itertools.count(1)

    def make(**settings):
        engines.append(Engine(tmp_path / f"engine{next(numbers)}", **fake.env() | settings))
        engines[-1].description = description
        return engines[-1]

    def stop(engine):
        for task in engine.running_tasks():
            engine.cancel(task)
        engine.stop()

    yield make
    # One that fails to stop must not leave the others running.
    with ExitStack() as stack:
        for engine in engines:
            if engine.process:
                stack.callback(stop, engine)


@pytest.fixture
def engine(new_engine):
    return new_engine().start()


@pytest.fixture
def catalog(tmp_path):
    """An empty folder for CATALOG_DIR."""
    (tmp_path / "catalog").mkdir()
    return tmp_path / "catalog"


@pytest.fixture(scope="session")
def node_project(tmp_path_factory):
    """A folder in which Node finds the TypeScript SDK."""
    return make_node_project(tmp_path_factory.mktemp("node"))
