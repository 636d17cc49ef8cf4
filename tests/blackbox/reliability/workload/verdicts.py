"""Hooks, edited calls and outcomes. Each verdict must be given once, and obeyed."""

from collections import Counter

from blackbox.reliability.workload.client import TOKEN, Client
from blackbox.support.catalog import put_tool
from blackbox.support.policy import command, on
from blackbox.support.replies import call

# The hooks and the check toss a coin, so a verdict that is asked for twice would soon show.
COIN = "(( RANDOM % 2 ))"
TOSS = on(command(f"sleep 0.02; {COIN} || exit 2"), matcher="guarded")
HOOKS = {"PreToolUse": TOSS, "PostToolUse": TOSS}
UNEDITED = "unedited-"


class Hooks(Client):
    tools = ("guarded",)

    def prepare(self):
        put_tool(self.engine, "guarded", "platform", "bash").raise_for_status()

    def work(self, token):
        return call("guarded", command=self.effect(token))

    def check(self, effects):
        super().check(effects)
        for seen in self.seen.values():
            verdicts = {}
            for event in seen.of("hook_result"):
                key = (event["tool_call_id"], event["hook_event"])
                assert key not in verdicts
                verdicts[key] = event["decision"]
            for event in seen.of("tool_call"):
                if TOKEN.search(event["input"]["command"])[0] in effects:
                    assert verdicts[event["tool_call_id"], "PreToolUse"] == "none"
            for result in seen.results:
                assert "error" in result or (result["tool_call_id"], "PostToolUse") in verdicts


class EditedCalls(Client):
    def work(self, token):
        return self.risky_effect(UNEDITED + token)

    def answer_to(self, request):
        return {"answer": "yes", "input": {"command": request["input"]["command"].replace(UNEDITED, "")}}

    def check(self, effects):
        super().check(effects)
        assert [token for token in effects if token.startswith(UNEDITED)] == []


class Outcomes(Client):
    def step(self):
        self.turn(outcome={"check_command": COIN, "rubric": "It is good."})

    def check(self, effects):
        super().check(effects)
        iterations = Counter()
        for event in self.events().of("outcome_result"):
            iterations[event["turn_id"]] += 1
            assert event["iteration"] == iterations[event["turn_id"]]
