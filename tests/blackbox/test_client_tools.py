"""`client_tools` of POST /execute."""

import pytest

from blackbox.support.examples import EXAMPLES, REFUND
from blackbox.support.replies import call


@pytest.mark.parametrize(
    ("tool", "kinds"),
    [
        ({"name": "own"}, ["client_tool"]),
        ({"name": "own", "requires_permission": True}, ["permission", "client_tool"]),
        # The catalog's tool of this name asks on every call.
        ({"name": "refund_order"}, ["permission", "client_tool"]),
    ],
)
def test_they_last_for_a_turn_and_ask_where_they_should(new_engine, fake, tool, kinds):
    engine = new_engine(CATALOG_DIR=EXAMPLES / "support/catalog").start()
    fake.queue(call(tool["name"], **REFUND), "Done.", "Again.")
    stream = engine.send("Refund it", agent="support", client_tools=[tool])
    for kind in kinds:
        assert stream.until("hitl_request")["kind"] == kind
        engine.respond("yes")
    assert stream.finish().completed().results[0]["output"] == "yes"
    engine.turn("More").completed()
    assert "own" not in fake.requests[-1].tool_names


def test_a_flawed_one_is_refused_by_its_place(engine):
    for tools, field in [
        ([{"name": "bash"}], "client_tools[0].name"),
        ([{"name": "a"}, {"name": "a"}], "client_tools[1].name"),
        ([{"name": "a", "input_schema": {"type": "nothing"}}], "client_tools[0].input_schema"),
        ([{"name": f"a{number}"} for number in range(129)], "client_tools"),
    ]:
        response = engine.http.post(
            "/execute", json={"task_id": "task", "message": "Hi", "client_tools": tools}
        )
        assert (response.status_code, response.json()["details"]["field"]) == (422, field)
