"""The SDKs beyond a turn, and what only one of them has."""

import asyncio
import datetime
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from pydantic import BaseModel

from blackbox.support.engine import KEY, PATIENCE, wait_for
from blackbox.support.examples import client_environment
from blackbox.support.replies import RISKY, bash, call
from engine_agent_sdk import ApiError, AsyncEngine, Engine, UnreachableError, WebhookError, verify_webhook
from fakes.provider import Reply, Stall
from fakes.web import Page


@pytest.fixture
def client(engine):
    return Engine(engine.url + "/", KEY + "\r\n")


def test_typescript(engine, fake, node_project):
    fake.queue("Done.", Reply(["So far ", "x"], fault=Stall(after=1)))
    program = shutil.copy(Path(__file__).with_name("routes.mjs"), node_project)
    command = ["node", "--expose-gc", program]
    subprocess.run(command, env=client_environment(engine), check=True, timeout=PATIENCE)


def test_python(client, fake, site):
    site.pages["/hook"] = Page()
    secret = client.create_webhook(url=site.url("/hook", "127.0.0.1"))["secret"]
    fake.queue("Done.")
    task_id = "a/b c+é"
    client.run(task_id=task_id, message="Hello", metadata={"user id": "1&2+3"})

    [(headers, body)] = wait_for(lambda: site.received)
    assert verify_webhook(secret, body, headers)["data"]["task_id"] == task_id
    with pytest.raises(WebhookError):
        verify_webhook(secret, body + b" ", headers)

    assert len(client.list_tasks(metadata={"user id": "1&2+3"}, cursor=None)["tasks"]) == 1
    assert client.list_tasks(metadata={"user id": "1"})["tasks"] == []
    assert client.get_usage(from_="2999-01-01")["total"]["calls"] == 0 < client.get_usage()["total"]["calls"]
    assert "engine_open_turns" in client.get_metrics()

    client.put_file("a b+.json", b"\0\xff")
    assert client.get_file("a b+.json") == b"\0\xff"
    with pytest.raises(ApiError, match="NOT_FOUND") as missing:
        client.get_file("missing")
    assert missing.value.request_id.startswith("req")

    client.add_fact(subject="user", content="The user likes teapots")
    assert len(client.search_knowledge(query="teapots")) == 1
    assert client.import_memory(client.export_memory())["status"] == "imported"

    with pytest.raises(TypeError, match="dryrun"):
        client.delete_task(task_id, dryrun=True)
    with pytest.raises(ApiError, match="NOT_FOUND"):
        client.stop_job(task_id, "..")
    assert client.delete_task(task_id, dry_run=True)["status"] == "would_delete"
    assert [task["task_id"] for task in client.request("get", "/tasks")["tasks"]] == [task_id]


def test_a_request_that_may_have_had_its_effect_is_not_repeated(engine, new_relay):
    relay = new_relay(engine, lambda *_: (b"", "cut"))
    with pytest.raises(UnreachableError):
        Engine(relay.url, KEY).add_episodes({"content": "Once"})
    assert relay.count("POST") == 1


class Order(BaseModel):
    number: int
    due: datetime.date


def test_a_function_gets_its_arguments_as_it_types_them(client, fake):
    async def postpone(order: Order, days: int = 7):
        """Put an order off."""
        return order.model_copy(update={"due": order.due + datetime.timedelta(days)})

    fake.queue(call("postpone", order={"number": 1, "due": "2030-01-01"}), call("postpone", order=3), "Done.")
    client.run(task_id="task", message="Later", tools=[postpone])
    postponed, refused = (result.text for result in fake.requests[-1].results)
    assert json.loads(postponed) == {"number": 1, "due": "2030-01-08"}
    assert "invalid_input" in refused


def test_a_function_that_was_interrupted_does_not_run_again(engine, fake):
    fake.queue(call("pay"), "Done.")
    runs = []

    async def main():
        async def pay():
            runs.append(None)
            waiting.cancel()
            await asyncio.Event().wait()

        turn = AsyncEngine(engine.url, KEY).stream(task_id="task", message="Pay", tools=[pay])
        waiting = asyncio.create_task(turn.wait())
        await asyncio.wait([waiting])
        return await turn.wait()

    assert (asyncio.run(main()).text, len(runs)) == ("Done.", 1)
    assert "may have taken effect" in fake.requests[-1].results[0].text


def test_a_result_that_the_engine_refuses_becomes_a_failure(client, fake):
    def dump():
        return "x" * (33 << 20)

    fake.queue(call("dump"), "Done.")
    assert client.run(task_id="task", message="Dump", tools=[dump]).text == "Done."
    assert "its result was refused" in fake.requests[-1].results[0].text


def test_cancel_ends_the_wait_for_a_callback(engine, fake):
    fake.queue(bash(RISKY))

    async def main():
        asked = asyncio.Event()

        async def never_answer(_):
            asked.set()
            await asyncio.Event().wait()

        turn = AsyncEngine(engine.url, KEY).stream(task_id="task", message="Go", on_approval=never_answer)
        waiting = asyncio.create_task(turn.wait())
        await asked.wait()
        await turn.cancel()
        return await asyncio.wait_for(waiting, PATIENCE)

    assert asyncio.run(main()).status == "cancelled"
