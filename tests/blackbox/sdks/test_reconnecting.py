"""Whatever happens to the Engine or the network, the caller sees one turn, and nothing runs twice."""

import random
from contextlib import closing

from blackbox.support.activation import SocketUnit
from blackbox.support.engine import wait_for
from blackbox.support.replies import RISKY, bash, call
from blackbox.support.sdks import with_asyncio_too
from fakes.provider import Reply, Stall

FIND = call("find_order", order="1042")


def assert_one_whole_turn(caller, engine):
    assert caller.events.completed() == engine.replay().finish()
    assert [message["role"] for message in engine.task()["messages"]].count("user") == 1


@with_asyncio_too
def test_kills_at_every_stage(start, engine, fake, new_relay):
    unheard = Stall()
    fake.queue(
        Reply("Unheard", fault=unheard), FIND, bash(RISKY), Reply(["First ", "try."], fault=Stall(after=1))
    )
    fake.queue("Second try.")
    first_life = engine.process
    relay = new_relay(engine, lambda _, response: (b"" if engine.process is first_life else response, None))
    caller = start(
        engine, client={"url": relay.url}, tools=[{}], callbacks=["approval"], options={"live": True}
    )

    unheard.wait_reached()
    engine.kill_and_restart()
    caller.until_called("find_order")
    engine.kill_and_restart()
    caller.reply(returns="teapot")
    caller.until_called("approval")
    engine.kill()
    caller.reply(returns=True)
    engine.start()
    caller.until_event("text_delta")
    engine.kill_and_restart()

    assert caller.finish()["text"] == "Second try."
    assert caller.all("called") == ["find_order", "approval"]
    assert relay.count("POST /execute ") == 2
    assert caller.events.phases == ["started", *["resumed"] * 4, "completed"]
    assert_one_whole_turn(caller, engine)


def test_connections_that_are_cut_or_stall_anywhere(start, engine, fake, new_relay, pytestconfig):
    fake.queue(FIND, bash(RISKY), Reply(["Thé ", "🫖 ", "prêt."]))
    numbers = random.Random(pytestconfig.getoption("seed"))
    last_limits, limits = {}, {}

    def meddle(request, response):
        # Every second response to each route is lost, or cut short. The first replay goes silent.
        route, connection = request.split()[1], response.partition(b"X-Request-Id")[2][:40]
        if connection not in limits:
            is_stream = route.startswith(b"/execute")
            fate = "stall" if route not in last_limits and b"replay" in route else "cut"
            is_spared = route in last_limits and last_limits[route] is not None
            limit = numbers.randrange(2000 if is_stream else 100)
            limits[connection] = last_limits[route] = (
                None if is_spared else (limit if fate == "cut" else 0, fate)
            )
        limit, fate = limits[connection] or (len(response), None)
        return response[:limit], fate if len(response) > limit else None

    relay = new_relay(engine, meddle)
    client = {"url": relay.url, "silence_seconds": 1}
    caller = start(engine, client=client, tools=[{}], callbacks=["approval"])
    caller.reply(returns="teapot")
    caller.reply(returns=True)
    assert caller.finish()["text"] == "Thé 🫖 prêt."
    assert caller.all("called") == ["find_order", "approval"]
    assert relay.count("POST /hitl/respond") >= 4 and relay.count("GET /execute/replay") >= 3
    assert_one_whole_turn(caller, engine)


def test_a_repeat_by_another_process_follows_the_turn_and_runs_nothing(start, engine, fake):
    fake.queue(FIND, "Done.")
    first = start(engine, tools=[{}], idempotency_key="job-1")
    first.reply(returns="teapot")
    first.finish()
    second = start(engine, tools=[{}], idempotency_key="job-1")
    assert second.finish()["text"] == "Done."
    assert (second.all("called"), second.events) == ([], first.events)


def test_the_engine_sleeps_while_a_person_thinks(start, new_engine, fake):
    fake.queue(bash(RISKY), "Done.")
    with closing(SocketUnit(new_engine(ENGINE_IDLE_EXIT_SECONDS=0.02))) as unit:
        caller = start(unit.engine, callbacks=["approval"])
        caller.until_called("approval")
        wait_for(lambda: len(unit.exit_codes) == len(unit.logged("listening")))
        caller.reply(returns=True)
        assert caller.finish()["text"] == "Done."
        assert "resumed" in caller.events.phases


def test_unknown_events_pass_and_an_engine_that_stays_away_is_an_error(start, engine, fake, new_relay):
    fake.queue("Done.")

    def rename(_, response):
        return response.replace(b"usage", b"novel"), None

    caller = start(engine, client={"url": new_relay(engine, rename).url})
    assert caller.finish()["text"] == "Done."
    assert len(caller.events.of("novel")) == 1

    relay = new_relay(engine, lambda *_: (b"", "cut"))
    error = start(engine, send=None, client={"url": relay.url, "retry_seconds": 0.1}).fail()
    assert error["name"] == "UnreachableError" and relay.url in error["message"]
    assert relay.count("GET /tasks/task") > 1
