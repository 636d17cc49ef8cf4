"""support_chat.py TASK [MESSAGE]: sends a message to the support agent or, without one, takes up the task."""

import sys
from typing import Any

from engine_agent_sdk import Engine, FollowOptions
from engine_agent_sdk.types import PendingRequest

ORDERS = {"1042": {"item": "teapot", "paid_cents": 2400, "status": "delivered"}}


def find_order(arguments: dict[str, Any]) -> object:
    return ORDERS[arguments["order"]]


def ask(request: PendingRequest, choices: str = "") -> str:
    print(f"\n{request['question']}", choices, file=sys.stderr)
    return input().strip()


options: FollowOptions = {
    "handlers": {"find_order": find_order},
    "on_approval": lambda request: ask(request, "[yes/no]").lower() == "yes",
    "on_question": ask,
    "live": True,
}
engine = Engine()
task_id = sys.argv[1]
if len(sys.argv) > 2:
    turn = engine.stream(task_id=task_id, message=sys.argv[2], agent="support", **options)
else:
    turn = engine.follow(task_id, **options)
for text in turn.text_stream():
    print(text, end="", file=sys.stderr, flush=True)
print(file=sys.stderr)

for message in engine.get_task(task_id)["messages"]:
    for block in message["content"]:
        if block["type"] == "text":
            print(f"{message['role']}: {block['text']}")
