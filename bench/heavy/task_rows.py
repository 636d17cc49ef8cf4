"""The routes of turns and tasks, on the heavy user's brain."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bench.heavy.brain import LONG_TASK, PHOTO_TASK
from bench.heavy.engine import Engine
from bench.heavy.outside import calls, says
from bench.heavy.rows import Job, Rows, Trial

rows = Rows()
CONSTANT, LINEAR = Job
NO_RECALL = {"recall": False}


def last_question(engine: Engine, task_id: str) -> str:
    messages = engine.call(f"GET /tasks/{task_id}?limit=10")["messages"]
    return str([message["id"] for message in messages if message["role"] == "user"][-1])


def waiting_task(trial: Trial) -> str:
    task_id = trial.content.name()
    trial.engine.turn_until("hitl_request", task_id, calls("ask_user", {"question": "Which one?"}))
    return task_id


def task_with_job(trial: Trial) -> str:
    task_id = trial.content.name()
    trial.engine.turn(task_id, "Serve it.", calls("bash", {"command": "sleep 600", "background": True}))
    return task_id


def task_with_change(trial: Trial) -> str:
    task_id = trial.content.name()
    trial.engine.turn(task_id, "Write it.", calls("write_file", {"path": task_id, "content": "A line.\n"}))
    return task_id


def ag_ui_run(task_id: str, texts: list[str]) -> dict[str, Any]:
    """The texts are the user's and the assistant's by turns, and so are those of `ai_sdk_chat`."""
    messages = [
        {"id": f"m{number}-{text[:20]}", "role": "assistant" if number % 2 else "user", "content": text}
        for number, text in enumerate(texts)
    ]
    return {"threadId": task_id, "runId": "run", "messages": messages}


def ai_sdk_chat(task_id: str, texts: list[str]) -> dict[str, Any]:
    messages = [
        {
            "id": message["id"],
            "role": message["role"],
            "parts": [{"type": "text", "text": message["content"]}],
        }
        for message in ag_ui_run(task_id, texts)["messages"]
    ]
    return {"id": task_id, "messages": messages}


rows.request("GET /tasks", CONSTANT)
rows.request("GET /tasks?limit=1000", LINEAR)
rows.request("GET /tasks?q=absent", LINEAR)
rows.request("GET /tasks?status=waiting", LINEAR)
rows.request("GET /tasks?metadata%5Bproject%5D=project1", CONSTANT)
rows.request("GET /tasks/task1", CONSTANT)
rows.request("PATCH /tasks/task1", CONSTANT, {"title": "A title"})
rows.request(f"GET /tasks/{LONG_TASK}?limit=50", CONSTANT)
rows.request(f"GET /execute/replay?task_id={LONG_TASK}", LINEAR)
rows.request(f"GET /ai-sdk/chat/{LONG_TASK}/stream", CONSTANT)
rows.request(f"GET /tasks/{LONG_TASK}/diff", LINEAR)
rows.request("POST /feedback", CONSTANT, {"task_id": LONG_TASK, "signal": "reinforcement"})
for task in LONG_TASK, PHOTO_TASK:
    rows.request(f"GET /tasks/{task}", LINEAR)
    rows.request(f"GET /tasks/{task}/context", LINEAR)
    rows.request(f"GET /ai-sdk/chat/{task}/messages", LINEAR)
    rows.request("POST /ag-ui", LINEAR, ag_ui_run(task, []), f", the history of {task}")


@rows.add("POST /execute, a new task without recall", CONSTANT)
def _(trial: Trial) -> None:
    with trial.measured():
        trial.engine.turn(trial.content.name(), trial.content.sentence(), memory=NO_RECALL)


# Recall ranks the items that share a word with the message, and there are ten times as many.
@rows.add("POST /execute, a new task", LINEAR)
def _(trial: Trial) -> None:
    with trial.measured():
        trial.engine.turn(trial.content.name(), trial.content.sentence())


def add_rows_that_change(task_id: str) -> None:
    @rows.add(f"POST /execute, a turn in {task_id}", LINEAR)
    def _(trial: Trial) -> None:
        with trial.measured():
            trial.engine.turn(task_id, trial.content.sentence())

    @rows.add(f"POST /execute, an edit in {task_id}", LINEAR)
    def _(trial: Trial) -> None:
        edited = last_question(trial.engine, task_id)
        with trial.measured():
            trial.engine.turn(task_id, trial.content.sentence(), edit_message_id=edited)

    @rows.add(f"POST /ag-ui, a turn in {task_id}", LINEAR)
    def _(trial: Trial) -> None:
        trial.measure("POST /ag-ui", ag_ui_run(task_id, [trial.content.sentence()]))

    @rows.add(f"POST /ai-sdk/chat, a turn in {task_id}", LINEAR)
    def _(trial: Trial) -> None:
        trial.measure("POST /ai-sdk/chat", ai_sdk_chat(task_id, [trial.content.sentence()]))

    @rows.add(f"POST /tasks/{task_id}/rewind, by one turn and back", LINEAR)
    def _(trial: Trial) -> None:
        route = f"POST /tasks/{task_id}/rewind"
        message_id = last_question(trial.engine, task_id)
        with trial.measured():
            rewind = trial.engine.call(route, {"message_id": message_id})
            trial.engine.send(route, {"undo": rewind["rewind_id"]})

    @rows.add(f"POST /tasks/{task_id}/rewind, to the start and back", LINEAR, spoils=True)
    def _(trial: Trial) -> None:
        route = f"POST /tasks/{task_id}/rewind"
        first = trial.engine.call(f"GET /tasks/{task_id}")["messages"][0]["id"]
        with trial.measured("rewind"):
            rewind = trial.engine.call(route, {"message_id": first})
        with trial.measured("undo"):
            trial.engine.send(route, {"undo": rewind["rewind_id"]})

    @rows.add(f"POST /tasks/{task_id}/fork, and DELETE of both", LINEAR, spoils=True)
    def _(trial: Trial) -> None:
        with trial.measured("fork"):
            trial.engine.send(f"POST /tasks/{task_id}/fork", {"new_task_id": "fork"})
        with trial.measured("deleting the source"):
            trial.engine.send(f"DELETE /tasks/{task_id}")
        with trial.measured("deleting the fork"):
            trial.engine.send("DELETE /tasks/fork")


@rows.add("GET /hitl/pending, POST /execute/steer and POST /hitl/respond", CONSTANT)
def _(trial: Trial) -> None:
    task_id = waiting_task(trial)
    with trial.measured():
        trial.engine.send("GET /hitl/pending")
        trial.engine.send("POST /execute/steer", {"task_id": task_id, "message": "Thanks"})
        trial.engine.send("POST /hitl/respond", {"task_id": task_id, "answer": "That one."})
        trial.engine.send(f"GET /execute/replay?task_id={task_id}")


@rows.add("POST /execute/cancel", CONSTANT)
def _(trial: Trial) -> None:
    trial.measure("POST /execute/cancel", {"task_id": waiting_task(trial)})


@rows.add("GET /tasks/{id}/jobs and DELETE of one", CONSTANT)
def _(trial: Trial) -> None:
    task_id = task_with_job(trial)
    with trial.measured():
        [job] = trial.engine.call(f"GET /tasks/{task_id}/jobs")
        trial.engine.send(f"DELETE /tasks/{task_id}/jobs/{job['id']}")


@rows.add("GET /tasks/{id}/diff, of one file", CONSTANT)
def _(trial: Trial) -> None:
    trial.measure(f"GET /tasks/{task_with_change(trial)}/diff")


# An erasure reads the whole file for stray copies of the text.
@rows.add("DELETE /tasks/{id}, a short task", LINEAR)
def _(trial: Trial) -> None:
    task_id = trial.content.name()
    trial.engine.turn(task_id, trial.content.sentence())
    trial.measure(f"DELETE /tasks/{task_id}")


@rows.add("A turn beside two exports", LINEAR)
def _(trial: Trial) -> None:
    with trial.measured(), ThreadPoolExecutor() as threads:
        # An export's response begins once the whole bundle has been written.
        exports = [threads.submit(trial.engine.open, "GET /memory/export") for _ in range(2)]
        trial.engine.send("GET /health")
        trial.engine.turn(trial.content.name(), trial.content.sentence(), says("Done."))
        has_waited = any(export.done() for export in exports)
        for export in exports:
            export.result().close()
    # At a tenth of the size, an export is not much longer than a turn.
    if has_waited and trial.size > 1:
        raise RuntimeError("the turn ended after an export did")


add_rows_that_change(LONG_TASK)
add_rows_that_change(PHOTO_TASK)
