"""web_search and web_fetch, against servers of the test's own."""

import base64
import gzip
import json
import re

import pytest

from blackbox.support.engine import wait_for
from blackbox.support.replies import call
from fakes.provider import Call, Reply
from fakes.web import BRAVE_KEY, TAVILY_KEY, FakeSite, Page, redirect

SERVICES = ["brave", "tavily", "searxng"]


@pytest.fixture
def engine(new_engine, site):
    site.pages["/page"] = Page("<p>Hello")
    return new_engine(**site.env("searxng")).start()


@pytest.fixture
def use(fake):
    """Runs a turn with one call, in which every request is refused unasked, and returns the call's result."""

    def run(engine, tool, message="Go", task_id="task", preapproved=(), **arguments):
        fake.queue(call(tool, **arguments), "Done.")
        events = engine.turn(message, task_id, approvals="deny", preapproved=preapproved)
        return events.completed().results[0]

    return run


def denied(result):
    return result.get("error", "").startswith("permission_denied")


@pytest.mark.parametrize("service", SERVICES)
def test_each_service_gives_the_same_results(new_engine, site, use, service):
    site.found = [site.url("/a"), site.url("/b")]
    query = 'c++ & "é" #1'
    result = use(new_engine(**site.env(service)).start(), "web_search", query=query, count=1)
    assert json.loads(result["output"]) == [
        {"title": "A title", "url": site.url("/a"), "snippet": "A snippet", "published_at": "2024-05-01"}
    ]
    assert site.searches == [(service, query)]


def test_services_are_tried_in_order_and_each_failure_is_named(new_engine, site, use):
    engine = new_engine(**site.env(*SERVICES) | {"BRAVE_API_KEY": "wrong"}).start()
    assert use(engine, "web_search", query="tides")["output"] == "[]"
    assert site.searches == [("tavily", "tides")]

    site.pages |= {"/tavily/search": Page(status=401), "/searxng/search": Page(status=403)}
    error = use(engine, "web_search", query="tides")["error"]
    assert re.search("Brave.*422.*token is invalid.*TAVILY_API_KEY.*SearXNG.*search.formats", error)


def test_parallel_searches_on_a_plan_of_one_a_second_all_succeed(new_engine, site, fake):
    site.found, site.limits_brave = [site.url("/a")], True
    fake.queue(Reply(calls=[Call("web_search", {"query": query}) for query in "abc"]), "Done.")
    results = new_engine(**site.env("brave")).start().turn("Go").completed().results
    assert [result.get("error") for result in results] == [None] * 3


def test_a_spent_monthly_quota_is_not_waited_for(new_engine, site, use):
    headers = {
        "X-RateLimit-Limit": "1, 2000",
        "X-RateLimit-Remaining": "0, 0",
        "X-RateLimit-Reset": "1, 86400",
    }
    site.pages["/brave/res/v1/web/search"] = Page("{}", status=429, headers=headers)
    assert "429" in use(new_engine(**site.env("brave")).start(), "web_search", query="tides")["error"]
    assert len(site.visits) == 1


def test_search_says_what_to_set(new_engine, use):
    error = use(new_engine().start(), "web_search", query="tides")["error"]
    assert "BRAVE_API_KEY, TAVILY_API_KEY or SEARXNG_URL" in error


def test_search_keys_are_credentials(new_engine, site, use, fake):
    site.pages["/echo"] = Page(f"{BRAVE_KEY} {TAVILY_KEY}", "text/plain")
    use(new_engine(**site.env(*SERVICES)).start(), "web_fetch", url=site.url("/echo"))
    assert fake.requests[-1].results[0].text.split() == ["[REDACTED:engine-credential]"] * 2


def test_content_of_each_type(engine, site, use):
    html = "<meta charset=windows-1251><script>x()</script><h1>Да</h1><a href=b>Ne&#x202E;xt</a>"
    cases = [
        (Page(html.encode("cp1251")), f"# Да\n\n[Next]({site.url('/b')})"),
        (Page('{"a":  "<b>"}\n', "application/json"), '{"a":  "<b>"}\n'),
        (Page(b"caf\xe9\x1b", "text/plain; charset=latin1"), "café"),
        (Page(gzip.compress(b"<p>Packed"), headers={"Content-Encoding": "gzip"}), "Packed"),
        (Page("<script>draw()</script>"), "[The page has no text. Its scripts, if it has any, are not run.]"),
    ]
    for site.pages["/a"], text in cases:
        assert use(engine, "web_fetch", url=site.url("/a"))["output"] == text


@pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
@pytest.mark.parametrize("media_type", ["image/png", "application/pdf"])
def test_images_and_pdfs_reach_the_model_as_media(engine, site, use, fake, media_type):
    site.pages["/a"] = Page(b"\x89\0bytes", media_type)
    use(engine, "web_fetch", url=site.url("/a"))
    [media] = fake.requests[-1].media
    assert (media.media_type, base64.b64decode(media.data)) == (media_type, b"\x89\0bytes")


def test_failures_name_their_cause(engine, site, use):
    cases = [
        (Page(status=503), "http_error: .* 503"),
        (Page(b"PK", "application/zip"), "unsupported_type: .* application/zip"),
        (Page(b"\0\1", "text/plain"), "unreadable: .* binary"),
        (Page(b"a", "text/plain; charset=runic"), "unreadable: .* runic"),
        (Page(bytes(4_000_000), "image/png"), "too_large"),
        (redirect("/a"), "fetch_failed: .* 10 redirects"),
        (redirect(f"file://{engine.workspace}/a"), "fetch_failed: .* not a plain http"),
    ]
    for site.pages["/a"], error in cases:
        assert re.match(error, use(engine, "web_fetch", url=site.url("/a"))["error"])
    assert use(engine, "web_fetch", url=f"file://{engine.workspace}/a")["error"].startswith("invalid_input")


def test_a_long_page_is_read_in_parts(engine, site, use):
    site.pages["/a"] = Page(whole := "".join(f"{number}日\n" for number in range(10_000)), "text/plain")
    parts, offset = [], 0
    while offset is not None:
        output = use(engine, "web_fetch", task_id=str(offset), url=site.url("/a"), offset=offset)["output"]
        part, *more = re.split(r"\n\[There are \d+ bytes in all. Read on with offset (\d+).\]", output)
        parts.append(part)
        offset = int(more[0]) if more else None
    assert len(parts) == 2
    assert "".join(parts) == whole


def test_a_download_stops_at_its_limit_however_well_it_is_packed(engine, site, use):
    site.pages["/a"] = Page(
        gzip.compress(b"a " * 2**24, 1), "text/plain", headers={"Content-Encoding": "gzip"}
    )
    output = use(engine, "web_fetch", url=site.url("/a"), offset=5 * 2**20 - 4)["output"]
    assert output == "a a \n[Only the first 5 MiB were downloaded.]"


def test_a_page_that_overwhelms_the_parser_leaves_the_engine_serving(engine, site, use):
    site.pages["/a"] = Page("<div>" * 1_000_000)
    assert "too tangled" in use(engine, "web_fetch", url=site.url("/a"))["error"]
    assert use(engine, "web_fetch", url=site.url("/page"))["output"] == "Hello"


def test_a_stalled_fetch_times_out(new_engine, site, use):
    site.pages["/a"] = Page("<p>Start", stalls=True)
    engine = new_engine(**site.env(), WEB_TIMEOUT_SECONDS=0.2).start()
    assert use(engine, "web_fetch", url=site.url("/a"))["error"].startswith("timeout")


def test_a_cancel_ends_a_fetch(engine, site, fake):
    site.pages["/a"] = Page("<p>Start", stalls=True)
    fake.queue(call("web_fetch", url=site.url("/a")))
    stream = engine.send("Go")
    wait_for(lambda: site.visits)
    engine.cancel()
    assert stream.finish().results[0]["error"].startswith("cancelled")


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_a_new_host_asks_once_in_a_task(engine, site, fake, use, answer):
    url = site.url("/page", "a.localhost")
    fake.queue(Reply(calls=[Call("web_fetch", {"url": url + query}) for query in ("", "?2")]), "Done.")
    stream = engine.send("Go")
    request = stream.until("hitl_request")
    assert (request["kind"], request["tool"]) == ("permission", "web_fetch")
    assert url in request["question"]
    assert site.visits == []
    engine.respond(answer)
    events = stream.finish().completed()
    assert len(events.of("hitl_request")) == 1
    later = use(engine, "web_fetch", url=url + "?3")
    assert [denied(result) for result in [*events.results, later]] == [answer == "no"] * 3
    assert len(site.visits) == (3 if answer == "yes" else 0)
    assert denied(use(engine, "web_fetch", task_id="another", url=url))
    assert denied(use(engine, "web_fetch", url=site.url("/page", "b.localhost")))


def test_urls_from_the_user_and_from_searches_need_no_permission(engine, site, use):
    given, found = site.url("/page", "a.localhost"), site.url("/page", "b.localhost")
    site.found = [found]
    use(engine, "web_search", message=f"Compare ({given}).", query="tides")
    engine.kill()
    engine.start()
    for url in (given, found):
        assert use(engine, "web_fetch", url=url)["output"] == "Hello"
        assert denied(use(engine, "web_fetch", url=url + "?notes=private"))
        assert denied(use(engine, "web_fetch", task_id="another", url=url))


def test_urls_from_pages_and_from_the_model_vouch_for_nothing(engine, site, use, fake):
    url = site.url("/page", "a.localhost")
    site.pages["/a"] = Page(f"<a href={url}>Here</a>")
    assert url in use(engine, "web_fetch", url=site.url("/a"))["output"]
    assert denied(use(engine, "web_fetch", url=url))

    fake.queue(call("delegate", task=f"Read {url}"), call("web_fetch", url=url), "I could not.", "Done.")
    assert denied(engine.turn("Go", approvals="deny").completed().results[0])


def test_a_sub_agents_search_counts_for_its_task(engine, site, fake):
    site.found = [url := site.url("/page", "a.localhost")]
    fake.queue(call("delegate", task="Look", agent="researcher"), call("web_search", query="tides"))
    fake.queue(call("web_fetch", url=url), "Found.", call("web_fetch", url=url), "Done.")
    engine.turn("Go", approvals="deny").completed()
    assert site.visits[1:] == [url, url]


def test_preapproval_and_the_allow_list_spare_the_question(new_engine, site, use):
    site.pages["/page"] = Page("Hello")
    engine = new_engine(NETWORK_ALLOWLIST=f"{site.address},*.docs.localhost").start()
    assert use(engine, "web_fetch", url=site.url("/page", "a.docs.localhost"))["output"] == "Hello"
    unlisted = site.url("/page", "a.localhost")
    assert use(engine, "web_fetch", preapproved=["web_*"], url=unlisted)["output"] == "Hello"
    assert denied(use(engine, "web_fetch", url=unlisted))


def test_a_redirect_to_a_new_host_asks_and_the_request_outlives_a_crash(engine, site, fake):
    start, end = site.url("/a", "a.localhost"), site.url("/page", "b.localhost")
    site.pages |= {"/a": redirect("b"), "/b": redirect(end)}
    fake.queue(call("web_fetch", url=start), "Done.")
    stream = engine.send(f"Read {start}")
    request = stream.until("hitl_request")
    assert re.fullmatch(r"a.localhost:\d+ redirects to b.localhost:\d+", request["reason"])
    stream.close()
    engine.kill()
    engine.start()
    assert end not in site.visits
    engine.respond("yes", request_id=request["request_id"]).raise_for_status()
    events = engine.replay(last_event_id=request.id).finish().completed()
    assert events.of("hitl_request") == []
    assert events.results[0]["output"] == f"[Redirected to {end}]\nHello"


def test_loopback_is_refused_by_address_by_name_and_after_a_redirect(engine, site, use, request):
    closed = FakeSite()
    request.addfinalizer(closed.close)
    by_address, by_name = closed.url("/"), closed.url("/", "a.localhost")
    site.pages |= {"/a": redirect(by_address), "/b": redirect(by_name)}
    for url in (by_address, by_name, site.url("/a"), site.url("/b")):
        result = use(engine, "web_fetch", message=f"Read {url}", preapproved=["*"], url=url)
        assert re.match("permission_denied: .*loopback.*NETWORK_ALLOWLIST", result["error"])
    assert closed.visits == []


def test_rpc_refuses_where_it_would_have_to_ask(engine, site):
    def fetch(url):
        return engine.http.post("/rpc", json={"method": "tool.web_fetch", "params": {"url": url}})

    assert "Hello" in fetch(site.url("/page")).raise_for_status().text
    site.pages["/a"] = redirect(unlisted := site.url("/page", "a.localhost"))
    assert [fetch(url).status_code for url in (unlisted, site.url("/a"))] == [403, 403]
    assert unlisted not in site.visits
