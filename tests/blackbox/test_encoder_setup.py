"""`engine memory setup` and `./run`: every download either completes, or ends with its cause."""

import filecmp
import os
import pty
import re
import resource
import shutil
import stat
import subprocess
from contextlib import closing

import pytest

from blackbox.support.encoder import MODEL, MODEL_FILE, REVISION, flip_byte
from blackbox.support.engine import BINARY, PATIENCE, REPOSITORY, wait_for
from blackbox.support.volume import MIB, Volume
from fakes.hub import FakeHub, Fault

TOKENIZER, WEIGHTS = "tokenizer.json", "model.safetensors"
# Most tests end with this, once the small file has arrived.
REFUSAL = Fault(status=503)


@pytest.fixture
def hub(encoder_snapshot):
    with closing(FakeHub(MODEL, REVISION, encoder_snapshot)) as server:
        yield server


@pytest.fixture
def engine(new_engine, hub):
    engine = new_engine(EMBEDDING_PROVIDER=None, HF_ENDPOINT=hub.url)
    yield engine
    # pytest would keep these large files.
    shutil.rmtree(engine.data / "encoder", ignore_errors=True)


def start_setup(engine, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen(
        [BINARY, "memory", "setup"], env=engine.environment, cwd=engine.folder, text=True, **options
    )


def failed_setup(engine, *arguments, **options):
    run = engine.cli("memory", "setup", *arguments, **options)
    assert run.returncode == 1, run.stderr
    assert not (engine.data / "encoder" / MODEL_FILE).exists()
    return run.stderr.splitlines()[-1]


def downloaded(engine, name):
    return engine.data / "encoder/.engine-downloads" / name


def test_a_second_setup_waits_and_goes_on_from_where_the_first_was_killed(engine, hub, encoder_dir):
    hub.faults = [Fault(), Fault(cut_after=5 * MIB, stalls=True)]
    with start_setup(engine, umask=0o077) as first:
        wait_for(lambda: len(hub.requests) == 2 and downloaded(engine, WEIGHTS).stat().st_size == 5 * MIB)
        others = [start_setup(engine, umask=0o077) for _ in range(2)]
        assert all("Waiting for another setup" in other.stderr.readline() for other in others)
        first.kill()
    outputs = sorted("".join(other.communicate(timeout=PATIENCE)) for other in others)

    assert [other.returncode for other in others] == [0, 0]
    assert "is ready" in outputs[0] and "100%  471 of 471 MB" in outputs[0]
    assert "was already" in outputs[1]
    assert hub.requests == [(TOKENIZER, 0), (WEIGHTS, 0), (WEIGHTS, 5 * MIB)]
    folder = engine.data / "encoder"
    assert sorted(file.name for file in folder.iterdir()) == [".engine-lock", MODEL_FILE]
    assert filecmp.cmp(folder / MODEL_FILE, encoder_dir / MODEL_FILE, shallow=False)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (engine.data, folder, folder / MODEL_FILE)]
    assert modes == [0o700, 0o755, 0o644]


@pytest.mark.parametrize(
    ("faults", "starts"),
    [
        ([Fault(cut_after=100), Fault(cut_after=200), Fault()], [0, 100, 300]),
        ([Fault(cut_after=100), Fault(ignores_range=True)], [0, 100]),
        ([Fault(cut_after=100, stalls=True), Fault()], [0, 100]),
    ],
)
def test_a_broken_download_is_taken_up_again(engine, hub, faults, starts):
    hub.faults = [*faults, REFUSAL]
    engine.settings["HF_HUB_DOWNLOAD_TIMEOUT"] = 2
    assert f"cannot download {WEIGHTS}: {hub.url.removeprefix('http://')} answered 503" in failed_setup(
        engine
    )
    assert hub.requests == [*((TOKENIZER, start) for start in starts), (WEIGHTS, 0)]


def test_a_download_that_gets_no_further_ends(engine, hub):
    hub.faults = [Fault(body=b"<h1>Sign in to the hotel's network</h1>")] * 5
    assert "it ended after 39 of 9081518 bytes" in failed_setup(engine)
    assert len(hub.requests) == 2

    # What that left has the wrong digest once it is completed, so it is fetched afresh.
    hub.faults, hub.requests = [Fault(), Fault(), REFUSAL], []
    assert "503" in failed_setup(engine)
    assert hub.requests == [(TOKENIZER, 39), (TOKENIZER, 0), (WEIGHTS, 0)]


@pytest.mark.parametrize(("extra", "cause"), [(0, "SHA-256"), (MIB, "(SHA-256|size)")])
def test_a_file_with_another_digest_is_discarded(engine, hub, extra, cause):
    hub.faults = [Fault(body=bytes(9_081_518 + extra))]
    assert re.search(f"discarded: .*its {cause} is", failed_setup(engine))
    assert downloaded(engine, TOKENIZER).stat().st_size == 0


def test_it_goes_through_a_proxy(engine, hub):
    hub.faults = [Fault(), REFUSAL]
    engine.settings |= {"HF_ENDPOINT": "http://mirror.invalid", "http_proxy": hub.url}
    assert "mirror.invalid answered 503" in failed_setup(engine)
    assert hub.requests == [(TOKENIZER, 0), (WEIGHTS, 0)]


def test_a_terminal_gets_a_bar_on_one_line(engine, hub):
    hub.faults = [Fault(), REFUSAL]
    screen, terminal = pty.openpty()
    with start_setup(engine, stderr=terminal), open(screen, "rb", buffering=0) as output:
        shown = b""
        while b"503" not in shown:
            shown += output.read(65536)
    os.close(terminal)
    _, bar, failure = shown.decode().split("\r\n")[:3]
    assert bar.count("\r") > 1 and bar.endswith("#] 100%  9 of 9 MB")
    assert failure.startswith("engine: cannot download")


def test_a_small_disk_is_noticed_before_the_download(engine, hub):
    with closing(Volume(engine, 400 * MIB)):
        command = [*engine.command[:-1], "memory", "setup"]
        run = subprocess.run(
            command, env=engine.environment, capture_output=True, text=True, timeout=PATIENCE
        )
    assert re.search(r"too full: .* needs 6\d\d MB of free space and has 419 MB", run.stderr)
    assert (run.returncode, hub.requests) == (1, [])


def test_a_write_that_fails_gives_its_space_back(engine):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10 * MIB, 10 * MIB))

    assert f"{WEIGHTS}: File too large" in failed_setup(engine, preexec_fn=limit_files)
    assert not downloaded(engine, WEIGHTS).exists()


def test_files_of_the_operators_that_are_wrong_are_named_and_kept(engine, hub, encoder_snapshot, tmp_path):
    pointer = "version https://git-lfs.github.com/spec/v1\n"
    (tmp_path / WEIGHTS).write_text(pointer)
    assert f"{TOKENIZER}: No such file" in failed_setup(engine, "--from", tmp_path)
    shutil.copy(encoder_snapshot / TOKENIZER, tmp_path)
    assert "its size is 43 instead of 470641600" in failed_setup(engine, "--model-dir", tmp_path)
    assert (tmp_path / WEIGHTS).read_text() == pointer
    assert hub.requests == []


def test_a_damaged_encoder_is_replaced(engine, hub, encoder_dir):
    shutil.copytree(encoder_dir, engine.data / "encoder")
    assert "was already" in engine.cli("memory", "setup").stdout
    flip_byte(engine.data / "encoder" / MODEL_FILE, 120_000_000)
    hub.faults = [REFUSAL]
    assert "is damaged" in engine.cli("memory", "setup").stderr
    assert hub.requests == [(TOKENIZER, 0)]


@pytest.fixture
def run_script(engine, tmp_path):
    """`./run`, in a repository that has nothing left to install or build."""
    root = tmp_path / "repository"
    links = {"scripts/install-deps": "/bin/true", "cmake": "/bin/true", "build/release/bin/engine": BINARY}
    for name, target in links.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)
    engine.settings["PATH"] = f"{root}:{engine.settings['PATH']}"
    engine.command = [shutil.copy(REPOSITORY / "run", root)]
    return engine


def test_run_serves_though_the_download_fails(run_script, hub, tmp_path):
    hub.faults = [Fault(), REFUSAL]
    run_script.command += ["--data-dir", tmp_path / "elsewhere"]
    engine = run_script.start()
    assert engine.http.get("/health").status_code == 200
    assert "answered 503\nServing without the encoder" in engine.stderr
    assert (tmp_path / "elsewhere/encoder/.engine-downloads" / TOKENIZER).exists()


def test_run_downloads_nothing_for_someone_who_has_opted_out(run_script, hub):
    (run_script.folder / ".env").write_text("EMBEDDING_PROVIDER=None\n")
    engine = run_script.start()
    assert hub.requests == []
    assert "encoder" not in engine.stderr.replace(str(engine.folder), "")
