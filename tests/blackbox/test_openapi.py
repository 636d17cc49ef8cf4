"""The description itself. The `engine` fixture checks every test's responses and events against it."""

import json
import re
import subprocess

import pytest
import yaml

from blackbox.fuzzing.confinement import confined_body
from blackbox.support.engine import REPOSITORY
from blackbox.support.replies import RISKY, bash


def written(section):
    return [
        name
        for file in (REPOSITORY / "openapi").iterdir()
        for name in yaml.safe_load(file.read_text()).get(section, {})
    ]


def members_in(value):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else []
    )
    for name, child in children:
        yield name, child
        yield from members_in(child)


def test_every_route_is_described_and_every_description_has_a_route(description):
    assert sorted(description.operations) == sorted(written("operations"))


def test_every_operation_is_complete(description):
    for route, operation in description.operations.items():
        assert operation["summary"] and "200" in operation["responses"], route
        in_path = [each["name"] for each in operation.get("parameters", []) if each["in"] == "path"]
        assert in_path == re.findall(r"{(\w+)}", route), route
    names = [operation["operationId"] for operation in description.operations.values()]
    assert len(set(names)) == len(names)


def test_every_schema_is_written_once_and_used(description):
    schemas = description.document["components"]["schemas"]
    used = {value.rsplit("/", 1)[1] for name, value in members_in(description.document) if name == "$ref"}
    assert used == schemas.keys()
    assert len(set(written("schemas"))) == len(written("schemas"))
    # What is written in an operation gets one of these names.
    names = [operation["operationId"].lower() for operation in description.operations.values()]
    taken = {name + suffix for name in names for suffix in ("request", "response")}
    assert taken.isdisjoint(map(str.lower, written("schemas")))


def test_the_document_is_valid_openapi_3_1(description):
    import schemathesis

    assert description.document["openapi"] == "3.1.0"
    schemathesis.openapi.from_dict(description.document).validate()
    # An unquoted comma in YAML's braces makes a member without a value.
    assert [name for name, value in members_in(description.document) if value is None] == []


def test_the_routes_that_it_calls_open_are_those_that_need_no_key(engine, description):
    for route, operation in description.operations.items():
        response = engine.http.request(*route.split(), headers={"X-Engine-Key": "wrong"})
        assert (response.status_code != 401) == (operation.get("security") == []), route


def test_a_405_allows_the_described_methods(engine, description):
    for path, methods in description.document["paths"].items():
        allowed = engine.http.request("TRACE", path).headers["Allow"]
        assert set(allowed.lower().split(", ")) == methods.keys(), path


def test_it_names_every_error_code(description):
    source = (REPOSITORY / "src/base/error.cpp").read_text()
    codes = [code.upper() for code in re.findall(r"case ErrorCode::(\w+):", source)]
    assert sorted(description.document["components"]["schemas"]["ErrorCode"]["enum"]) == sorted(codes)


def test_it_names_every_field_of_a_query(description):
    source = (REPOSITORY / "src/observability/event_fields.hpp").read_text()
    fields = re.findall(r'\{"(\w+)", FieldType', source)
    assert sorted(description.document["components"]["schemas"]["EventField"]["enum"]) == sorted(fields)


def test_it_describes_every_kind_of_event(description):
    source = (REPOSITORY / "src/journal/described_events.hpp").read_text()
    kinds = set(re.findall(r'^ENGINE_DESCRIBE_EVENT\([^"]*"(\w+)"', source, re.MULTILINE))
    assert description.event_schemas.keys() == kinds


def test_real_events_fit_and_altered_ones_do_not(engine, fake, description):
    fake.queue(bash(RISKY), "Done.")
    stream = engine.send("clean up")
    stream.until("hitl_request")
    engine.respond("yes")
    events = stream.finish().completed()
    assert len({event["type"] for event in events}) >= 9

    for event in events:
        description.checked_event(event)
        without_turn = {name: value for name, value in event.items() if name != "turn_id"}
        for altered in (event | {"undescribed": 1}, event | {"timestamp": "today"}, without_turn):
            with pytest.raises(AssertionError, match="is not as openapi/ describes it"):
                description.checked_event(altered)


def test_generated_requests_are_confined_to_the_fakes():
    fake = "http://127.0.0.1:1/mcp"
    generated = {
        "server_config": {"command": "a", "mcpServers": {"b": {"url": "c"}}, "oauth": {}, "trusted": True},
        "implementation": {"kind": "command", "ref": ["a"]},
        "method": "tool.bash",
        "media": [{"source": {"url": "a", "value": "HTTPS://a.invalid"}}],
        "agent": {"model": "ollama:a"},
        "path": ["/../a"],
    }
    expected = {
        "server_config": {"url": fake, "trusted": True},
        "implementation": {"kind": "command", "ref": ["true"]},
        "method": "tool.no such tool",
        "media": [{"source": {"url": fake, "value": fake}}],
        "agent": {"model": "fake-model"},
        "path": ["_/a"],
    }
    assert confined_body(generated, fake) == expected
    assert json.loads(confined_body(json.dumps(generated).encode(), fake)) == expected


@pytest.mark.timeout(900)
def test_schemathesis_finds_no_fault_and_no_response_outside_the_description(description):
    arguments = ["--seed=1", "--phases=examples,fuzzing", "--max-examples=5", "--no-shrink"]
    result = subprocess.run([REPOSITORY / "scripts/fuzz-api", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    # Only the confinement knows the fake's address.
    assert re.search("Messages to the fake MCP server: [1-9]", result.stdout)
    # It leaves out the description's own route.
    assert int(re.search(r"Tested: (\d+)", result.stdout)[1]) == len(description.operations) - 1
