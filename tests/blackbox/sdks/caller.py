"""A program on the Python SDK that does what its argument says, and prints all that it sees as JSON lines.

Each callback and tool prints its call, and takes what to return from standard input. caller.mjs is its twin.
"""

import asyncio
import json
import sys

from engine_agent_sdk import AsyncEngine, Engine, EngineError, tool

plan = json.loads(sys.argv[1])


def show(**members):
    print(json.dumps(members), flush=True)


def puppet(name):
    def callback(argument):
        show(called=name, argument=argument)
        reply = json.loads(input())
        if "raises" in reply:
            raise LookupError(reply["raises"])
        return reply["returns"]

    return callback


def find_order(order: str):
    """Look up an order."""
    return puppet("find_order")({"order": order})


options = {f"on_{kind}": puppet(kind) for kind in plan["callbacks"]}
options["handlers"] = {name: puppet(name) for name in plan["handlers"]}
options["tools"] = [tool(find_order, **settings) for settings in plan["tools"]]
options |= plan["options"]
if plan["idempotency_key"]:
    options["idempotency_key"] = plan["idempotency_key"]


def show_end(turn):
    show(end={name: getattr(turn, name) for name in ["status", "text", "final_text", "output", "history"]})


def run():
    engine = Engine(**plan["client"])
    turn = engine.stream(**plan["send"], **options) if plan["send"] else engine.follow("task", **options)
    # The loop is left after each piece.
    while plan["reads"] == "text" and (text := next(turn.text_stream(), None)):
        show(text=text)
    while plan["reads"] == "events" and turn.status == "running":
        for event in turn:
            show(event=event)
            if event["type"] == plan["cancels_at"]:
                turn.cancel()
            if event["type"] == "hitl_request" and plan["answers"]:
                turn.answer(event, plan["answers"])
            if event["type"] == plan["leaves_at"]:
                break
    show_end(turn.wait())


async def run_async():
    engine = AsyncEngine(**plan["client"])
    turn = (
        engine.stream(**plan["send"], **options) if plan["send"] else await engine.follow("task", **options)
    )
    if plan["reads"] == "text":
        async for text in turn.text_stream():
            show(text=text)
    while plan["reads"] == "events" and turn.status == "running":
        async for event in turn:
            show(event=event)
            if event["type"] == plan["cancels_at"]:
                await turn.cancel()
            if event["type"] == "hitl_request" and plan["answers"]:
                await turn.answer(event, plan["answers"])
            if event["type"] == plan["leaves_at"]:
                break
    show_end(await turn.wait())


try:
    asyncio.run(run_async()) if plan["is_async"] else run()
except (EngineError, TypeError) as error:
    known = {name: getattr(error, name, None) for name in ["code", "details", "status", "request"]}
    show(error={"name": type(error).__name__, "message": str(error), **known})
