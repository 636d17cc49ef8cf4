"""Stored secrets reach their hosts, through the proxy or an `http` tool, and nothing else."""

import base64
import json
import subprocess
from contextlib import closing
from urllib.parse import quote

import pytest

from blackbox.support.catalog import put_tool, rpc
from blackbox.support.engine import wait_for
from blackbox.support.memory import export
from blackbox.support.policy import outcome_of
from blackbox.support.replies import bash, call
from blackbox.support.tools import Tools
from fakes.packages import GREETING
from fakes.private_host import TOKEN, PrivateHost
from fakes.web import Page, json_page, redirect

BEARER = '-H "Authorization: Bearer $REPO_TOKEN"'
CLIENTS = {
    "curl": f"curl -fsS {BEARER} https://HOST/greeting.txt",
    "wget": 'wget -qO- --header "Authorization: Bearer $REPO_TOKEN" https://HOST/greeting.txt',
    "git": "git clone -q https://user:$REPO_TOKEN@HOST/greeter.git && cat greeter/greeting.txt",
    "pip": "python3 -m pip install --disable-pip-version-check --retries 0 -i https://user:$REPO_TOKEN@HOST/simple"
    " --target site greeter && cat site/greeter.txt",
    "npm": "npm install --no-audit --no-update-notifier --fetch-retries 0 --registry https://HOST/npm/"
    " --//HOST/npm/:_authToken=$REPO_TOKEN --prefix . greeter && cat node_modules/greeter/greeting.txt",
}


@pytest.fixture
def host(tmp_path):
    (tmp_path / "host").mkdir()
    with closing(PrivateHost(tmp_path / "host")) as server:
        yield server


def put_secret(engine, *hosts, name="REPO_TOKEN", value=TOKEN):
    return engine.http.put(f"/secrets/{name}", json={"value": value, "hosts": hosts})


@pytest.fixture
def engine(new_engine, host, site):
    allowed = f"{host.address},{site.address},other.localhost:{host.port}"
    engine = new_engine(NETWORK_ALLOWLIST=allowed, SSL_CERT_FILE=host.certificate).start()
    put_secret(engine, host.address).raise_for_status()
    return engine


@pytest.fixture
def tools(engine, fake):
    return Tools(engine, fake)


def assert_is_nowhere(engine, fake):
    """Looks at the model's requests, all that clients can read, the log, and all of the Engine's files."""
    read = [engine.http.get(path).content for path in ["/secrets", "/tools", "/tasks/task", "/admin/backup"]]
    shown = json.dumps([engine.replay().finish(), export(engine), engine.log, engine.stderr]).encode()
    files = [file.read_bytes() for file in engine.folder.rglob("*") if file.is_file()]
    everything = b"".join([*read, shown, *files, *(request.raw for request in fake.requests)])
    encoded = [base64.b64encode(TOKEN[start : start + 24].encode()).decode() for start in range(3)]
    for spelling in [TOKEN, quote(TOKEN, safe=""), TOKEN.encode().hex(), *encoded]:
        assert spelling.encode() not in everything, spelling


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_authenticates_with_a_placeholder(engine, fake, host, tools, client):
    assert tools.run(CLIENTS[client].replace("HOST", host.address)).count(GREETING) == 1
    assert f"$REPO_TOKEN for {host.address}" in fake.requests[-1].tools[0].description
    assert_is_nowhere(engine, fake)


def test_git_pushes_a_large_commit_after_a_restart(engine, fake, host, tools):
    tools.run(CLIENTS["git"].replace("HOST", host.address))
    engine.kill()
    engine.start()
    tools.run(
        "cd greeter; head -c 3000000 /dev/urandom > large; git add .; git commit -qm Large; git push -q"
    )
    pushed = subprocess.run(
        ["git", "show", "HEAD:large"], cwd=host.folder / "greeter.git", capture_output=True
    )
    assert pushed.stdout == (engine.workspace / "greeter/large").read_bytes()
    assert_is_nowhere(engine, fake)


def test_an_echo_of_the_secret_never_enters_the_sandbox(engine, fake, host, tools):
    tools.run(f"""
        for path in echo echo-gzip; do
          curl -fsS -i --compressed {BEARER} -d "$REPO_TOKEN" https://{host.address}/$path >> echoed
        done
        curl -fsS -u "user:$REPO_TOKEN" https://{host.address}/echo >> echoed
        env > variables; cp "$SSL_CERT_FILE" trusted; ls -a "${{SSL_CERT_FILE%/*}}" > beside
    """)
    echoed = (engine.workspace / "echoed").read_text()
    assert echoed.count("end") == 3 and echoed.count("Bearer " + "*" * len(TOKEN)) == 3
    # A body goes as it is.
    assert echoed.count("ENGINE-PLACEHOLDER") == 2
    assert [headers["Authorization"] for _, headers in host.received[:2]] == [f"Bearer {TOKEN}"] * 2
    assert "KEY-----" not in (engine.workspace / "trusted").read_text()
    assert (engine.workspace / "beside").read_text().split() == [".", "..", "certificates.pem", "wgetrc"]
    assert_is_nowhere(engine, fake)


def test_the_secret_goes_to_no_other_host(engine, host, site, tools):
    site.pages["/page"] = Page("the page")
    other = f"other.localhost:{host.port}"
    seen = tools.attempt(f"""
        get() {{ curl -sS -o /dev/null -w '%{{http_code}} ' --noproxy '' {BEARER} "$@"; }}
        get https://{other}/greeting.txt
        get --location-trusted 'https://{host.address}/redirect?https://{other}/greeting.txt'
        get --location-trusted 'https://{host.address}/redirect?{site.url("/page")}'
        get -H 'Host: {other}' https://{host.address}/greeting.txt
        get --request-target https://{other}/greeting.txt https://{host.address}
    """)
    assert seen.startswith("401 401 200 421 421")
    assert {headers["Host"] for _, headers in host.received if TOKEN in str(headers)} == {host.address}
    assert "ENGINE-PLACEHOLDER" in site.received[0][0]["Authorization"]


def test_an_untrusted_server_is_sent_nothing(new_engine, fake, host):
    engine = new_engine(NETWORK_ALLOWLIST=host.address).start()
    put_secret(engine, host.address).raise_for_status()
    seen = Tools(engine, fake).attempt(f"curl -kfsS {BEARER} https://{host.address}/greeting.txt")
    assert "502" in seen and "certificate" in seen and host.received == []


def test_a_secret_opens_no_host_and_is_gone_once_deleted(new_engine, fake, host):
    engine = new_engine(NETWORK_ALLOWLIST=host.address, SSL_CERT_FILE=host.certificate).start()
    put_secret(engine, "git.localhost", host.address).raise_for_status()
    assert outcome_of(engine, fake, bash(f"curl --noproxy '' https://git.localhost:{host.port}/")) == "asked"
    tools = Tools(engine, fake)
    placeholder = tools.run("echo $REPO_TOKEN")
    assert [engine.http.delete("/secrets/REPO_TOKEN").status_code for _ in range(2)] == [200, 404]
    assert "401" in tools.attempt(f"curl -kfsS -u user:{placeholder} https://{host.address}/greeting.txt")
    assert engine.http.get("/secrets").json() == []


@pytest.mark.parametrize(
    ("name", "value", "hosts", "field"),
    [
        ("PATH", TOKEN, ["a.test"], "name"),
        ("1A", TOKEN, ["a.test"], "name"),
        ("A", "short", ["a.test"], "value"),
        ("A", TOKEN + "\r\nX: y", ["a.test"], "value"),
        ("A", TOKEN, [], "hosts"),
        ("A", TOKEN, ["*"], "hosts"),
        ("A", TOKEN, ["*.com"], "hosts"),
        ("A", TOKEN, ["https://a.test/"], "hosts"),
    ],
)
def test_an_unusable_secret_is_refused_without_being_quoted(new_engine, name, value, hosts, field):
    engine = new_engine().start()
    refused = put_secret(engine, *hosts, name=name, value=value)
    assert (refused.status_code, refused.json()["details"]["field"]) == (422, field)
    assert TOKEN not in refused.text and engine.http.get("/secrets").json() == []


def test_secrets_follow_the_encryption_key(new_engine):
    old, new = (base64.urlsafe_b64encode(bytes([byte]) * 32).decode() for byte in (1, 2))
    engine = new_engine(AD_ENCRYPTION_KEY=old).start()
    put_secret(engine, "a.test").raise_for_status()
    for keys, is_locked in [(new, True), (f"{new},{old}", False), (new, False)]:
        engine.stop()
        [listed] = engine.start(AD_ENCRYPTION_KEY=keys).http.get("/secrets").json()
        assert (listed["name"], listed["hosts"], listed["locked"]) == ("REPO_TOKEN", ["a.test"], is_locked)


def test_a_generated_encryption_key_is_kept_private_and_masked(new_engine, fake):
    engine = new_engine(AD_ENCRYPTION_KEY=None).start()
    put_secret(engine, "a.test").raise_for_status()
    engine.kill_and_restart()
    file = engine.data / "encryption.key"
    fake.queue(f"It is {file.read_text().strip()}.")

    assert [listed["locked"] for listed in engine.http.get("/secrets").json()] == [False]
    assert file.stat().st_mode & 0o777 == 0o600
    assert engine.turn("go").completed().text == "It is [REDACTED:engine-credential]."


def test_the_agent_asks_for_a_secret_that_it_never_sees(engine, fake, host):
    engine.http.delete("/secrets/REPO_TOKEN").raise_for_status()
    wish = call("request_secret", name="REPO_TOKEN", hosts=[host.address], reason="To read the greeting.")
    fake.queue(wish, wish, bash(CLIENTS["curl"].replace("HOST", host.address)), wish, "Done.")
    stream = engine.send("go")
    assert host.address in stream.until("hitl_request", kind="secret")["question"]
    engine.respond("no").raise_for_status()
    request = stream.until("hitl_request", kind="secret")
    engine.kill()
    engine.start()
    assert engine.respond("short").status_code == 422
    for _ in range(2):
        engine.respond(TOKEN, request_id=request["request_id"], feedback=f"It is {TOKEN}.").raise_for_status()

    declined, stored, fetched, again = engine.replay().finish().completed().results
    assert declined["error"].startswith("no_answer") and stored["output"] == again["output"]
    assert fetched["output"].startswith(GREETING)
    assert_is_nowhere(engine, fake)


def http_tool(engine, url, **ref):
    headers = {"Authorization": "Bearer ${REPO_TOKEN}"}
    put_tool(engine, "api", "http", {"url": url, "headers": headers, **ref}).raise_for_status()


def test_an_http_tool_calls_the_api_with_the_secret_and_a_key_for_each_call(engine, fake, host, tools):
    http_tool(engine, f"https://{host.address}/echo/{{order}}")
    results = [tools.result("api", order="a/b?c", cents=5) for _ in range(2)]
    assert '{"cents":5}' in results[0]["output"]
    assert [path for path, _ in host.received] == ["/echo/a%2Fb%3Fc"] * 2
    assert {headers["Authorization"] for _, headers in host.received} == {f"Bearer {TOKEN}"}
    assert len({headers["Idempotency-Key"] for _, headers in host.received}) == 2
    assert tools.result("api", order="..")["error"].startswith("invalid_input")
    assert_is_nowhere(engine, fake)


def test_an_http_tool_keeps_to_its_hosts_and_the_address_policy(new_engine, engine, fake, site, tools):
    site.pages |= {"/orders": json_page([]), "/moved": redirect(site.url("/orders"))}
    http_tool(engine, site.url("/orders"), method="GET")
    assert "may not go to" in tools.result("api")["error"]
    put_secret(engine, site.address).raise_for_status()
    assert rpc(engine, "tool.api", q="a b").json() == {"result": "[]"}
    assert outcome_of(engine, fake, call("api"), permissions={"deny": ["network(127.0.0.1)"]}) == "denied"
    http_tool(engine, site.url("/moved"))
    assert "302" in tools.result("api")["error"]

    strict = new_engine().start()
    http_tool(strict, site.url("/orders"), headers={})
    assert "NETWORK_ALLOWLIST" in Tools(strict, fake).result("api")["error"]
    assert site.visits == [site.url("/orders?q=a%20b"), site.url("/moved")]


def test_an_http_call_that_a_crash_cuts_off_is_not_sent_again(engine, fake, site):
    site.pages["/pay"] = Page(stalls=True)
    http_tool(engine, site.url("/pay"), headers={})
    fake.queue(call("api"), "Done.")
    engine.send("go")
    wait_for(lambda: site.visits)
    engine.kill()
    assert engine.start().replay().finish().completed().results[0]["error"].startswith("outcome_unknown")
    assert len(site.visits) == 1
