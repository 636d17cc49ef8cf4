"""The TypeScript SDK in Chromium, unbundled, with a task token."""

import json
import os
import queue
import shutil
import signal
import subprocess
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from blackbox.support.engine import PATIENCE
from blackbox.support.examples import EXAMPLES, REFUND, SUPPORT_CALLS
from fakes.provider import Reply, Stall

CHROMIUM = """
    chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --no-proxy-server
"""


class Backend(SimpleHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = self.server.routes[self.path](body) or ""
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answer.encode())


def test_a_page_streams_answers_renews_its_token_and_stops(new_engine, fake, node_project, tmp_path):
    shutil.copy(Path(__file__).with_name("page.mjs"), node_project)
    (node_project / "index.html").write_text('<script type="module" src="page.mjs"></script>')
    backend = ThreadingHTTPServer(("127.0.0.1", 0), partial(Backend, directory=node_project))
    origin = f"http://127.0.0.1:{backend.server_port}"
    engine = new_engine(CATALOG_DIR=EXAMPLES / "support/catalog", CORS_ORIGINS=origin).start()
    fake.queue(
        *SUPPORT_CALLS, Reply(["It is ", "x"], fault=Stall(after=1)), "It is queued.", SUPPORT_CALLS[1]
    )
    tokens, reports = [], queue.Queue()

    def make_token(_):
        grant = {"task_id": "task", "scopes": ["read", "send", "answer"], "agent": "support"}
        tokens.append(engine.http.post("/tokens", json=grant).json()["token"])
        return tokens[-1]

    def revoke_and_kill(_):
        engine.http.delete("/tokens", params={"task_id": "task"}).raise_for_status()
        engine.kill_and_restart()

    backend.routes = {
        "/url": lambda _: engine.url,
        "/token": make_token,
        "/revoke-and-kill": revoke_and_kill,
        "/report": reports.put,
    }
    command = [*CHROMIUM.split(), f"--user-data-dir={tmp_path / 'profile'}", origin]
    command.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        command.append("--no-sandbox")
    with ExitStack() as stack:
        threading.Thread(target=stack.enter_context(backend).serve_forever, args=[0.05]).start()
        stack.callback(backend.shutdown)
        browser = stack.enter_context(subprocess.Popen(command, start_new_session=True))
        stack.callback(os.killpg, browser.pid, signal.SIGKILL)
        seen = json.loads(reports.get(timeout=PATIENCE))

    assert seen == {
        "printed": "It is queued.",
        "calls": [{"order": "1042"}, REFUND],
        "stopped": "cancelled",
        "history": 2,
        "refused": ["ApiError", 403, "PERMISSION_DENIED"],
    }
    assert len(tokens) == 2
    assert json.loads((engine.workspace / "refunds.jsonl").read_text()) == REFUND
