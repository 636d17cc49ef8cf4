import itertools
import json
import random
import re
import subprocess
import threading
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor

from blackbox.reliability.workload import access, chats, files, memory, turns, verdicts
from blackbox.reliability.workload.client import TOKEN
from blackbox.support.connectors import Assets
from blackbox.support.engine import PATIENCE, wait_for
from blackbox.support.operations import assert_sound
from blackbox.support.policy import grading
from blackbox.support.processes import processes_with
from blackbox.support.webhooks import assert_announced, delivered, subscribe

CLIENTS = [
    *(turns.Streams, turns.Commands, turns.Approvals, turns.Delegation, turns.Compaction, turns.Connector),
    *(turns.ClientTools, verdicts.Hooks, verdicts.EditedCalls, verdicts.Outcomes),
    *(files.FileTools, files.Rewinds, files.Uploads, files.Jobs, files.Documents),
    *(
        memory.Learning,
        memory.Scopes,
        memory.Corrections,
        memory.Imports,
        memory.Forgetting,
        memory.Deletions,
    ),
    *(access.Rules, access.Secrets, access.Tokens, access.Labels, chats.AiSdk, chats.AgUi),
]
# With more, a turn would often make no progress between kills.
CLIENTS_AT_ONCE = 10
LIGHT_MODEL = "light-model"
SETTINGS = {
    "LIGHT_MODEL": LIGHT_MODEL,
    "LLM_CONTEXT_WINDOW": 16_000,
    "MAX_TOKENS": 1000,
    # The last check replays every event.
    "CHANNEL_STATE_TTL_ACTIVE": 10**6,
}


class Campaign:
    """One brain, its clients, and the kills."""

    def __init__(self, engine, fake, connector, site, receiver, seed, kinds=CLIENTS):
        self.engine, self.fake, self.connector, self.site = engine, fake, connector, site
        self.receiver, self.seed = receiver, seed
        self.chance = random.Random(seed)
        self.token_numbers = itertools.count()
        self.is_up, self.is_invited = threading.Event(), threading.Event()
        self.effects_log = engine.workspace / "effects/log"
        self.effects_log.parent.mkdir()
        self.effects_log.touch()
        (engine.workspace / ".gitignore").write_text("effects/\n")
        fake.respond = self.reply
        Assets(engine.start(**SETTINGS, **site.env()), fake).connect(connector.entry)
        self.is_up.set()
        subscribe(engine, receiver)
        self.clients = {kind.__name__: kind(self) for kind in kinds}
        self.at_once = min(len(kinds), CLIENTS_AT_ONCE)
        for client in self.clients.values():
            client.prepare()

    def reply(self, request):
        if request.model == LIGHT_MODEL:
            assert "withinPrivate" not in request.text
            return json.dumps({"summary": "Notes.", "facts": [memory.LESSON]})
        if "<rubric>" in request.messages[0].text:
            return grading(self.chance.choice(["satisfied", "needs_revision"]))(request)
        # A sub-agent has a stock prompt.
        named = re.search(r"You serve the client (\w+)", request.system)
        client = self.clients[named[1] if named else "Commands"]
        assert set(memory.SCOPED_WORD.findall(request.text)) <= {getattr(client, "scope", None)}
        return client.reply(request, f"token-{next(self.token_numbers)}-")

    def invite_kill(self):
        """A client calls this just before a short request, which a random kill would seldom hit."""
        self.is_invited.set()

    def wait_until_up(self):
        time.sleep(0.005)
        self.is_up.wait(PATIENCE)

    def run(self, goes_on, while_down=lambda: None):
        """Kills the Engine for as long as `goes_on(kills)`, and then lets each client end its step."""
        is_over = threading.Event()
        waiting = deque(self.chance.sample(list(self.clients.values()), len(self.clients)))

        def take_steps():
            while not is_over.is_set() or any(client.number == 0 for client in list(waiting)):
                client = waiting.popleft()
                client.step()
                client.number += 1
                waiting.append(client)

        with ThreadPoolExecutor(self.at_once) as pool:
            running = [pool.submit(take_steps) for _ in range(self.at_once)]
            try:
                kills = 0
                while goes_on(kills) and not any(each.done() for each in running):
                    self.let_work()
                    kills += self.kill_and_restart(while_down)
            finally:
                is_over.set()
        if failures := [each.exception() for each in running if each.exception()]:
            raise ExceptionGroup(f"clients failed by kill {kills}", failures)

    def let_work(self):
        """Counting the model's calls gives a slow machine as much work between kills as a fast one."""
        self.fake.wait_for_requests(self.chance.randint(1, 3 * self.at_once))
        self.is_invited.clear()
        was_invited = self.is_invited.wait(0.1) if self.chance.random() < 0.5 else False
        time.sleep(self.chance.uniform(0, 0.015 if was_invited else 0.1))

    def kill_and_restart(self, while_down):
        """Returns the number of kills."""
        engine = self.engine
        self.is_up.clear()
        engine.kill()
        wait_for(
            lambda: not processes_with(f"{engine.folder}/") and not processes_with(f"{self.connector.folder}")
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
        self.is_up.set()
        return 1 + is_killed_while_starting

    def effects(self):
        """How often each token was written by a command, or reached the connector or the site."""
        called = [message["params"]["arguments"]["value"] for message in self.connector.calls("echo")]
        posted = TOKEN.findall(str([body for _, body in self.site.received]))
        return Counter(self.effects_log.read_text().split() + called + posted)

    def repeated_effects(self):
        return [token for token, count in self.effects().items() if count > 1]

    def events(self):
        return [event for client in self.clients.values() for event in client.events()]

    def check(self):
        engine, effects = self.engine, self.effects()
        assert self.repeated_effects() == []
        assert (engine.running_tasks(), engine.pending()) == ([], [])
        for client in self.clients.values():
            client.check(effects)
            client.http.close()
        assert_announced(self.events(), delivered(engine, self.receiver))
        engine.stop()
        assert_sound(engine.data / "brain.sqlite")
        for index in engine.data.glob("file-index/*.sqlite"):
            assert_sound(index)

    def counts(self):
        events = self.events()
        kinds = Counter(event.get("phase") or event["type"] for event in events)
        shown = "completed errored resumed content_discarded hitl_request compaction_event hook_result"
        counts = Counter({kind: kinds[kind] for kind in [*shown.split(), "outcome_result"]})
        counts["events"] = len(events)
        counts["effects"] = len(self.effects())
        counts["outcome_unknown"] = sum(
            str(event.get("error")).startswith("outcome_unknown") for event in events
        )
        counts["webhooks"] = len(self.receiver.taken)
        for client in self.clients.values():
            counts[f"{client.name} steps"] = client.number
            counts.update({f"{client.name} {name}": count for name, count in client.counts.items()})
        return counts
