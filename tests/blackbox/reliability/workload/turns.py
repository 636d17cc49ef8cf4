"""Turns that stream, run commands, ask, delegate, compact and call a connector."""

from blackbox.reliability.workload.client import Client
from blackbox.support.replies import bash, call


class Streams(Client):
    """Its model only talks."""


class Commands(Client):
    def work(self, token):
        return bash(self.effect(token), self.effect(token + "twin"))


class Approvals(Client):
    def work(self, token):
        return self.risky_effect(token)


class Delegation(Client):
    tools = ("bash", "delegate")

    def work(self, token):
        return call("delegate", task=f"Do the work {token}.")


class Compaction(Client):
    def work(self, token):
        return bash(f"{self.effect(token)}; seq 2500")


class Connector(Client):
    tools = ("mcp.*",)

    def work(self, token):
        return call("mcp.echo", value=token)


class ClientTools(Client):
    """Each result must be the one that the application gave for that call."""

    def step(self):
        events = self.turn(client_tools=[{"name": "reverse"}])
        inputs = {event["tool_call_id"]: event["input"]["text"] for event in events.of("tool_call")}
        if events.phases[-1] == "completed":
            outputs = {result["tool_call_id"]: result["output"][::-1] for result in events.results}
            assert outputs == inputs

    def work(self, token):
        return call("reverse", text=token)

    def answer_to(self, request):
        return {"answer": request["input"]["text"][::-1]}
