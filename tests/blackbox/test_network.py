"""Commands reach the network only through the Engine's proxy, on servers of the test's own."""

import base64
import os
import shutil
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from blackbox.support.catalog import create_skill, rpc
from blackbox.support.engine import wait_for
from blackbox.support.processes import processes_with
from blackbox.support.replies import call, until_exists
from blackbox.support.rewind import rewind, work
from blackbox.support.tools import Tools
from fakes.packages import GREETING, HOST, PackageHost
from fakes.web import Page

# The command, and how it reports a refusal by itself.
CLIENTS = {
    "curl": (f"curl -fsS --cacert ca.pem https://{HOST}/greeting.txt", "403"),
    "curl without TLS": (f"curl -sS --fail-with-body http://{HOST}/greeting.txt", "did not pass this on"),
    "git": (
        f"git -c http.sslCAInfo=$PWD/ca.pem clone -q https://{HOST}/greeter.git && cat greeter/greeting.txt",
        "403",
    ),
    "pip": (
        f"python3 -m pip install --disable-pip-version-check --retries 1 --cert ca.pem -i https://{HOST}/simple"
        " --target site greeter && cat site/greeter.txt",
        "403",
    ),
    "npm": (
        f"npm install --no-audit --no-update-notifier --fetch-retries 0 --cafile ca.pem --registry https://{HOST}/npm/"
        " --prefix . greeter && cat node_modules/greeter/greeting.txt",
        "403",
    ),
}


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    with closing(PackageHost(tmp_path_factory.mktemp("packages"))) as host:
        yield host


@pytest.fixture
def behind_proxy(new_engine, packages):
    packages.proxied.clear()
    proxy = "http://user:proxy-password@{}:{}".format(*packages.proxy_address)
    engine = new_engine(http_proxy=proxy, https_proxy=proxy, SUBPROCESS_SCRUB_MODE="off").start()
    shutil.copy(packages.certificate, engine.workspace / "ca.pem")
    return engine


@pytest.fixture
def engine(new_engine, site):
    site.pages["/page"] = Page("the page")
    return new_engine(**site.env()).start()


@pytest.fixture
def start(fake):
    def send(engine, command, task_id="task", fields=None, **arguments):
        fake.queue(call("bash", command=command, **arguments), "Done.")
        return engine.send("go", task_id, **fields or {})

    return send


def fetch(site, host="docs.localhost", options=""):
    """Names below `localhost` lead to the site, and need permission."""
    return f"curl -fsS --noproxy '' {options} {site.url('/page', host)}"


def answer(engine, stream, text, task_id="task", **fields):
    """Answers the turn's one request. Returns that and the call's result."""
    request = stream.until("hitl_request")
    engine.respond(text, task_id, **fields).raise_for_status()
    return request, result_of(stream, requests=1)


def result_of(stream, requests=0):
    events = stream.finish().completed()
    assert len(events.of("hitl_request")) == requests
    return events.results[0]


def decisions(engine, count):
    def logged():
        found = [entry["extra"] for entry in engine.log if entry["message"] == "network_decision"]
        return len(found) >= count and found

    return [(each["host"], each["granted"], each["source"]) for each in wait_for(logged)]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_fails_clearly_after_a_refusal_and_fetches_after_one_approval(
    behind_proxy, packages, start, client
):
    engine = behind_proxy
    command, complaint = CLIENTS[client]

    request, refused = answer(
        engine, start(engine, command, "refusing"), "no", "refusing", feedback="not there"
    )
    own_output, note = refused["output"].split("[network: ")
    assert HOST in request["question"]
    assert refused["error"].startswith("command_failed")
    assert complaint in own_output
    assert (
        note.startswith(f"no connection to {HOST}")
        and "the user refused this call and said: not there" in note
    )
    assert packages.proxied == []

    _, fetched = answer(engine, start(engine, command), "yes")
    assert GREETING in fetched["output"] and "error" not in fetched, fetched
    assert decisions(engine, 2) == [(HOST, False, "prompt"), (HOST, True, "prompt")]
    wait_for(lambda: "permission for a host denied (prompt)" in engine.cli("trace", "refusing").stdout)


def test_the_upstream_proxy_gets_its_password_and_the_command_does_not(behind_proxy, packages, start, fake):
    command = f"{CLIENTS['curl'][0]} && curl -fsS http://{HOST}/greeting.txt && env"
    result = result_of(start(behind_proxy, command, fields={"preapproved": ["bash"]}))

    credentials = "Basic " + base64.b64encode(b"user:proxy-password").decode()
    assert packages.proxied == [("CONNECT", f"{HOST}:443", credentials), ("GET", HOST, credentials)]
    assert result["output"].startswith(GREETING * 2)
    assert "proxy-password" not in fake.requests[-1].results[-1].text


def test_a_host_that_cannot_be_reached_is_named(behind_proxy, start):
    result = result_of(start(behind_proxy, "curl -sS https://other.test/", fields={"preapproved": ["bash"]}))

    assert "502" in result["output"]
    assert "[network: no connection to other.test: other.test could not be reached" in result["output"]


@pytest.mark.parametrize("options", ["", "--proxytunnel"])
def test_an_allowlisted_host_passes_unasked(engine, site, start, options):
    result = result_of(start(engine, f"curl -fsS {options} {site.url('/page')}"))

    assert result["output"] == "the page\n[exit code 0]"
    assert decisions(engine, 1) == [("127.0.0.1", True, "allowlist")]


def test_a_yes_holds_for_its_host_and_task_even_after_a_restart(engine, fake, site, start):
    several_at_once = f"for n in 1 2 3 4; do {fetch(site)} & done; wait"
    assert answer(engine, start(engine, several_at_once), "yes")[1]["output"].count("the page") == 4
    answer(engine, start(engine, fetch(site, "other.localhost")), "no")
    answer(engine, start(engine, fetch(site), "second"), "no", "second")
    engine.stop()
    engine.log.clear()
    engine.start()

    assert "the page" in result_of(start(engine, fetch(site)))["output"]
    other = call("bash", command=fetch(site, "other.localhost"))
    fake.queue(other, other, "Done.")
    stream = engine.send("go")
    answer(engine, stream, "no")
    assert "refused it since their last message" in stream.events.results[1]["output"]
    assert decisions(engine, 3) == [
        ("docs.localhost", True, "remembered"),
        ("other.localhost", False, "prompt"),
        ("other.localhost", False, "remembered"),
    ]
    assert len(site.visits) == 5


def test_a_job_is_asked_about_again_after_the_next_message(engine, fake, site):
    tools = Tools(engine, fake)
    job = tools.start_job(f"{fetch(site)}; echo refused; {until_exists('again')}; {fetch(site)}")
    answer(engine, tools.start("job", action="output", id=job, until="refused"), "no")

    stream = tools.start("job", action="output", id=job, wait_seconds=60)
    stream.until("tool_call")
    (engine.workspace / "again").touch()
    assert "the page" in answer(engine, stream, "yes")[1]["output"]


def test_rpc_gives_the_result_of_a_command_that_was_refused_a_host(engine, site):
    create_skill(engine, "fetcher", scripts={"run.sh": f"echo once >> log; {fetch(site)}"})
    response = rpc(engine, "tool.bash", command=f"echo once >> log; echo done; {fetch(site)}")

    assert response.json()["result"].startswith("done\n")
    assert "[network: no connection to docs.localhost" in response.json()["result"]
    assert "/execute" not in response.text
    assert rpc(engine, "skill.fetcher").json()["error"].startswith("command_failed")
    assert (engine.workspace / "log").read_text() == "once\n" * 2
    assert site.visits == []


def test_an_unattended_turn_is_refused(engine, site, start):
    result = result_of(start(engine, fetch(site), fields={"approvals": "deny"}))

    assert "nobody is there to give it" in result["output"]
    assert site.visits == []


@pytest.mark.parametrize("options", ["", "--proxytunnel"])
def test_the_address_policy_outranks_an_approval(new_engine, site, start, options):
    engine = new_engine().start()

    by_address = result_of(start(engine, fetch(site, "127.0.0.1", options)))
    _, by_name = answer(engine, start(engine, fetch(site, options=options)), "yes")

    for result in by_address, by_name:
        assert "is at the loopback address" in result["output"]
    assert site.visits == []
    assert decisions(engine, 3) == [
        ("127.0.0.1", False, "address_policy"),
        ("docs.localhost", True, "prompt"),
        ("docs.localhost", False, "address_policy"),
    ]


def test_a_command_that_ignores_the_proxy_reaches_nothing(engine, site, fake):
    tools = Tools(engine, fake)

    assert "[exit code 7]" in tools.attempt(f"curl -sS --noproxy '*' {site.url('/page')}")
    assert (
        tools.run("tail -n +2 /proc/net/route; awk '{ print $NF }' /proc/net/if_inet6 | grep -vx lo || :")
        == ""
    )
    assert site.visits == []


def test_the_systems_certificates_are_there(engine, fake):
    count = Tools(engine, fake).run(
        "python3 -c 'import ssl; print(len(ssl.create_default_context().get_ca_certs()))'"
    )

    assert int(count) > 0


def paused_command(engine, site, fake, **arguments):
    marker = uuid.uuid4().hex
    fake.queue(call("bash", command=fetch(site, options=f"-A {marker}") + " && true", **arguments))
    stream = engine.send("go")
    stream.until("hitl_request")

    def states():
        return [Path(f"/proc/{pid}/stat").read_text().split()[2] for pid in processes_with(marker)]

    wait_for(lambda: states() == ["T", "T"])
    return stream, marker


def test_a_prompt_pauses_the_command_and_its_timeout(engine, site, start, fake):
    stream, _ = paused_command(engine, site, fake, timeout_seconds=5)
    later = result_of(start(engine, "sleep 600", "later", timeout_seconds=5))
    assert later["error"].startswith("timeout")

    fake.queue("Done.")
    engine.respond("yes").raise_for_status()

    assert result_of(stream, requests=1)["output"] == "the page\n[exit code 0]"


def test_the_timeout_runs_again_after_the_answer(engine, site, start):
    _, result = answer(engine, start(engine, fetch(site) + "; sleep 600", timeout_seconds=5), "yes")

    assert result["error"].startswith("timeout")


def test_a_cancel_ends_a_paused_command(engine, site, fake):
    stream, marker = paused_command(engine, site, fake)

    engine.cancel()

    assert stream.finish().phases[-1] == "cancelled"
    assert (engine.pending(), processes_with(marker), site.visits) == ([], [], [])


def test_a_crash_ends_a_paused_command_and_withdraws_its_prompt(engine, site, fake):
    stream, marker = paused_command(engine, site, fake)
    engine.kill()
    stream.close()
    wait_for(lambda: not processes_with(marker))
    fake.queue("Done.")

    events = engine.start().replay().finish().completed()

    assert events.results[0]["error"].startswith("outcome_unknown")
    kinds = [event["type"] for event in events]
    assert kinds.index("hitl_resolved") < kinds.index("tool_result")
    assert (engine.pending(), site.visits) == ([], [])


@pytest.mark.parametrize("options", ["", "-H 'Transfer-Encoding: chunked'", "--proxytunnel"])
def test_a_large_body_goes_both_ways_unchanged(new_engine, packages, fake, options):
    address = "{}:{}".format(*packages.plain_address)
    engine = new_engine(NETWORK_ALLOWLIST=address).start()
    body = os.urandom(3_000_000)
    (engine.workspace / "sent").write_bytes(body)

    status = Tools(engine, fake).run(
        f"curl -fsS {options} --data-binary @sent -o back -w '%{{http_code}}' http://{address}/"
    )

    assert status == "201"
    assert (engine.workspace / "back").read_bytes() == body


def test_a_bad_request_gets_a_reason_and_the_proxy_goes_on(engine, site, fake):
    output = Tools(engine, fake).run(rf"""
        send() {{ exec 3<>/dev/tcp/127.0.0.1/${{http_proxy##*:}}; printf "$1" >&3; tail -n 1 <&3; }}
        send 'nonsense\r\n\r\n'
        send 'GET /page HTTP/1.1\r\n\r\n'
        send 'GET {site.url("/page")} HTTP/1.1\r\nLong: %070000d\r\n\r\n'
        send 'POST {site.url("/page")} HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n'
        send 'GET {site.url("/page")} HTTP/1.0\r\nHost: other.localhost\r\n\r\n'
    """)

    expected = ["not valid HTTP", "needs a whole http URL", "not valid HTTP", "32 MiB at most", "the page"]
    for part, line in zip(expected, output.splitlines(), strict=True):
        assert part in line
    assert site.visits == [site.url("/page")]


def test_a_rewind_names_the_hosts_that_commands_reached(engine, fake, site):
    first = work(engine, fake, fetch(site))
    assert rewind(engine, work(engine, fake, "true"))["irreversible"] == []
    [effect] = rewind(engine, first)["irreversible"]
    assert (effect["kind"], effect["host"].partition(":")[0]) == ("network", "docs.localhost")
