"""Erasing through the API, and all that a client can see before and after."""

from blackbox.support import memory
from blackbox.support.rewind import tree

MARK = "[forgotten]"


def snapshot(engine):
    tasks = engine.http.get("/tasks", params={"limit": 1000}).raise_for_status().json()["tasks"]
    ids = [task["task_id"] for task in tasks]
    return {
        "tasks": {task_id: engine.task(task_id) for task_id in ids},
        "events": {
            task_id: {event.id: event for event in engine.replay(task_id).finish()} for task_id in ids
        },
        "export": memory.export(engine),
        "workspace": tree(engine.workspace),
    }


def without_status(answer):
    return {name: value for name, value in answer.items() if name not in ("status", "dry_run")}


def erase(engine, path):
    """Deletes after a dry run, which must change nothing and give the same answer."""
    before = snapshot(engine)
    planned = engine.http.delete(path, params={"dry_run": "true"}).raise_for_status().json()
    assert (planned["status"], planned["dry_run"]) == ("would_delete", True)
    assert snapshot(engine) == before
    done = engine.http.delete(path).raise_for_status().json()
    assert (done["status"], done["dry_run"]) == ("deleted", False)
    assert without_status(done) == without_status(planned)
    return done


def item_with(engine, store, text):
    return next(item for item in memory.export(engine)[store] if text in item["content"])


def forget_message(engine, text):
    return erase(engine, f"/memory/episodes/{item_with(engine, 'episodes', text)['id']}")


def forget_fact(engine, text):
    return erase(engine, f"/memory/knowledge/{item_with(engine, 'knowledge', text)['id']}")


def texts(engine, task_id):
    """What was said in a task, and what its tools gave."""
    blocks = [block for message in engine.task(task_id)["messages"] for block in message["content"]]
    return [block.get("text", block.get("output")) for block in blocks if block["type"] != "tool_use"]


def files_with(engine, word):
    """The names of the files in the data folder that hold a word."""
    found = []
    for path in engine.data.rglob("*"):
        try:
            if path.is_file() and word.lower().encode() in path.read_bytes().lower():
                found.append(path.name)
        except FileNotFoundError:
            continue
    return sorted(found)
