"""Refusals as providers really word them, and what the Engine does about each."""

import pytest

from blackbox.support.replies import bash
from fakes.provider import HttpError, Reply, StreamError
from fakes.provider.request import count_tokens

CLAUDE = pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
OPENAI = pytest.mark.parametrize("fake", ["openai"], indirect=True)
THINKS_TWICE = Reply(thinking="First.", second_thinking="Second.", calls=bash("true").calls)


@CLAUDE
def test_thinking_around_an_empty_text_is_replayed_as_it_came(engine, fake):
    fake.queue(THINKS_TWICE, "Done.", "Still here.")
    engine.turn("go").completed()
    engine.turn("on").completed()
    blocks = fake.requests[-1].body["messages"][1]["content"]
    assert [block["type"] for block in blocks] == ["thinking", "text", "thinking", "tool_use"]


@CLAUDE
@pytest.mark.parametrize(
    "message",
    [
        "messages.1.content.1: `thinking` or `redacted_thinking` blocks cannot be modified.",
        "messages: text content blocks must be non-empty",
    ],
)
def test_reasoning_that_is_refused_is_left_out_for_good_and_reported(engine, fake, message):
    fake.objection = lambda request: "Second." in request.text and HttpError(400, message)
    fake.queue(THINKS_TWICE, "Done.", "Still here.")
    assert [event["kind"] for event in engine.turn("go").completed().of("input_omitted")] == ["reasoning"]
    engine.turn("on").completed()
    assert len(fake.objected) == 1


@OPENAI
def test_a_delay_that_a_stream_names_is_waited_for(engine, fake):
    fake.queue(
        Reply("x", fault=StreamError(status=429, message="Rate limit reached. Please try again in 17s."))
    )
    assert engine.send("go").until("llm_retry")["delay_ms"] == 17_000


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (
            429,
            "Request too large for gpt-6.1-sol on tokens per min (TPM): Limit 30000, Requested 41000.",
        ),
        (400, "This model's maximum prompt length is 30000 but the request contains 41000 tokens."),
        (400, "Input is too long for requested model."),
        (400, "Too many input tokens. Max input tokens: 30000, request input token count: 41000"),
        (
            400,
            "Please reduce the length. Current length is 41000 while limit is 30000",
        ),
        (
            422,
            "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 30000. Given: 41000",
        ),
    ],
)
def test_each_wording_of_an_overflow_leads_to_compaction(engine, fake, status, message):
    fake.queue("word " * 30_000)
    engine.turn("go").completed()
    fake.objection = lambda request: (
        request.tools and request.input_tokens > 30_000 and HttpError(status, message)
    )
    fake.respond = "Short."
    events = engine.turn("on").completed()
    assert (len(events.of("compaction_event")), events.of("llm_retry"), len(fake.objected)) == (1, [], 1)


@OPENAI
@pytest.mark.parametrize("code", ["bio_policy", "misalignment_policy_violation", "invalid_prompt"])
def test_what_a_policy_forbids_is_sent_once_and_to_nobody_else(new_engine, fake, code):
    failed = {"type": "response.failed", "response": {"error": {"code": code, "message": "Not allowed."}}}
    fake.respond = Reply("x", fault=StreamError(event=failed))
    events = new_engine(FALLBACK_MODEL="anthropic:claude-sonnet-5-5").start().turn("go")
    assert (events.error["details"]["reason"], len(fake.requests)) == ("policy", 1)


@OPENAI
def test_an_unverified_organisation_gets_no_summaries(engine, fake):
    refusal = HttpError(400, "Your organization must be verified to generate reasoning summaries.")
    fake.objection = lambda request: "summary" in request.body["reasoning"] and refusal
    fake.respond = "Yes."
    for _ in range(2):
        engine.turn("go", effort="high").completed()
    assert ([request.effort for request in fake.requests], len(fake.objected)) == (["high"] * 2, 1)


@pytest.mark.parametrize(
    ("effort", "has_responses", "sent"),
    [
        (None, True, ("chat", "none")),
        ("high", True, ("responses", "high")),
        ("high", False, ("chat", "none")),
    ],
)
def test_tools_on_a_model_that_cannot_reason_with_them_over_chat(engine, fake, effort, has_responses, sent):
    refusal = HttpError(
        400,
        "Function tools with reasoning_effort are not supported for gpt-5.6-sol in /v1/chat/completions. "
        "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    )
    fake.objection = lambda request: request.wire == "chat" and request.effort != "none" and refusal
    fake.has_responses = has_responses
    fake.queue(bash("true"), "Done.")
    events = engine.turn("go", model="gpt-5.6-sol", effort=effort).completed()
    assert [(request.wire, request.effort) for request in fake.requests] == [sent] * 2
    assert bool(events.of("input_omitted")) == (not has_responses)


def test_claude_behind_a_router_gets_cache_breakpoints(engine, fake):
    fake.queue(bash("true"), "Done.", "Plain.")
    engine.turn("go", model="anthropic/claude-sonnet-5.5").completed()
    engine.turn("on").completed()

    _, second, other_model = fake.requests
    assert [second.blocks[index][0] for index in second.breakpoints] == ["system", "user", "result"]
    assert other_model.breakpoints == []


def like_ollama(window, answer):
    """It drops the oldest messages that do not fit, and counts only what is left."""

    def respond(request):
        sizes = [count_tokens(message.text) for message in request.messages[:-1]]
        counted = request.input_tokens
        while counted > window and sizes:
            counted -= sizes.pop(0)
        is_whole = counted == request.input_tokens
        return Reply(answer if is_whole else "I missed something.", input_tokens=min(counted, window))

    return respond


@pytest.mark.parametrize("filler", ["The quick brown fox jumps over the lazy dog. " * 130, "x" * 6000])
def test_a_server_that_silently_drops_messages_is_found_out(engine, fake, filler):
    fake.respond = like_ollama(8192, "I read it all.")
    turns = [engine.turn(f"{number} {filler}", direct=True).completed() for number in range(12)]
    assert {events.text for events in turns} == {"I read it all."}
    assert sum(len(events.of("content_discarded")) for events in turns) == 1
    assert any(events.of("compaction_event") for events in turns)


def test_a_message_that_such_a_server_cuts_is_an_error_that_names_the_remedy(engine, fake):
    fake.respond = like_ollama(4096, "I read it all.")
    events = engine.turn("The quick brown fox jumps over the lazy dog. " * 1500, direct=True)
    assert (events.error["error"], events.text) == ("CONTEXT_OVERFLOW", "")
    assert "OLLAMA_CONTEXT_LENGTH" in events.error["message"]


def test_text_that_takes_few_tokens_is_not_mistaken_for_that(engine, fake):
    fake.queue(Reply("Fine.", input_tokens=4000))
    engine.turn(("-" * 100 + " " * 100 + "\n") * 400 + "Done?").completed()
