"""What a product's backend stores: permission rules, secrets, tokens, and a task's title and metadata."""

from blackbox.reliability.workload.client import TOKEN, Client
from blackbox.support.catalog import put_tool
from blackbox.support.erasure import files_with
from blackbox.support.replies import bash, call
from fakes.web import Page


class Rules(Client):
    """Stores a rule that denies a command, and has each of its approvals remembered as another."""

    def step(self):
        denial = f"Bash(echo forbidden-{self.number} *)"
        body = {"effect": "deny", "rule": denial}
        self.change("POST", "/permissions/rules", body, observe=self.rules, before=set(), after={denial})
        events = self.turn()

        suggested = {event["request_id"]: event["suggested_rule"] for event in events.of("hitl_request")}
        answered = [event["request_id"] for event in events.of("hitl_resolved") if event.get("answer")]
        left = {denial, *map(suggested.get, answered)}
        assert self.rules() == left
        self.counts["remembered answers"] += len(answered)
        for rule in self.get("/permissions/rules"):
            before, left = left, left - {rule["rule"]}
            path = f"/permissions/rules/{rule['id']}"
            self.change("DELETE", path, observe=self.rules, before=before, after=left)

    def rules(self):
        return {rule["rule"] for rule in self.get("/permissions/rules")}

    def work(self, token):
        forbidden = bash(f"echo forbidden-{self.number} {token} >> {self.campaign.effects_log}")
        return self.chance.choice([forbidden, self.risky_effect(token)])

    def answer_to(self, request):
        return {"answer": "yes", "remember": self.chance.choice(["task", "always"])}

    def check(self, effects):
        super().check(effects)
        assert [token for token in effects if token.startswith("forbidden")] == []


class Secrets(Client):
    """A secret is stored by the route or at the model's request, sent to its host, and deleted."""

    tools = ("bash", "request_secret", "order")
    VALUE_PREFIX = "hush-hush-value-"

    def prepare(self):
        self.site = self.campaign.site
        self.site.pages["/orders"] = Page("Taken.", "text/plain")
        ref = {"url": self.site.url("/orders"), "headers": {"Authorization": "Bearer ${SHOP_KEY}"}}
        put_tool(self.engine, "order", "http", ref).raise_for_status()

    @property
    def value(self):
        return f"{self.VALUE_PREFIX}{self.number:05}"

    def step(self):
        self.is_asked_for = self.number % 2 == 1
        if not self.is_asked_for:
            body = {"value": self.value, "hosts": [self.site.address]}
            self.change("PUT", "/secrets/SHOP_KEY", body, observe=self.is_stored, before=False, after=True)
        earlier = len(self.site.received)
        events = self.turn()
        sent = {headers["Authorization"] for headers, _ in self.site.received[earlier:]}
        assert sent <= {f"Bearer {self.value}"}
        if events.phases[-1] == "completed" or self.is_stored():
            self.change("DELETE", "/secrets/SHOP_KEY", observe=self.is_stored, before=True, after=False)

    def is_stored(self):
        return [secret["name"] for secret in self.get("/secrets")] == ["SHOP_KEY"]

    def reply(self, request, token):
        assert self.VALUE_PREFIX not in request.text
        if self.is_asked_for and self.is_first_reply(request):
            return call("request_secret", name="SHOP_KEY", hosts=[self.site.address], reason="To order.")
        return super().reply(request, token)

    def work(self, token):
        curl = f'curl -s -H "Authorization: Bearer $SHOP_KEY" -d {token} {self.site.url("/orders")}'
        return self.chance.choice([bash(curl), call("order", item=token)])

    def answer_to(self, request):
        return {"answer": self.value if request["kind"] == "secret" else "yes"}

    def check(self, effects):
        super().check(effects)
        taken = {
            result["tool_call_id"] for result in self.events().results if result.get("output") == "Taken."
        }
        calls = [event["input"] for event in self.events().of("tool_call") if event["tool_call_id"] in taken]
        assert set(TOKEN.findall(str(calls))) <= effects.keys()
        assert self.VALUE_PREFIX not in str(self.events())
        assert files_with(self.engine, self.VALUE_PREFIX) == []


class Tokens(Client):
    """A browser runs each turn with a token of its own, which is then revoked."""

    # The token has them.
    settings = {}

    def prepare(self):
        self.revoked = []

    def step(self):
        grant = {"task_id": self.task, "scopes": ["read", "send", "answer"], **super().settings}
        token = self.post("/tokens", **grant).raise_for_status().json()["token"]
        self.turn(headers={"X-Engine-Key": token})
        path = f"/tokens?task_id={self.task}"
        self.change("DELETE", path, observe=lambda: self.status_for(token), before=200, after=401)
        self.revoked.append(token)

    def status_for(self, token):
        return self.request("GET", f"/tasks/{self.task}", headers={"X-Engine-Key": token}).status_code

    def work(self, token):
        return self.risky_effect(token)

    def check(self, effects):
        super().check(effects)
        assert set(map(self.status_for, self.revoked)) == {401}


class Labels(Client):
    """A title and metadata come with a message, and are then changed together."""

    def prepare(self):
        self.latest = {}

    def step(self):
        before, after = [
            {"title": f"{stage} {self.number}", "metadata": {"stage": stage, "number": str(self.number)}}
            for stage in ("Draft", "Final")
        ]
        self.turn(**before)
        path = f"/tasks/{self.task}"
        self.change("PATCH", path, after, observe=lambda: self.labels(self.task), before=before, after=after)
        self.latest[self.task] = after

    def labels(self, task):
        stored = self.get(f"/tasks/{task}")
        return {"title": stored["title"], "metadata": stored["metadata"]}

    def check(self, effects):
        super().check(effects)
        assert {task: self.labels(task) for task in self.seen} == self.latest
        found = self.get("/tasks", limit=1000, **{"metadata[stage]": "Final"})["tasks"]
        assert {task["task_id"] for task in found} == self.latest.keys()
