"""`kill -9` at random moments of a mixed workload. `--kills` and `--seed` choose how many, and when."""

import random
import re
import socket
import sqlite3
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from blackbox.reliability.lanes import COIN, LESSON, LIGHT, UNEDITED, Model, new_lanes
from blackbox.support.catalog import put_tool
from blackbox.support.connectors import Assets
from blackbox.support.engine import wait_for
from blackbox.support.memory import export
from blackbox.support.policy import command, on, write_hooks
from blackbox.support.processes import processes_with

TOKEN = re.compile(r"token-\d+-(?:twin)?")
pytestmark = pytest.mark.timeout(0)


def check_verdicts(seen, effects):
    """Each verdict was given once, and was obeyed."""
    verdicts = {}
    for event in seen.of("hook_result"):
        key = (event["tool_call_id"], event["hook_event"])
        assert key not in verdicts
        verdicts[key] = event["decision"]
    for event in seen.of("tool_call"):
        if event["tool"] == "guarded" and TOKEN.search(event["input"]["command"])[0] in effects:
            assert verdicts[event["tool_call_id"], "PreToolUse"] == "none"
    for result in seen.results:
        if (result["tool_call_id"], "PreToolUse") in verdicts and "error" not in result:
            assert (result["tool_call_id"], "PostToolUse") in verdicts

    iterations = Counter()
    for event in seen.of("outcome_result"):
        iterations[event["turn_id"]] += 1
        assert event["iteration"] == iterations[event["turn_id"]]


class Campaign:
    def __init__(self, engine, fake, connector, seed):
        self.engine, self.fake, self.connector = engine, fake, connector
        self.chance = random.Random(seed)
        (engine.workspace / "effects").mkdir()
        (engine.workspace / "effects/log").touch()
        (engine.workspace / ".gitignore").write_text("effects/\n")
        fake.respond = Model(engine.workspace, random.Random(seed))
        Assets(engine.start(), fake).connect(connector.entry)
        put_tool(engine, "guarded", "platform", "bash").raise_for_status()
        self.lanes = new_lanes(engine, seed)

    def brain(self):
        return closing(sqlite3.connect(self.engine.data / "brain.sqlite", isolation_level=None))

    def run(self, goes_on, while_down=lambda: None):
        """Kills the Engine for as long as `goes_on(kills)`, and then lets the turns end."""
        is_over = threading.Event()
        with ThreadPoolExecutor(len(self.lanes)) as pool:
            running = [pool.submit(lane.run, is_over) for lane in self.lanes]
            try:
                kills = 0
                while goes_on(kills) and not any(lane.done() for lane in running):
                    kills += self.kill_and_restart(while_down)
            finally:
                is_over.set()
        for lane in running:
            lane.result()

    def kill_and_restart(self, while_down):
        engine = self.engine
        self.let_work(self.chance.randint(1, 3 * len(self.lanes)))
        engine.kill()
        wait_for(
            lambda: not processes_with(f"{engine.folder}/") and not processes_with(str(self.connector.folder))
        )
        while_down()
        is_killed_while_starting = self.chance.random() < 0.1
        if is_killed_while_starting:
            options = {"env": engine.environment, "cwd": engine.folder, "stdout": subprocess.DEVNULL}
            with subprocess.Popen(engine.command, **options) as starting:
                time.sleep(self.chance.uniform(0, 0.04))
                starting.kill()
        self.fake.requests.clear()
        engine.log.clear()
        engine.start()
        return 1 + is_killed_while_starting

    def let_work(self, model_calls):
        """Counting calls gives a slow machine as much work between kills as a fast one."""
        self.fake.wait_for_requests(model_calls)
        time.sleep(self.chance.uniform(0, 0.1))

    def effects(self):
        called = [message["params"]["arguments"]["value"] for message in self.connector.calls("echo")]
        return Counter((self.engine.workspace / "effects/log").read_text().split() + called)

    def repeated_effects(self):
        return [token for token, count in self.effects().items() if count > 1]

    def check(self):
        engine, effects = self.engine, self.effects()
        assert self.repeated_effects() == []
        assert (engine.running_tasks(), engine.pending()) == ([], [])
        for lane in self.lanes:
            for task, seen in lane.seen.items():
                assert seen == engine.replay(task).finish()
                assert len(seen.of("tool_call")) <= len(seen.results) + len(seen.of("subagent_lifecycle"))
                said = [message for message in engine.task(task)["messages"] if message["role"] == "user"]
                assert [message["content"][0]["text"] for message in said] == lane.accepted[task]
                reported = TOKEN.findall(" ".join(result.get("output") or "" for result in seen.results))
                assert set(reported) <= set(effects)
                check_verdicts(seen, effects)
        assert [token for token in effects if token.startswith(UNEDITED)] == []
        facts = [fact["content"] for fact in export(engine)["knowledge"]]
        assert facts in ([], [LESSON["content"]])
        engine.stop()
        with self.brain() as brain:
            assert brain.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert brain.execute("PRAGMA foreign_key_check").fetchall() == []

    def summary(self):
        events = [event for lane in self.lanes for seen in lane.seen.values() for event in seen]
        kinds = Counter(
            event.get("phase") if event["type"] == "thread_lifecycle" else event["type"] for event in events
        )
        shown = "completed errored resumed content_discarded hitl_request subagent_lifecycle compaction_event"
        return {
            "events": len(events),
            **{kind: kinds[kind] for kind in shown.split()},
            **{kind: kinds[kind] for kind in ["hook_result", "outcome_result"]},
            "edited calls": sum(event["type"] == "hitl_resolved" and "input" in event for event in events),
            "effects": len(self.effects()),
            "of a connector": len(self.connector.calls("echo")),
            "outcome_unknown": sum(str(event.get("error")).startswith("outcome_unknown") for event in events),
            **sum((lane.counts for lane in self.lanes), Counter()),
        }


@pytest.fixture
def campaign(new_engine, fake, new_mcp, catalog, pytestconfig):
    toss = on(command(f"sleep 0.02; {COIN} || exit 2"), matcher="guarded")
    write_hooks(catalog, PreToolUse=toss, PostToolUse=toss)
    with socket.socket() as reserved:
        # Bound but not listening, it keeps other tests off the port while the Engine is down.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        models = {"LIGHT_MODEL": LIGHT, "LLM_CONTEXT_WINDOW": 16_000, "MAX_TOKENS": 1000}
        engine = new_engine(ENGINE_PORT=port, CATALOG_DIR=catalog, **models)
        yield Campaign(engine, fake, new_mcp("stdio"), pytestconfig.getoption("seed"))


def test_nothing_is_lost_or_repeated(campaign, pytestconfig):
    campaign.run(lambda kills: kills < pytestconfig.getoption("kills"))
    campaign.check()
    print(campaign.summary())


def test_the_campaign_notices_when_intents_are_not_kept(campaign):
    def drop_intents():
        with campaign.brain() as brain:
            brain.execute("DELETE FROM records WHERE body ->> 'type' = 'dispatched'")

    campaign.run(lambda kills: kills < 200 and not campaign.repeated_effects(), drop_intents)
    with pytest.raises(AssertionError, match="token-"):
        campaign.check()
