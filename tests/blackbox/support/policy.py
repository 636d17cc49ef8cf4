"""Catalogs with rules and hooks, and turns that use them."""

import json
import textwrap

from blackbox.support.catalog import write_files
from blackbox.support.replies import call


def command(text, **fields):
    return {"type": "command", "command": text, **fields}


def printing(answer, **fields):
    """A handler that prints this JSON."""
    return command(f"cat <<'END'\n{json.dumps(answer)}\nEND", **fields)


def specific(event, **members):
    return {"hookSpecificOutput": {"hookEventName": event, **members}}


def on(*handlers, matcher=""):
    return [{"matcher": matcher, "hooks": list(handlers)}]


def write_hooks(catalog, scripts=None, **events):
    write_files(catalog, {"hooks.json": {"hooks": events}})
    for name, text in (scripts or {}).items():
        (catalog / name).write_text(textwrap.dedent(text).lstrip())
        (catalog / name).chmod(0o755)


def store_rule(engine, effect, rule, **fields):
    return engine.http.post("/permissions/rules", json={"effect": effect, "rule": rule, **fields})


def stored_rules(engine):
    rules = engine.http.get("/permissions/rules").raise_for_status().json()
    return [(rule["effect"], rule["rule"], rule["task_id"]) for rule in rules]


def outcome_of(engine, fake, reply, task_id="task", **fields):
    """Runs a turn with one call, and says no if it asks. Returns "ran", "asked" or "denied"."""
    fake.queue(reply, "Done.")
    stream = engine.send("go", task_id, **fields)
    for event in stream.take(None):
        if event["type"] == "hitl_request":
            engine.respond("no", task_id, remember="once").raise_for_status()
    events = stream.finish().completed()
    if events.of("hitl_request"):
        return "asked"
    return "denied" if events.results[-1].get("error", "").startswith("permission_denied") else "ran"


def verdicts(events):
    return [(event["hook_event"], event["decision"]) for event in events.of("hook_result")]


def sent_to_model(fake):
    """All the text of the latest request's messages."""
    return json.dumps(fake.requests[-1].body)


def grading(result, explanation="It is so."):
    """A grader's reply, in whichever form the request asks for."""

    def answer(request):
        verdict = {"explanation": explanation, "result": result}
        is_tool = "submit_output" in request.tool_names
        return call("submit_output", **verdict) if is_tool else json.dumps(verdict)

    return answer
