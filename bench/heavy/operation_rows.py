"""The other routes and the start of the process, on the heavy user's brain."""

import hashlib
from urllib.parse import parse_qs, urlsplit

from bench.heavy.brain import LONG_TASK
from bench.heavy.outside import calls
from bench.heavy.rows import Job, Rows, Trial
from bench.runtime.served import KEY

rows = Rows()
CONSTANT, LINEAR = Job

for path in "health", "metrics", "openapi.json", "agents", "tools", "skills", "assets/servers":
    rows.request(f"GET /{path}", CONSTANT)
rows.request("POST /admin/reload-catalog", CONSTANT)
rows.request("GET /admin/backup", LINEAR)
rows.request("GET /usage?limit=10000", LINEAR)
rows.request("GET /usage?task_id=task1", CONSTANT)
rows.request("POST /observability/query", CONSTANT, {"limit": 1000}, ", the newest")
rows.request("POST /observability/query", CONSTANT, {"where": {"task_id": "task1"}}, ", of one task")
rows.request(
    "POST /observability/query",
    LINEAR,
    {"group_by": ["task_id"], "measures": ["count", "p95(duration_ms)"], "limit": 1000},
    ", in groups",
)
rows.request("GET /files/list?path=documents&limit=10000", LINEAR)


@rows.add("PUT, GET and DELETE /files, 30 MB", CONSTANT)
def _(trial: Trial) -> None:
    with trial.measured():
        trial.engine.send("PUT /files?path=documents/large", bytes(30_000_000))
        trial.engine.send("GET /files?path=documents/large")
        trial.engine.send("DELETE /files?path=documents/large")


@rows.add("/permissions/rules: add, list and delete", CONSTANT)
def _(trial: Trial) -> None:
    with trial.measured():
        rule = trial.engine.call("POST /permissions/rules", {"effect": "deny", "rule": "Bash(git push *)"})
        trial.engine.send("GET /permissions/rules")
        trial.engine.send(f"DELETE /permissions/rules/{rule['id']}")


@rows.add("/secrets: add, list and delete", CONSTANT)
def _(trial: Trial) -> None:
    with trial.measured():
        trial.engine.send("PUT /secrets/TOKEN", {"value": "a-value-of-some-length", "hosts": ["example.com"]})
        trial.engine.send("GET /secrets")
        trial.engine.send("DELETE /secrets/TOKEN")


@rows.add("/tokens: add and delete", CONSTANT)
def _(trial: Trial) -> None:
    with trial.measured():
        trial.engine.send("POST /tokens", {"task_id": LONG_TASK, "scopes": ["read", "send"]})
        trial.engine.send(f"DELETE /tokens?task_id={LONG_TASK}")


@rows.add("/tools: add and delete", CONSTANT)
def _(trial: Trial) -> None:
    with trial.measured():
        trial.engine.send(
            "PUT /tools/refund", {"description": "Refunds.", "input_schema": {"type": "object"}}
        )
        trial.engine.send("DELETE /tools/refund")


@rows.add("/skills: add, change, read and delete", CONSTANT)
def _(trial: Trial) -> None:
    with trial.measured():
        trial.engine.send("POST /skills/create", {"name": "cut", "description": "Cuts.", "prompt": "Cut."})
        trial.engine.send("PUT /skills/cut", {"prompt": "Cut {{text}}."})
        trial.engine.send("GET /skills/cut")
        trial.engine.send("DELETE /skills/cut")


@rows.add("/webhooks: add, list and delete", CONSTANT)
def _(trial: Trial) -> None:
    with trial.measured():
        webhook = trial.engine.call("POST /webhooks", {"url": f"{trial.engine.outside.url}/receiver"})
        trial.engine.send("GET /webhooks")
        trial.engine.send(f"GET /webhooks/{webhook['id']}/deliveries")
        trial.engine.send(f"DELETE /webhooks/{webhook['id']}")


def begin_sign_in(trial: Trial) -> tuple[str, str]:
    """Returns the connection's id, and the state of its sign-in."""
    entry = {
        "url": f"{trial.engine.outside.url}/private-mcp",
        "protocol": "legacy",
        "oauth": {"client_id": "c"},
    }
    begun = trial.engine.call(
        "POST /assets/connect", {"server_name": trial.content.name(), "server_config": entry}
    )
    return begun["ref_id"], parse_qs(urlsplit(begun["auth_url"]).query)["state"][0]


@rows.add("/assets: connect, sign in both ways, list and delete", CONSTANT)
def _(trial: Trial) -> None:
    with trial.measured():
        first, state = begin_sign_in(trial)
        trial.engine.send(f"GET /assets/oauth/callback?state={state}&code=code")
        second, state = begin_sign_in(trial)
        trial.engine.send("POST /assets/callback", {"state": state, "code": "code"})
        trial.engine.send("GET /assets/connections")
        for ref_id in first, second:
            trial.engine.send(f"DELETE /assets/connections/{ref_id}")


@rows.add("A start", CONSTANT)
def _(trial: Trial) -> None:
    with trial.measured():
        trial.restart()


@rows.add("A start that resumes a turn of the long task", LINEAR)
def _(trial: Trial) -> None:
    trial.engine.turn_until("hitl_request", LONG_TASK, calls("ask_user", {"question": "Which one?"}))
    with trial.measured():
        trial.restart()
    trial.engine.send("POST /execute/cancel", {"task_id": LONG_TASK})


@rows.add("A start at which all events have expired", LINEAR, spoils=True)
def _(trial: Trial) -> None:
    with trial.measured():
        trial.restart(CHANNEL_STATE_TTL_ACTIVE="1", ENGINE_EVENT_RETENTION_DAYS="0")


@rows.add("POST /admin/rotate-key", CONSTANT, spoils=True)
def _(trial: Trial) -> None:
    trial.measure("POST /admin/rotate-key", {"key_hash": hashlib.sha256(f"next-{KEY}".encode()).hexdigest()})
