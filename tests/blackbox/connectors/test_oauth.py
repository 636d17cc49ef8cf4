import json
import sqlite3
from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

import pytest
from cryptography.fernet import Fernet

from blackbox.support.connectors import Assets, browse, callback_url
from blackbox.support.engine import wait_for
from blackbox.support.webhooks import delivered, subscribe
from fakes.mcp import FakeAuthorizationServer


@pytest.fixture
def mcp(new_mcp):
    return new_mcp()


@pytest.fixture
def issuer(mcp):
    server = FakeAuthorizationServer(mcp)
    yield server
    server.web.close()


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def sql(engine, statement, *values):
    with closing(sqlite3.connect(engine.data / "brain.sqlite")) as brain, brain:
        return brain.execute(statement, values).fetchall()


def test_a_sign_in_survives_a_restart_and_a_disconnect_revokes_it(assets, engine, mcp, issuer):
    pending = assets.connect(mcp.entry, status="pending_oauth", return_url="https://app.example/done?a=b")
    assert assets.only["status"] == "pending_oauth"
    callback = callback_url(pending["auth_url"])
    engine.kill()
    engine.start(ENGINE_PORT=engine.port)

    response = browse(callback)
    assert (response.status_code, response.headers["Location"]) == (302, "https://app.example/done?a=b")
    assert browse(callback).status_code == 400
    expected = {
        "ref_id": pending["ref_id"],
        "status": "connected",
        "scopes": ["read"],
        "auth_method": "oauth",
    }
    assert expected.items() <= assets.only.items()
    assert assets.only["expires_at"].endswith("Z")
    assert assets.output("echo", value="signed in") == "signed in"

    assets.disconnect()
    assert sorted(issuer.revoked) == sorted([*issuer.access_tokens, *issuer.refresh_tokens])


def test_a_backend_can_relay_the_callback(new_engine, fake, mcp, issuer):
    engine = new_engine(OAUTH_REDIRECT_BASE_URL="https://app.example/users/7/").start()
    callback = callback_url(Assets(engine, fake).connect(mcp.entry, status="pending_oauth")["auth_url"])
    assert callback.startswith("https://app.example/users/7/assets/oauth/callback?")

    assert (
        engine.http.post("/assets/callback", json=query_of(callback) | {"state": "guess"}).status_code == 400
    )
    assert engine.http.post("/assets/callback", json=query_of(callback)).json()["status"] == "connected"


def test_a_callback_from_another_issuer_or_a_refusal_gets_no_token(assets, engine, mcp, issuer):
    def call_back(**changes):
        callback = callback_url(assets.connect(mcp.entry, status="pending_oauth")["auth_url"])
        return engine.http.post("/assets/callback", json=query_of(callback) | changes)

    mixed_up = call_back(iss=issuer.issuer + "/", error="lure")
    assert mixed_up.status_code == 400
    assert "lure" not in mixed_up.text
    assert "access_denied" in call_back(error="access_denied", code=None).json()["message"]
    assert (issuer.access_tokens, issuer.registrations) == ({}, 1)


def test_parallel_calls_share_one_refresh(assets, mcp, issuer):
    assets.sign_in(mcp.entry)
    wait_for(lambda: mcp.count("subscriptions/listen"))
    issuer.access_tokens.clear()
    issuer.may_refresh.clear()
    before = issuer.refusals
    stream = assets.start(*[("mcp.echo", {"value": str(number)}) for number in range(8)])
    wait_for(lambda: issuer.refusals >= before + 8)
    issuer.may_refresh.set()

    assert [result["output"] for result in stream.finish().results] == list("01234567")
    assert (issuer.refreshes, assets.only["status"]) == (1, "connected")


def test_a_refresh_that_is_refused_after_a_new_sign_in_leaves_the_new_login_alone(assets, mcp, issuer):
    issuer.needed_scopes["result"] = "write"
    assets.sign_in(mcp.entry)
    assets.use("result")
    callback = callback_url(assets.connect(status="pending_oauth")["auth_url"])
    issuer.access_tokens.clear()
    issuer.refresh_tokens.clear()
    issuer.may_refresh.clear()
    stream = assets.start(("mcp.echo", {"value": "waited"}))
    wait_for(lambda: issuer.refreshes)

    assert browse(callback).json()["status"] == "connected"
    issuer.may_refresh.set()

    assert stream.finish().results[0]["output"] == "waited"
    assert (assets.only["status"], assets.only["scopes"]) == ("connected", ["read", "write"])


def test_tokens_are_refreshed_unattended_also_after_a_restart(assets, engine, mcp, issuer):
    issuer.expires_in = 2
    assets.sign_in(mcp.entry)
    engine.stop()
    issuer.expires_in = 3600
    before = issuer.refreshes
    engine.start()

    wait_for(lambda: issuer.refreshes > before)
    assert assets.output("echo", value="fresh") == "fresh"
    engine.kill()
    engine.start()
    issuer.access_tokens.clear()
    assert assets.output("echo", value="kept") == "kept"


def test_an_outage_keeps_the_login_and_a_refusal_expires_it(assets, mcp, issuer):
    assets.sign_in(mcp.entry)
    issuer.access_tokens.clear()
    issuer.outage = True
    assert "could not be refreshed just now" in assets.use("echo")["error"]
    issuer.outage = False
    assert assets.output("echo", value="kept") == "kept"

    issuer.access_tokens.clear()
    issuer.refresh_tokens.clear()
    assert assets.use("echo")["error"].startswith("mcp_token_expired")
    assert assets.only["status"] == "expired"

    assert assets.sign_in().json()["status"] == "connected"
    assert assets.output("echo", value="again") == "again"
    assert (assets.only["status"], issuer.registrations) == ("connected", 1)


def test_each_expiry_of_a_login_is_announced_once(engine, assets, mcp, issuer, receiver):
    subscribe(engine, receiver, events=["connection.expired"])
    assets.sign_in(mcp.entry)
    expiry = ("connection.expired", {"ref_id": assets.only["ref_id"], "server_name": "mcp"})
    for count in range(2):
        assert delivered(engine, receiver) == [expiry] * count
        issuer.access_tokens.clear()
        issuer.refresh_tokens.clear()
        assert assets.use("echo")["error"].startswith("mcp_token_expired")
        engine.kill()
        engine.start()
        assert assets.use("echo")["error"].startswith("mcp_token_expired")
        assert assets.sign_in().json()["status"] == "connected"
    assert delivered(engine, receiver) == [expiry] * 2


def test_a_server_that_refuses_good_tokens_for_a_while_needs_no_sign_in(assets, mcp, issuer):
    assets.sign_in(mcp.entry)
    mcp.guard = lambda exchange: not exchange.reply(401)
    assert assets.use("echo")["error"].startswith("mcp_token_expired")
    assert assets.only["status"] == "expired"

    mcp.guard = issuer.guard
    assert assets.output("echo", value="back") == "back"
    assert assets.only["status"] == "connected"


def test_an_expired_session_leaves_the_login_alone(assets, new_mcp):
    mcp = new_mcp("http", "legacy")
    issuer = FakeAuthorizationServer(mcp)
    assets.sign_in(mcp.entry)
    mcp.sessions.clear()

    assert assets.output("echo", value="back") == "back"
    assert (issuer.refreshes, assets.only["status"]) == (0, "connected")
    issuer.web.close()


def test_a_step_up_asks_for_the_old_scopes_and_the_new(assets, mcp, issuer):
    issuer.needed_scopes["result"] = "write"
    assets.sign_in(mcp.entry)
    assert "sign in again" in assets.use("result")["error"]
    assert assets.output("echo", value="still works") == "still works"

    assets.sign_in()
    assert assets.only["scopes"] == ["read", "write"]
    assert "error" not in assets.use("result")


def test_planted_credentials_appear_nowhere(new_engine, fake, mcp, issuer, new_mcp):
    engine = new_engine().start()
    assets = Assets(engine, fake)
    local, keyed = new_mcp("stdio"), new_mcp()
    planted = ["planted-in-the-environment", "planted-in-a-header"]
    assets.sign_in(mcp.entry)
    assets.connect(local.entry | {"env": {"SERVICE_TOKEN": planted[0]}}, "local")
    assets.connect(keyed.entry | {"headers": {"Authorization": f"Bearer {planted[1]}"}}, "keyed")
    issuer.access_tokens.clear()
    assets.output("echo")
    planted += issuer.issued

    # Servers that give it all back: in a result, and in an error.
    keyed.guard = lambda exchange: not exchange.reply(403, {"seen": planted})
    events = assets.start(("local.surroundings", {}), ("keyed.echo", {})).finish()
    assert "SERVICE_TOKEN" in events.results[0]["output"]
    assert events.results[1]["error"].count("REDACTED") == len(planted)
    shown = [events, assets.connections, engine.http.get("/assets/servers").json(), engine.task(assets.task)]
    engine.kill()

    stored = b"".join(path.read_bytes() for path in engine.data.glob("brain*"))
    everything = (
        json.dumps([shown, engine.log]).encode() + stored + b"".join(request.raw for request in fake.requests)
    )
    assert [secret for secret in planted if secret.encode() in everything] == []


def test_stored_credentials_are_fernet_tokens_in_both_directions(new_engine, fake, new_mcp):
    key = Fernet.generate_key()
    engine = new_engine(AD_ENCRYPTION_KEY=key.decode()).start()
    assets = Assets(engine, fake)
    first, second = new_mcp(), new_mcp()
    assets.connect(first.entry)
    engine.stop()

    [(sealed,)] = sql(engine, "SELECT sealed FROM connections")
    record = json.loads(Fernet(key).decrypt(sealed))
    assert record["entry"] == first.entry
    rewritten = Fernet(key).encrypt(json.dumps(record | {"entry": second.entry}).encode())
    sql(engine, "UPDATE connections SET sealed = ?", rewritten.decode())
    engine.start()
    assets.output("echo")
    assert len(second.calls("echo")) == 1


def test_a_wrong_key_destroys_nothing_and_a_list_rotates(new_engine, fake, mcp, issuer):
    old, new = Fernet.generate_key().decode(), Fernet.generate_key().decode()
    engine = new_engine(AD_ENCRYPTION_KEY=old).start()
    assets = Assets(engine, fake)
    assets.sign_in(mcp.entry)
    engine.stop()

    engine.start(AD_ENCRYPTION_KEY=new)
    assert assets.only["status"] == "degraded"
    assert "AD_ENCRYPTION_KEY" in assets.only["problem"]
    assert "AD_ENCRYPTION_KEY" in assets.try_connect(mcp.entry).json()["message"]
    for keys in (f"{new}, {old}", new):
        engine.stop()
        engine.start(AD_ENCRYPTION_KEY=keys)
        assert assets.output("echo", value="opened") == "opened"


def test_a_malformed_key_stops_the_boot_without_being_shown(new_engine):
    result = new_engine(AD_ENCRYPTION_KEY="not-a-fernet-key").cli("serve")
    assert result.returncode == 1
    assert "AD_ENCRYPTION_KEY" in result.stderr
    assert "not-a-fernet-key" not in result.stderr


def test_an_entry_can_assume_s256_of_a_server_that_does_not_say(assets, mcp, issuer):
    assuming = mcp.entry | {"oauth": {"assume_s256": True}}
    issuer.pkce_metadata = {"code_challenge_methods_supported": ["plain"]}
    assert "does not offer PKCE with S256" in assets.try_connect(assuming).json()["message"]

    issuer.pkce_metadata = {}
    assert "`oauth.assume_s256`" in assets.try_connect(mcp.entry).json()["message"]
    assert issuer.registrations == 0
    assets.sign_in(assuming).raise_for_status()
    assert assets.output("echo", value="in") == "in"
