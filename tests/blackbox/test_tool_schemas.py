"""No tool's definition, and no number of tools, jams a task."""

import json

import pytest

from blackbox.support.catalog import put_tool, skill_file, tool, write_files
from blackbox.support.replies import call
from blackbox.support.schemas import ODD_SCHEMAS
from fakes.provider import PROVIDERS, HttpError, Reply

ECHO = ("command", ["cat"])


@pytest.fixture
def odd(engine):
    for name, schema in ODD_SCHEMAS.items():
        put_tool(engine, name, *ECHO, input_schema=schema).raise_for_status()
    return engine


def sent_schema(request, name):
    return next(sent.schema for sent in request.tools if sent.name == name)


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_every_provider_takes_odd_schemas_and_input_is_checked_against_the_original(odd, fake):
    fake.queue(call("draft_4", name="a", size=0), call("draft_4", name="a", size=1, point=[1, 2]), "Done.")
    refused, accepted = odd.turn("go").completed().results

    assert set(ODD_SCHEMAS) <= set(fake.requests[0].tool_names)
    assert refused["error"].startswith("invalid_input") and "size" in refused["error"]
    assert json.loads(accepted["output"]) == {"name": "a", "size": 1, "point": [1, 2]}
    assert sent_schema(fake.requests[0], "draft_4")["required"] == ["name"]
    assert "(?!tmp)" in sent_schema(fake.requests[0], "lookaround")["properties"]["key"]["description"]


@pytest.mark.parametrize(
    ("fake", "model"),
    [("anthropic", ""), ("openai_compatible", "anthropic/claude-sonnet-5.5")],
    indirect=["fake"],
)
def test_claude_calls_with_aliases_and_the_tool_gets_the_real_names(odd, fake, model):
    written = {}

    def use_aliases(request):
        schema = sent_schema(request, "odd_names")
        alias = {part["title"]: name for name, part in schema["properties"].items() if "title" in part}
        [row_type] = schema["$defs"]["row"]["properties"]
        assert schema["required"] == [alias["$top"]]
        written.update(
            {alias["$top"]: 3, alias["filter[id]"]: "a", "filter_id_": "b", "rows": [{row_type: "t"}]}
        )
        written["labels"] = {alias["$top"]: "a free key", "$top": "another"}
        return call("odd_names", **written)

    fake.queue(use_aliases, "Done.")
    events = odd.turn("go", model=model).completed()

    real = {
        "$top": 3,
        "filter[id]": "a",
        "filter_id_": "b",
        "rows": [{"@odata.type": "t"}],
        "labels": written["labels"],
    }
    assert json.loads(events.results[0]["output"]) == events.of("tool_call")[0]["input"] == real
    assert fake.requests[1].calls[0].input == written


@pytest.mark.parametrize("fake", ["gemini"], indirect=True)
def test_gemini_keeps_the_types_and_descriptions_of_composed_parameters(odd, fake):
    fake.queue("Hello.")
    odd.turn("go").completed()
    parameters = sent_schema(fake.requests[0], "composed")["properties"]

    assert parameters["colour"] == {"type": "string", "enum": ["red", "blue"], "description": "Of the text."}
    assert (parameters["tree"]["type"], parameters["tree"]["description"]) == ("object", "The outline.")
    assert parameters["tree"]["properties"]["next"]["anyOf"] == [{"$ref": "#/$defs/tree"}]
    assert parameters["both"] == {
        "type": "object",
        "properties": {"a": {"type": "string"}},
        "required": ["a"],
    }


@pytest.mark.parametrize(
    ("fake", "wording"),
    [
        ("anthropic", "tools.{index}.custom.input_schema: JSON schema is invalid."),
        ("openai", "Invalid schema for function '{name}': something new."),
        (
            "gemini",
            "GenerateContentRequest.tools[0].function_declarations[{index}].parameters: missing field.",
        ),
        ("openai_compatible", "Invalid JSON schema: something new. Found at $.properties.key."),
    ],
    indirect=["fake"],
)
def test_a_tool_that_is_still_refused_is_found_left_out_and_reported(engine, fake, wording):
    bad = ["bad_one", "bad_two"]
    for name in [*bad, "good"]:
        put_tool(engine, name, *ECHO).raise_for_status()

    def objection(request):
        for index, name in enumerate(request.tool_names):
            if name in bad:
                return HttpError(400, wording.format(index=index, name=name))

    fake.objection, fake.respond = objection, Reply("Hello.", thinking="Greet.")
    for task_id in ["one", "one", "two"]:
        objections = len(fake.objected)
        omitted = engine.turn("go", task_id).completed().of("input_omitted")
        assert sorted((event["kind"], event["name"]) for event in omitted) == [("tool", name) for name in bad]
        assert {"good", "bash"} <= set(fake.requests[-1].tool_names)
    assert len(fake.objected) == objections

    bad.remove("bad_one")
    put_tool(engine, "bad_one", *ECHO, description="Mended.").raise_for_status()
    engine.turn("go", "three").completed()
    assert "bad_one" in fake.requests[-1].tool_names


def test_a_refusal_that_no_tool_caused_costs_no_tool(engine, fake):
    fake.objection = lambda request: HttpError(400, "The request does not match the schema.")
    events = engine.turn("go")
    assert (events.error["details"]["reason"], events.of("input_omitted")) == ("invalid_request", [])


@pytest.mark.parametrize("fake", ["openai"], indirect=True)
@pytest.mark.parametrize(("skills", "tools"), [(130, 0), (0, 130), (55, 55)])
def test_tools_past_a_providers_limit_are_found_by_search(new_engine, fake, catalog, skills, tools):
    write_files(catalog, {f"skills/s{number}/SKILL.md": skill_file(f"s{number}") for number in range(skills)})
    write_files(catalog, {f"tools/t{number}.json": tool(f"t{number}", *ECHO) for number in range(tools)})
    name = "skill.s7" if skills else "t7"
    fake.queue(call("search_tools", query=name), call("use_tool", name=name, arguments={}))
    fake.respond = "Done."
    found, used = new_engine(CATALOG_DIR=catalog).start().turn("hello").completed().results

    assert json.loads(found["output"])["name"] == name
    assert "error" not in used
    assert "bash" in fake.requests[0].tool_names


def closed(properties, required=()):
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
@pytest.mark.parametrize(
    ("count", "kind", "is_native"),
    [
        (24, "string", True),
        (25, "string", False),
        (16, ["string", "null"], True),
        (17, ["string", "null"], False),
    ],
)
def test_an_output_schema_that_anthropic_cannot_compile_becomes_a_tool(engine, fake, count, kind, is_native):
    schema = closed({f"m{number}": {"type": kind} for number in range(count)})
    fake.queue('{"m0": "a"}' if is_native else call("submit_output", m0="a"))
    assert engine.turn("go", output_schema=schema).completed()[-1]["output"] == {"m0": "a"}
    assert (fake.requests[0].output_schema is not None) == is_native


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
def test_so_does_one_that_it_refuses(engine, fake):
    fake.objection = lambda request: (
        request.output_schema and HttpError(400, "The compiled grammar is too large.")
    )
    fake.queue(call("submit_output", m0="a"))
    events = engine.turn("go", output_schema=closed({"m0": {"type": "string"}})).completed()
    assert (events[-1]["output"], len(fake.objected)) == ({"m0": "a"}, 1)
