"""Work that has a size of its own. Each row starts from an empty brain."""

from bench.heavy.brain import LONG_TASK, PHOTO_TASK, add_long_task, add_photos
from bench.heavy.content import day
from bench.heavy.outside import calls, says
from bench.heavy.rows import Job, Rows, Trial
from bench.heavy.task_rows import ag_ui_run, ai_sdk_chat, last_question, waiting_task
from bench.runtime.wires import Frames

rows = Rows()
CONSTANT, LINEAR = Job
MB = 1_000_000


@rows.add("Ending a turn of N steps, after 30 turns of recall", LINEAR, (19, 190))
def _(trial: Trial) -> None:
    engine, content = trial.engine, trial.content
    episodes = content.episodes(300)
    engine.send("POST /memory/episodes", episodes)
    for number in range(30):
        engine.turn("task", " ".join(episode["content"] for episode in episodes[number::30]))

    def last_reply() -> Frames:
        trial.begin()
        return says(content.sentence())

    notes = ({"key": "note", "value": content.sentence(8)} for _ in range(trial.size))
    steps = [calls("working_memory_write", note, content.sentence() + content.sentence(60)) for note in notes]
    with trial.measured():
        engine.turn("task", content.sentence(), *steps, last_reply)


@rows.add("Forgetting a person with N facts", LINEAR, (500, 5000))
def _(trial: Trial) -> None:
    trial.engine.import_bundle(knowledge=[trial.content.fact("Ana", number) for number in range(trial.size)])
    person = trial.engine.call("POST /memory/social", {"name": "Ana"})
    trial.measure(f"DELETE /memory/social/{person['id']}")


@rows.add("Importing N values of one attribute, three in rotation", LINEAR, (100, 1000))
def _(trial: Trial) -> None:
    cities = ["Oslo", "Lima", "Pune"] * trial.size
    shared = {"subject": "user", "attribute": "city"}
    facts = [
        {**shared, "value": city, "content": f"Lives in {city}", "valid_from": day(number)}
        for number, city in enumerate(cities[: trial.size])
    ]
    with trial.measured():
        trial.engine.import_bundle(knowledge=facts)


@rows.add("500 deletes among N episodes", LINEAR, (2000, 20_000))
def _(trial: Trial) -> None:
    ids = trial.engine.call("POST /memory/episodes", trial.content.episodes(trial.size))["ids"]
    with trial.measured():
        for episode_id in trial.content.sample(ids, 501):
            trial.engine.send(f"DELETE /memory/episodes/{episode_id}")


@rows.add("Forgetting a rule that N tasks recalled", LINEAR, (15, 150))
def _(trial: Trial) -> None:
    rule = {"subject": "user", "type": "rule", "content": "Always give distances in furlongs."}
    rule_id = trial.engine.call("POST /memory/knowledge", rule)["id"]
    for number in range(trial.size):
        for _ in range(3):
            trial.engine.turn(f"task{number}", trial.content.sentence(), says(trial.content.text(1000)))
    with trial.measured():
        erasure = trial.engine.call(f"DELETE /memory/knowledge/{rule_id}")
    if len(erasure["tasks"]) < trial.size:
        raise RuntimeError("not every task had recalled the rule")


@rows.add("A turn, GET and DELETE with N photos", LINEAR, (4, 40))
def _(trial: Trial) -> None:
    add_photos(trial.engine, trial.content, trial.size)
    with trial.measured("a turn"):
        trial.engine.turn(PHOTO_TASK, "Which is best?")
    for method in "GET", "DELETE":
        with trial.measured(method):
            trial.engine.send(f"{method} /tasks/{PHOTO_TASK}")


@rows.add("A message with N photos", LINEAR, (1, 11))
def _(trial: Trial) -> None:
    photos = [trial.content.photo() for _ in range(trial.size)]
    with trial.measured():
        trial.engine.turn("task", "Which is best?", media=photos)


@rows.add("write_file of N bytes in deltas of 16", LINEAR, (MB // 2, 5 * MB))
def _(trial: Trial) -> None:
    trial.restart(LLM_CONTEXT_WINDOW="4000000")
    reply = calls("write_file", {"path": "file", "content": trial.content.text(trial.size)}, delta_bytes=16)
    with trial.measured():
        trial.engine.turn("task", "Write it.", reply)


@rows.add("A reply of N bytes, up to its limit", LINEAR, (820_000, 8_200_000))
def _(trial: Trial) -> None:
    trial.restart(LLM_CONTEXT_WINDOW="8000000")
    text, name = trial.content.text(trial.size), trial.content.name()
    for label, reply in (
        ("text", says(text)),
        ("a call", calls("write_file", {"path": name, "content": text})),
    ):
        with trial.measured(label):
            trial.engine.turn(trial.content.name(), "Write it.", reply)


@rows.add("Approving a write_file of N bytes, as it is and cut to a fifth", LINEAR, (MB // 2, 5 * MB))
def _(trial: Trial) -> None:
    trial.restart(LLM_CONTEXT_WINDOW="4000000")
    engine = trial.engine
    given = {"path": "file", "content": trial.content.text(trial.size)}
    shorter = {"path": "other", "content": trial.content.text(trial.size // 5)}
    for label, edit in ("as it is", {}), ("edited", {"input": shorter}):
        task_id = trial.content.name()
        with trial.measured("asking"):
            engine.turn_until(
                "hitl_request", task_id, calls("write_file", given), permissions={"ask": ["write_file"]}
            )
        with trial.measured(label):
            engine.send("POST /hitl/respond", {"task_id": task_id, "answer": "yes", **edit})
        (engine.workspace / "file").unlink(missing_ok=True)


def measure_client_result(trial: Trial, **result: object) -> None:
    tools = [{"name": "look", "input_schema": {"type": "object"}}]
    trial.engine.turn_until("hitl_request", "task", calls("look", {}), client_tools=tools)
    trial.measure("POST /hitl/respond", {"task_id": "task", **result})


@rows.add("A client tool's result of N bytes", LINEAR, (4 * MB // 10, 4 * MB))
def _(trial: Trial) -> None:
    measure_client_result(trial, answer=trial.content.text(trial.size))


@rows.add("A client tool's result with N photos", LINEAR, (1, 11))
def _(trial: Trial) -> None:
    photos = [trial.content.photo() for _ in range(trial.size)]
    measure_client_result(trial, answer="Here.", content_blocks=photos)


@rows.add("A structured output of N bytes", LINEAR, (MB // 2, 5 * MB))
def _(trial: Trial) -> None:
    trial.restart(LLM_CONTEXT_WINDOW="4000000")
    reply = calls("submit_output", {"text": trial.content.text(trial.size)})
    with trial.measured():
        trial.engine.turn("task", "Write it.", reply, output_schema={"type": "object"})


@rows.add("A script of N bytes", LINEAR, (8800, 88_000))
def _(trial: Trial) -> None:
    line = 'if [ -n "$HOME" ]; then echo "line {:05}" > /dev/null; fi\n'
    script = "".join(line.format(number) for number in range(trial.size // len(line.format(0))))
    with trial.measured():
        trial.engine.turn("task", "Run it.", calls("bash", {"command": script}), preapproved=["bash"])


def connect(trial: Trial, tool_count: int, tool_result: str) -> None:
    outside = trial.engine.outside
    outside.tool_count, outside.tool_result = tool_count, tool_result
    entry = {"url": f"{outside.url}/mcp", "protocol": "legacy"}
    trial.engine.send("POST /assets/connect", {"server_name": "crm", "server_config": entry})


@rows.add("An MCP result of N bytes", LINEAR, (2 * MB, 20 * MB))
def _(trial: Trial) -> None:
    connect(trial, 1, trial.content.text(trial.size))
    with trial.measured():
        trial.engine.turn("task", "Find it.", calls("crm__find0", {}), preapproved=["*"])


@rows.add("N MCP tools", LINEAR, (300, 3000))
def _(trial: Trial) -> None:
    with trial.measured("connecting"):
        connect(trial, trial.size, "Found.")
    with trial.measured("a turn"):
        trial.engine.turn("task", "Find it.", calls("crm__find0", {}), preapproved=["*"])
    with trial.measured("GET /tools"):
        trial.engine.send("GET /tools")


@rows.add("An edit, a fork and a rewind at N messages", LINEAR, (500, 3000))
def _(trial: Trial) -> None:
    engine = trial.engine
    add_long_task(engine, trial.content, trial.size)
    edited = last_question(engine, LONG_TASK)
    with trial.measured("an edit"):
        engine.turn(LONG_TASK, "Not that.", edit_message_id=edited)
    with trial.measured("a fork"):
        engine.send(f"POST /tasks/{LONG_TASK}/fork", {"new_task_id": "fork"})
    rewound = last_question(engine, LONG_TASK)
    with trial.measured("a rewind"):
        engine.send(f"POST /tasks/{LONG_TASK}/rewind", {"message_id": rewound})


@rows.add("A chat that brings N earlier messages", LINEAR, (2000, 19_998))
def _(trial: Trial) -> None:
    texts = [trial.content.sentence() for _ in range(trial.size + 1)]
    with trial.measured("AG-UI"):
        trial.engine.send("POST /ag-ui", ag_ui_run("first", texts))
    with trial.measured("AI SDK"):
        trial.engine.send("POST /ai-sdk/chat", ai_sdk_chat("second", texts))


@rows.add("A turn with one setting of N bytes", LINEAR, (MB // 10, MB))
def _(trial: Trial) -> None:
    trial.restart(LLM_CONTEXT_WINDOW="1000000")

    def schema(size: int) -> dict[str, object]:
        texts = trial.content.text(size // 2).splitlines()
        fields = {
            f"field{number}": {"type": "string", "description": text} for number, text in enumerate(texts)
        }
        return {"type": "object", "properties": fields}

    tools = [{"name": f"tool{number}", "input_schema": schema(trial.size // 85)} for number in range(100)]
    settings = {
        "agent": {"system_prompt": trial.content.text(trial.size), "tools": ["*"]},
        "client_tools": tools,
        "output_schema": schema(trial.size * 4 // 3),
        "preapproved": [f"crm.tool{number:07}" for number in range(trial.size // 18)],
        "permissions": {"deny": [f"Bash(program{number} *)" for number in range(trial.size // 500)]},
    }
    for name, value in settings.items():
        replies = [calls("submit_output", {})] if name == "output_schema" else []
        with trial.measured(f"`{name}`"):
            trial.engine.turn(name, "Go on.", *replies, **{name: value})


@rows.add("Correcting a message of N bytes that gave ten facts", LINEAR, (6_000, 60_000))
def _(trial: Trial) -> None:
    engine, content = trial.engine, trial.content
    task_id, said = content.name(), [content.sentence(8) for _ in range(10)]
    writes = (calls("knowledge_write", {"content": words, "quotation": words}) for words in said)
    engine.turn(task_id, "\n".join([*said, content.text(trial.size)]), *writes)
    [episode] = engine.call(f"GET /memory/episodes?task_id={task_id}&speaker=user")["items"]
    with trial.measured():
        corrected = engine.call(f"PATCH /memory/episodes/{episode['id']}", {"content": "Never mind."})
    if len(corrected["changed"]) < len(said):
        raise RuntimeError("the correction did not end the facts")


@rows.add("POST /memory/episodes, a list of N", LINEAR, (10_000, 100_000))
def _(trial: Trial) -> None:
    trial.measure("POST /memory/episodes", trial.content.episodes(trial.size))


@rows.add("N tasks that wait for an answer", LINEAR, (100, 1000))
def _(trial: Trial) -> None:
    for _ in range(trial.size):
        waiting_task(trial)
    with trial.measured():
        trial.engine.send("GET /hitl/pending")
        trial.engine.send("GET /tasks?status=waiting&limit=1000")


@rows.add("A start that resumes N turns", LINEAR, (100, 1000))
def _(trial: Trial) -> None:
    for _ in range(trial.size):
        waiting_task(trial)
    with trial.measured():
        trial.restart()


@rows.add("N custom tools and N skills", LINEAR, (50, 499))
def _(trial: Trial) -> None:
    def add(number: int) -> None:
        text = trial.content.sentence()
        fields = {f"field{field}": {"type": "string", "description": text} for field in range(10)}
        schema = {"type": "object", "properties": fields}
        trial.engine.send(f"PUT /tools/tool{number}", {"description": text, "input_schema": schema})
        trial.engine.send(
            "POST /skills/create", {"name": f"skill{number}", "description": text, "prompt": text * 40}
        )

    for number in range(trial.size):
        add(number)
    with trial.measured("the first turn"):
        trial.restart()
        trial.engine.turn("task", "Go on.")
    with trial.measured("a change and the lists"):
        add(trial.size)
        trial.engine.send("GET /tools")
        trial.engine.send("GET /skills")


@rows.add("20 webhooks whose receivers are down, with N events each", LINEAR, (1000, 10_000))
def _(trial: Trial) -> None:
    engine = trial.engine
    hooks = [engine.call("POST /webhooks", {"url": f"{engine.outside.url}/receiver"}) for _ in range(20)]
    # With another key the webhooks are locked, so their outboxes fill without any attempt.
    locked = {"AD_ENCRYPTION_KEY": "A" * 43 + "="}
    trial.restart(**locked)
    for number in range(trial.size):
        engine.turn(f"task{number}", "Hello", memory={"recall": False, "store": False})
    with trial.measured("a start"):
        trial.restart(**locked)
    with trial.measured("a turn"):
        engine.turn("task", "Hello")
    with trial.measured("listing"):
        engine.send("GET /webhooks")
        engine.send(f"GET /webhooks/{hooks[0]['id']}/deliveries?limit=1000")
    with trial.measured("deleting"):
        engine.send(f"DELETE /webhooks/{hooks[0]['id']}")
