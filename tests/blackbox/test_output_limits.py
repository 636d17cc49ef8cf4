"""A model has room to answer, and a cut or empty reply is never passed off as a whole one."""

import pytest

from blackbox.support.catalog import write_files
from blackbox.support.replies import bash, call
from fakes.provider import PROVIDERS, HttpError, Reply
from fakes.provider.request import count_tokens

MAKERS = ["anthropic", "openai", "gemini"]
ALL_THOUGHT = Reply(thinking="Hm, " * 10, stop="max_tokens")


@pytest.mark.parametrize("fake", MAKERS, indirect=True)
@pytest.mark.parametrize("continues", [False, True])
def test_a_reply_that_is_all_thinking_is_asked_for_once_more_with_more_room(new_engine, fake, continues):
    engine = new_engine(TOKEN_BUDGET_ENABLED=continues).start()
    fake.queue(ALL_THOUGHT, "Yes.")
    events = engine.turn("go").completed()
    first, second = fake.requests
    assert (events.text, first.max_tokens) == ("Yes.", 64_000)
    assert second.max_tokens == (65_536 if fake.provider == "gemini" else 128_000)
    assert second.effort == ("low" if fake.provider == "gemini" else None)
    assert [retry["reason"] for retry in events.of("llm_retry")] == ["output_limit"]
    assert len(events.of("usage")) == 2

    fake.respond = ALL_THOUGHT
    assert engine.turn("again").error["details"]["reason"] == "output_limit"
    assert len(fake.requests) == 4


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_a_file_of_530_lines_is_written(engine, fake):
    content = "".join(
        f"    result_{number} = compute(values[{number}], scale={number})\n" for number in range(530)
    )
    write = call("write_file", path="big.py", content=content)
    fake.queue(lambda request: write if request.max_tokens > count_tokens(content) else ALL_THOUGHT, "Done.")
    engine.turn("go").completed()
    assert (engine.workspace / "big.py").read_text() == content


def test_the_table_clamps_turns_sub_agents_summaries_and_learning(new_engine, fake, catalog):
    write_files(catalog, {"models.json": {"models": {"fake-model": {"max_output_tokens": 3000}}}})
    engine = new_engine(CATALOG_DIR=catalog, MAX_TOKENS=50_000).start()
    overflow = HttpError(400, "prompt is too long")
    fake.queue(
        call("delegate", task="Look."), "Looked. " * 900, "Fine. " * 900, overflow, "Notes.", "Yes.", "{}"
    )
    engine.turn("go").completed()
    assert engine.turn("I live in Lyon.").completed().of("compaction_event")
    fake.respond = "{}"
    assert engine.http.post("/admin/learning/run").json()["parts"] > 0
    assert {request.max_tokens for request in fake.requests} == {3000}


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large: 16384. This model supports at most 8192 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "maxOutputTokens is 16384 but the supported range is from 1 (inclusive) to 8193 (exclusive).",
    ],
)
def test_a_limit_that_the_table_lacks_is_learned_from_the_refusal(engine, fake, message):
    fake.objection = lambda request: request.max_tokens > 8192 and HttpError(400, message)
    fake.respond = "Yes."
    engine.turn("one").completed()
    engine.turn("two").completed()
    assert ([request.max_tokens for request in fake.requests], len(fake.objected)) == ([8192] * 2, 1)


def test_the_limit_gives_way_to_a_window_that_it_counts_against(engine, fake):
    fake.context_window = 12_000
    fake.respond = "Yes."
    engine.turn("one").completed()
    engine.turn("two").completed()
    assert len(fake.overflows) == 1


@pytest.mark.parametrize("stop", ["max_tokens", "refusal"])
def test_a_parent_is_told_that_a_report_is_not_whole(engine, fake, stop):
    fake.queue(call("delegate", task="Count."), Reply("One, two, thr", stop=stop), "It broke off.")
    [result] = engine.turn("go").completed().results
    assert (result["error"].split(":")[0], result["output"]) == (stop, "One, two, thr")
    assert fake.requests[-1].results[0].is_error


def test_cut_notes_say_so(engine, fake):
    fake.queue(
        "Fine. " * 900, HttpError(400, "prompt is too long"), Reply("The user wan", stop="max_tokens"), "Yes."
    )
    engine.turn("go").completed()
    engine.turn("on").completed()
    assert "The user wan\n[These notes were cut off" in fake.requests[-1].text


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_an_empty_reply_is_asked_for_again_and_is_then_an_error(engine, fake):
    fake.queue(Reply(), "Here.")
    assert engine.turn("go").completed().text == "Here."

    fake.queue(Reply(), Reply(" \n", thinking="Hm."))
    assert engine.turn("more").error["details"]["reason"] == "empty"


def test_a_model_that_stays_silent_after_a_result_is_asked_for_its_answer(engine, fake):
    fake.queue(bash("true"), Reply(), Reply(), "It ran.")
    assert engine.turn("go").completed().text == "It ran."
    assert "reply was empty" in fake.requests[-1].messages[-1].text


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_a_refusal_shows_its_cause(engine, fake):
    details = {"category": "cyber", "explanation": "It could enable an attack."}
    fake.queue(Reply(stop="refusal", stop_details={"type": "refusal", **details}))
    closing = engine.turn("go").completed()[-1]
    assert (closing["stop_reason"], closing["stop_details"]) == ("refusal", details)


@pytest.mark.parametrize(
    "message",
    [
        "`max_tokens` must be less than or equal to `8192`",
        "The maximum tokens you requested exceeds the model limit of 8192.",
        "too many tokens: max tokens must be less than or equal to 8,192 - received 16,384.",
        "max_tokens must be in [1,8192]",
    ],
)
def test_each_wording_of_a_lower_limit_is_followed(engine, fake, message):
    fake.objection = lambda request: request.max_tokens > 8192 and HttpError(400, message)
    fake.queue("Yes.")
    engine.turn("hello").completed()
    assert fake.requests[-1].max_tokens == 8192


@pytest.mark.parametrize("fake", ["openai"], indirect=True)
def test_a_window_with_a_thousands_separator_is_read_whole(engine, fake):
    fake.queue("Fine. " * 900, HttpError(400, "Input tokens exceed the configured limit of 272,000 tokens."))
    fake.respond = "Yes."
    engine.turn("one").completed()
    engine.turn("two").completed()
    assert fake.requests[-1].max_tokens == fake.requests[0].max_tokens


def test_the_limit_gives_way_to_a_message_that_only_just_fits(new_engine, fake):
    fake.context_window = 32_768
    fake.queue("Short.")
    new_engine(LLM_CONTEXT_WINDOW=32_768).start().turn("Summarise: " + "word " * 18_000).completed()
    assert fake.requests[-1].max_tokens == 4096
