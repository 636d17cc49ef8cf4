"""The routes of memory, on the heavy user's brain."""

from collections.abc import Callable

from bench.heavy.brain import LONG_TASK
from bench.heavy.content import Content
from bench.heavy.rows import Job, Rows, Trial

rows = Rows()
CONSTANT, LINEAR = Job

NEW_ITEMS: dict[str, Callable[[Content], dict[str, str]]] = {
    "episodes": lambda content: {"content": content.sentence()},
    "knowledge": lambda content: content.fact("user", content.randrange(50)),
    "social": lambda content: {"name": content.name()},
}


def stored_item(trial: Trial, store: str) -> str:
    """Stores an item, and returns its path."""
    item = trial.engine.call(f"POST /memory/{store}", NEW_ITEMS[store](trial.content))
    return f"/memory/{store}/{item.get('id') or item['ids'][0]}"


def add_rows_of(store: str) -> None:
    # The first page of people has the user, who is related to all the others.
    rows.request(f"GET /memory/{store}", LINEAR if store == "social" else CONSTANT)
    rows.request(f"GET /memory/{store}?limit=1000", LINEAR)
    rows.request(f"GET /memory/{store}?scope=absent", LINEAR)
    # A search ranks the items that share a word with the query, and there are ten times as many.
    rows.request(f"POST /memory/{store}/search", LINEAR, {"query": "friend w1x w20x w300x w4000x"})

    @rows.add(f"POST /memory/{store}", CONSTANT)
    def _(trial: Trial) -> None:
        with trial.measured():
            stored_item(trial, store)

    @rows.add(f"GET /memory/{store}/{{id}}", CONSTANT)
    def _(trial: Trial) -> None:
        trial.measure(f"GET {stored_item(trial, store)}")

    # A correction and an erasure read the whole file for stray copies of the old text.
    @rows.add(f"PATCH /memory/{store}/{{id}}", LINEAR)
    def _(trial: Trial) -> None:
        member = "name" if store == "social" else "content"
        trial.measure(f"PATCH {stored_item(trial, store)}", {member: trial.content.name()})

    @rows.add(f"DELETE /memory/{store}/{{id}}", LINEAR)
    def _(trial: Trial) -> None:
        trial.measure(f"DELETE {stored_item(trial, store)}")


for name in NEW_ITEMS:
    add_rows_of(name)
rows.request("GET /memory/scopes", LINEAR)
rows.request("GET /memory/status", CONSTANT)
rows.request("GET /memory/soul", CONSTANT)
rows.request("GET /memory/soul/full", CONSTANT)
rows.request("GET /memory/export", LINEAR)
rows.request("POST /rpc", LINEAR, {"method": "memory.search", "params": {"query": "w1x w20x"}}, ", a search")


@rows.add("POST /memory/knowledge/{id}/reopen", CONSTANT)
def _(trial: Trial) -> None:
    [ended] = trial.engine.call("GET /memory/knowledge?status=ended&limit=1")["items"]
    trial.measure(f"POST /memory/knowledge/{ended['id']}/reopen")


@rows.add("PUT /memory/soul", CONSTANT)
def _(trial: Trial) -> None:
    trial.measure("PUT /memory/soul", {"patterns": [trial.content.sentence(8)]})


@rows.add("DELETE /memory/soul/{id}", LINEAR)
def _(trial: Trial) -> None:
    [entry] = trial.engine.call("PUT /memory/soul", {"profile": [trial.content.sentence(8)]})["profile"]
    trial.measure(f"DELETE /memory/soul/{entry['id']}")


@rows.add("DELETE /memory/episodes/{id}, a message of the long task", LINEAR)
def _(trial: Trial) -> None:
    listed = trial.engine.call(f"GET /memory/episodes?task_id={LONG_TASK}&speaker=user&limit=1000")
    trial.measure(f"DELETE /memory/episodes/{listed['items'][-1]['id']}")


@rows.add("POST /memory/import, 100 episodes and facts", CONSTANT)
def _(trial: Trial) -> None:
    subject = trial.content.name()
    facts = [trial.content.fact(subject, number) for number in range(100)]
    with trial.measured():
        trial.engine.import_bundle(episodes=trial.content.episodes(100), knowledge=facts)


@rows.add("POST /memory/import, the brain's own export", LINEAR, spoils=True)
def _(trial: Trial) -> None:
    trial.measure("POST /memory/import", trial.engine.open("GET /memory/export").read())


@rows.add("POST /admin/learning/run, for each waiting task", LINEAR, spoils=True)
def _(trial: Trial) -> None:
    with trial.measured():
        report = trial.engine.call("POST /admin/learning/run")
    if report["failed"] or not report["tasks"]:
        raise RuntimeError(f"the batch failed: {report}")
    # The large brain has more tasks too, and each takes one search for the facts that it may correct.
    trial.samples[-1].cpu_ms /= report["tasks"]
