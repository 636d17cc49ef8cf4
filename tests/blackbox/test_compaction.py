"""Conversations that outgrow the model's window."""

import itertools

import pytest

from blackbox.support.replies import bash, call
from fakes.provider import PROVIDERS, Call, HttpError, Reply

WINDOW = 16_000
CONSTRAINT = "Never touch the file named ledger.db."
LIGHT = "light-model"


def is_summary(request):
    return request.model == LIGHT


def main_requests(fake):
    return [request for request in fake.requests if not is_summary(request)]


def works_for(steps, reply):
    """A model that makes `steps` replies with calls. Its summaries keep no fact."""
    numbers = itertools.count(1)

    def respond(request):
        if is_summary(request):
            return "Work went on."
        number = next(numbers)
        return reply(number) if number <= steps else "Finished."

    return respond


def read_page(number):
    """Each call differs, so that the model does not count as repeating itself."""
    return Call("read_file", {"path": "page", "limit": 1000 + number})


@pytest.fixture
def small(new_engine, fake):
    fake.context_window = WINDOW
    engine = new_engine(LLM_CONTEXT_WINDOW=WINDOW, MAX_TOKENS=1000, LIGHT_MODEL=LIGHT, MAX_STEPS=1000)
    (engine.workspace / "page").write_text("some words on a line\n" * 100)
    return engine


def test_500_calls_in_a_small_window_keep_the_first_constraint(small, fake):
    def five_calls(number):
        return Reply(f"Step {number}. " * 20, calls=[read_page(number)] * 5)

    fake.respond = works_for(100, five_calls)
    events = small.start().turn(f"Read on. {CONSTRAINT}").completed()

    assert len(events.results) == 500
    assert fake.overflows == []
    assert CONSTRAINT in fake.requests[-1].text
    assert "\npage\n" in fake.requests[-1].messages[0].text
    compactions = events.of("compaction_event")
    assert compactions[0]["strategy"] == "clear_tool_results"
    assert "summary" in [event["strategy"] for event in compactions]
    assert all(event["after_tokens"] < event["before_tokens"] for event in compactions)
    assert len(small.task()["messages"]) == 602

    summaries = [request for request in fake.requests if is_summary(request)]
    assert "Work went on." in summaries[1].text
    assert "Step 1. " not in summaries[1].text


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_between_compactions_each_request_begins_with_the_last(small, fake):
    fake.respond = works_for(
        40, lambda number: Reply(thinking=f"Thought {number}.", calls=[read_page(number)])
    )
    small.start(MAX_TOKENS=None, LLM_CONTEXT_WINDOW=WINDOW + 8000)
    fake.context_window = None
    events = small.turn("Read on.").completed()

    pairs = itertools.pairwise(main_requests(fake))
    rewrites = sum(later.blocks[: len(earlier.blocks)] != earlier.blocks for earlier, later in pairs)
    assert 0 < rewrites == len(events.of("compaction_event"))


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_the_cache_serves_nine_tenths_of_a_30_step_task(engine, fake):
    fake.respond = works_for(29, lambda number: bash(f"seq {number}00 {number}99"))
    events = engine.turn("Count.").completed()

    usage = engine.task()["usage"]
    assert usage["cache_hit_tokens"] == sum(request.cached_tokens for request in fake.requests)
    assert usage["cache_hit_tokens"] >= 0.9 * usage["input_tokens"]
    assert events.of("cache_hit_ratio_alert") == []


@pytest.mark.parametrize(("monitor", "alerts"), [("true", 1), ("FALSE", 0)])
def test_a_cache_that_keeps_missing_raises_one_alert(new_engine, fake, monitor, alerts):
    fake.respond = works_for(8, lambda number: Reply(calls=bash(f"echo {number}").calls, input_tokens=50_000))
    events = new_engine(CACHE_HIT_MONITOR_ENABLED=monitor).start().turn("go").completed()
    assert len(events.of("cache_hit_ratio_alert")) == alerts


def test_a_cleared_result_can_be_read_again(small, fake):
    fake.queue(Reply(calls=[Call("bash", {"command": "echo $((6 * 7))-found; cat page"}, id="early")]))
    fake.respond = works_for(30, lambda number: Reply(calls=[read_page(number)]))
    small.start().turn("go").completed()
    assert "42-found" not in fake.requests[-1].text

    fake.queue(call("read_history", id="early"), "Found it.")
    assert small.turn("What was the number?").completed().results[0]["output"].startswith("42-found")


def test_with_recall_turned_off_an_earlier_search_is_neither_summarised_nor_read_again(small, fake):
    small.start().http.post("/memory/episodes", json={"content": "I like quinces"}).raise_for_status()
    fake.queue(Reply(calls=[Call("memory_search", {"query": "like"}, id="early")]), "Fruit.")
    assert "quinces" in small.turn("go").completed().results[0]["output"]
    first = len(fake.requests)

    fake.respond = lambda request: "Talk went on." if is_summary(request) else "A long answer. " * 250
    while not any(map(is_summary, fake.requests)):
        small.turn("go on " * 500, memory={"recall": False}).completed()
    fake.queue(call("read_history", id="early"), call("read_history", id="all"), "Nothing.")
    results = small.turn("What was found?").completed().results
    assert all("memory is turned off" in result["output"] for result in results)
    assert not any(b"quinces" in request.raw for request in fake.requests[first:])


def test_reading_again_what_a_compaction_took_out_is_not_repeating(small, fake):
    fake.respond = works_for(90, lambda number: Reply(calls=[read_page(number % 30)]))
    events = small.start().turn("go").completed()

    assert [result.get("error") for result in events.of("tool_result")] == [None] * 90


def test_one_result_larger_than_the_window_is_cut_to_fit(small, fake):
    (small.workspace / "big").write_text("".join(f"строка {number}\n" for number in range(9000)))
    fake.queue(Reply(calls=[Call("read_file", {"path": "big"})] * 2), "Read.")
    small.start().turn("go").completed()

    assert fake.overflows == []
    assert all(
        "строка 0\n" in result.text and "read_history" in result.text for result in fake.requests[1].results
    )


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_an_overflow_error_leads_to_compaction_and_the_summary_comes_in_parts(small, fake):
    fake.respond = lambda request: "Talk went on." if is_summary(request) else "A long answer. " * 250
    fake.context_window = None
    small.start(LLM_CONTEXT_WINDOW=None)
    small.turn(CONSTRAINT)
    for _ in range(30):
        small.turn("More.")

    fake.context_window = WINDOW
    events = small.turn("And more.").completed()
    assert events.of("compaction_event")[0]["strategy"] == "summary"
    assert sum(map(is_summary, fake.requests)) > 1
    assert CONSTRAINT in fake.requests[-1].text


def test_a_summary_request_that_overflows_is_sent_in_smaller_parts(small, fake):
    fake.respond = lambda request: "Talk went on." if is_summary(request) else "A long answer. " * 250
    fake.context_window = None
    small.start(LLM_CONTEXT_WINDOW=None, MAX_TOKENS=3000)
    for _ in range(15):
        small.turn("More.")

    fake.context_window = 15_000
    small.turn("And more.").completed()
    refused = [request for request in fake.overflows if is_summary(request)]
    # It overflowed only with its output allowance counted.
    assert refused and refused[-1].input_tokens < fake.context_window


def test_a_provider_that_calls_every_request_too_long_is_asked_five_times_at_most(small, fake):
    fake.respond = "A long answer. " * 250
    fake.context_window = None
    small.start(LLM_CONTEXT_WINDOW=None)
    for _ in range(30):
        small.turn("More.")

    fake.respond = lambda request: "Talk." if is_summary(request) else HttpError(400, "prompt is too long")
    assert small.turn("And more.").error["error"] == "CONTEXT_OVERFLOW"
    assert 1 < len(main_requests(fake)[30:]) <= 5


def test_an_overflow_that_nothing_cures_ends_the_turn_but_not_the_task(small, fake):
    fake.respond = lambda request: "A summary." if is_summary(request) else "Hello."
    small.start(LLM_CONTEXT_WINDOW=None)
    assert small.turn("word " * 20_000).error["error"] == "CONTEXT_OVERFLOW"
    assert small.turn("Hello?").completed().text == "Hello."

    refused = small.http.post("/execute", json={"task_id": "task", "message": "word " * 200_000})
    assert (refused.status_code, refused.json()["error"]) == (422, "CONTEXT_OVERFLOW")


def test_reactive_compaction_can_be_turned_off(small, fake):
    fake.respond = works_for(40, lambda number: Reply(calls=[read_page(number)]))
    events = small.start(LLM_CONTEXT_WINDOW=None, REACTIVE_COMPACT_ENABLED="false").turn("go")
    assert (events.error["error"], events.of("compaction_event")) == ("CONTEXT_OVERFLOW", [])


def test_the_main_model_summarises_when_the_light_one_cannot(small, fake):
    fake.respond = lambda request: HttpError(404) if is_summary(request) else "A long answer. " * 250
    small.start()
    turns = [small.turn("More.").completed() for _ in range(20)]
    assert any(events.of("compaction_event") for events in turns)
    assert fake.overflows == []
