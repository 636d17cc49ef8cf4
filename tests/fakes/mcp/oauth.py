"""An authorization server with PKCE, registration, single-use refresh tokens and revocation."""

import base64
import hashlib
import json
import secrets
import threading
from urllib.parse import parse_qsl, urlencode, urlsplit

from .web import WebServer


class FakeAuthorizationServer:
    """Protects `resource`, a FakeMcp. Everybody who visits /authorize is signed in at once."""

    def __init__(self, resource, expires_in=3600):
        self.resource = resource
        self.expires_in = expires_in
        self.needed_scopes = {}
        self.outage = False
        self.pkce_metadata = {"code_challenge_methods_supported": ["S256"]}
        self.may_refresh = threading.Event()
        self.may_refresh.set()

        self.codes, self.access_tokens, self.refresh_tokens = {}, {}, {}
        self.issued, self.revoked = [], []
        self.refreshes = self.registrations = self.refusals = 0
        self.web = WebServer(self.serve)
        self.issuer = self.web.url
        resource.guard = self.guard

    def guard(self, exchange):
        if exchange.path == "/metadata":
            metadata = {"resource": self.resource.url, "authorization_servers": [self.issuer]}
            exchange.reply(200, metadata | {"scopes_supported": ["read"]})
            return True
        challenge = f'Bearer resource_metadata="{self.resource.web.url}/metadata"'
        scopes = self.access_tokens.get(exchange.headers.get("Authorization", "").removeprefix("Bearer "))
        needed = self.needed_scopes.get(exchange.headers["Mcp-Name"], "read")
        if scopes is None:
            self.refusals += 1
            exchange.reply(401, WWW_Authenticate=challenge)
        elif needed not in scopes.split():
            exchange.reply(403, WWW_Authenticate=f'{challenge}, error="insufficient_scope", scope="{needed}"')
        else:
            return False
        return True

    def serve(self, exchange):
        url = urlsplit(exchange.path)
        form = dict(parse_qsl(url.query or exchange.body.decode()))
        if self.outage:
            self.refreshes += 1
            exchange.reply(503)
        elif url.path == "/.well-known/oauth-authorization-server":
            endpoints = {
                "authorization": "authorize",
                "token": "token",
                "registration": "register",
                "revocation": "revoke",
            }
            metadata = {f"{name}_endpoint": f"{self.web.url}/{path}" for name, path in endpoints.items()}
            exchange.reply(200, metadata | {"issuer": self.web.url} | self.pkce_metadata)
        elif url.path == "/register":
            self.registrations += 1
            self.client_secret = self.issue()
            exchange.reply(
                201,
                json.loads(exchange.body)
                | {
                    "client_id": "client",
                    "client_secret": self.client_secret,
                    "token_endpoint_auth_method": "client_secret_post",
                },
            )
        elif url.path == "/authorize":
            code = secrets.token_hex()
            self.codes[code] = form
            query = urlencode({"code": code, "state": form["state"], "iss": self.web.url})
            exchange.reply(302, Location=f"{form['redirect_uri']}?{query}")
        elif url.path == "/revoke":
            self.revoked.append(form["token"])
            exchange.reply(200)
        else:
            exchange.reply(*self.grant(form))

    def grant(self, form):
        assert (form["resource"], form["client_secret"]) == (self.resource.url, self.client_secret)
        if form["grant_type"] == "refresh_token":
            self.refreshes += 1
            self.may_refresh.wait(60)
            scopes = self.refresh_tokens.pop(form["refresh_token"], None)
        else:
            asked = self.codes.pop(form["code"])
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            assert base64.urlsafe_b64encode(digest).rstrip(b"=").decode() == asked["code_challenge"]
            scopes = asked["scope"]
        if scopes is None:
            return 400, {"error": "invalid_grant"}
        access, refresh = self.issue(), self.issue()
        self.access_tokens[access] = self.refresh_tokens[refresh] = scopes
        return 200, {
            "access_token": access,
            "refresh_token": refresh,
            "expires_in": self.expires_in,
            "scope": scopes,
        }

    def issue(self):
        """Nothing but its registration with the Engine can get this masked: it is not shaped like a token."""
        self.issued.append(f"planted-{secrets.token_hex(4)}-value")
        return self.issued[-1]
