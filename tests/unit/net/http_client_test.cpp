#include "net/http_client.hpp"

#include <cstdlib>
#include <latch>
#include <semaphore>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/event_loop.hpp"
#include "base/task_group.hpp"
#include "net/address_policy.hpp"
#include "support/loopback_server.hpp"

namespace engine::net {
namespace {

using namespace std::chrono_literals;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view open_ended_head = "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n";

void echo(LoopbackPeer& peer) {
  for (std::string request; !(request = peer.read_request()).empty();) {
    peer.respond(request);
  }
}

void begin_and_hang(LoopbackPeer& peer) {
  peer.read_request();
  peer.send(std::string(open_ended_head) + "first");
  peer.wait_for_close();
}

void hang(LoopbackPeer& peer) {
  peer.wait_for_close();
}

class HttpClientTest : public testing::Test {
 protected:
  HttpResult<HttpResponse> fetch(HttpRequest request) { return loop.run(client.fetch(std::move(request))); }
  HttpError failure_of(HttpRequest request) {
    const auto response = fetch(std::move(request));
    EXPECT_FALSE(response);
    return response ? HttpError{} : response.error();
  }

  EventLoop loop;
  HttpClient client{loop.executor()};
};

TEST_F(HttpClientTest, EveryByteOfATrickleArrivesWithNoMoreBehindIt) {
  constexpr int bytes = 60;
  std::counting_semaphore<> seen(0);
  const LoopbackServer server([&](LoopbackPeer& peer) {
    peer.read_request();
    peer.send(open_ended_head);
    for (int sent = 0; sent < bytes; ++sent) {
      peer.send("x");
      std::ignore = seen.try_acquire_for(60s);
    }
  });
  auto stream = loop.run(client.open({.url = server.url("/")})).value();
  for (int read = 0; read < bytes; ++read) {
    ASSERT_EQ(loop.run(stream.read()).value(), "x");
    seen.release();
  }
}

TEST_F(HttpClientTest, SendsMethodHeadersAndALargeBodyWithoutExtras) {
  const LoopbackServer server(echo);
  const std::string body(3 << 20, 'x');
  const auto response = fetch({.method = "PUT",
                               .url = server.url("/a?b=c"),
                               .headers = {{"X-One", "1"}, {"X-Empty", ""}},
                               .body = body});
  const std::string head = response.value().body.substr(0, response->body.size() - body.size());
  EXPECT_THAT(head, StartsWith("PUT /a?b=c HTTP/1.1"));
  EXPECT_THAT(head, HasSubstr("X-One: 1\r\nX-Empty:\r\n"));
  EXPECT_THAT(head, EndsWith("\r\n\r\n"));
  EXPECT_THAT(head, Not(HasSubstr("Expect")));
  EXPECT_THAT(head, Not(HasSubstr("Content-Type")));
}

TEST_F(HttpClientTest, GivesTheFinalHeadAndFollowsNoRedirect) {
  const LoopbackServer server([](LoopbackPeer& peer) {
    peer.read_request();
    peer.send("HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n");
    peer.respond("", "302 Found", "location:  /elsewhere \r\nContent-Type: Text/HTML; charset=utf-8\r\n");
  });
  const HttpResponse response = fetch({.url = server.url()}).value();
  EXPECT_EQ(response.status, 302);
  EXPECT_EQ(header_value(response.headers, "Location"), "/elsewhere");
  EXPECT_EQ(header_value(response.headers, "Link"), "");
  EXPECT_EQ(media_type_of(response.headers), "text/html");
}

TEST_F(HttpClientTest, RefusesBadRequestsBeforeConnecting) {
  const LoopbackServer server(echo);
  for (const HttpRequest& request : std::vector<HttpRequest>{
           {.url = "ftp://127.0.0.1:" + std::to_string(server.port())},
           {.url = "127.0.0.1:" + std::to_string(server.port())},
           {.url = server.url("/a b")},
           {.method = "GET /", .url = server.url()},
           {.url = server.url(), .headers = {{"Key", "secret\r\nOther: 1"}}},
           {.url = server.url(), .headers = {{"Bad Name", "secret"}}},
       }) {
    const HttpError error = failure_of(request);
    EXPECT_EQ(error.kind, HttpFailure::invalid_request) << request.url;
    EXPECT_THAT(error.message, Not(HasSubstr("secret")));
  }
  EXPECT_EQ(server.connections(), 0);
}

TEST_F(HttpClientTest, SaysWhetherTheRequestCanHaveArrived) {
  const std::string closed_url = LoopbackServer(echo).url();
  const HttpError refused = failure_of({.url = closed_url});
  EXPECT_EQ(refused.kind, HttpFailure::unreachable);
  EXPECT_FALSE(refused.may_have_arrived);

  const LoopbackServer server([](LoopbackPeer& peer) { peer.read_request(); });
  const HttpError dropped = failure_of({.url = server.url()});
  EXPECT_EQ(dropped.kind, HttpFailure::broken);
  EXPECT_TRUE(dropped.may_have_arrived);
}

TEST_F(HttpClientTest, RepeatsOnADeadReusedConnectionOnlyWhereAllowed) {
  std::atomic<int> seen = 0;
  const LoopbackServer server([&seen](LoopbackPeer& peer) {
    for (int answered = 0; peer.read_request().ends_with("body"); ++answered) {
      ++seen;
      if (answered == 1) {
        return;
      }
      peer.respond("ok");
    }
  });
  HttpRequest request{.method = "POST", .url = server.url(), .body = "body"};
  ASSERT_TRUE(fetch(request));
  ASSERT_TRUE(fetch(request));
  EXPECT_EQ(seen, 3);

  request.at_most_once = true;
  EXPECT_TRUE(failure_of(request).may_have_arrived);
  EXPECT_EQ(seen, 4);
}

TEST_F(HttpClientTest, GivesWhatArrivedBeforeABreak) {
  const LoopbackServer server([](LoopbackPeer& peer) {
    peer.read_request();
    peer.send("HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\npart");
  });
  HttpStream stream = loop.run(client.open({.url = server.url()})).value();
  EXPECT_EQ(loop.run(stream.read()).value(), "part");
  EXPECT_EQ(loop.run(stream.read()).error().kind, HttpFailure::broken);
}

TEST_F(HttpClientTest, TimesOutOnSilenceAndOverall) {
  const LoopbackServer silent(hang);
  const LoopbackServer stalled(begin_and_hang);
  for (const auto* server : {&silent, &stalled}) {
    EXPECT_EQ(failure_of({.url = server->url(), .idle_timeout = 300ms}).kind, HttpFailure::timed_out);
    EXPECT_EQ(failure_of({.url = server->url(), .total_timeout = 300ms}).kind, HttpFailure::timed_out);
  }
}

TEST_F(HttpClientTest, StopInterruptsAReadAndClosesTheConnection) {
  std::latch closed(1);
  const LoopbackServer server([&closed](LoopbackPeer& peer) {
    begin_and_hang(peer);
    closed.count_down();
  });
  StopScope scope(loop.executor(), {});
  HttpStream stream = loop.run(client.open({.url = server.url()}, scope.token())).value();
  EXPECT_EQ(loop.run(stream.read()).value(), "first");
  scope.stop_after(1ms);
  EXPECT_EQ(loop.run(stream.read()).error().kind, HttpFailure::stopped);
  closed.wait();
}

TEST_F(HttpClientTest, HoldsBackAFastServerAndLosesNothing) {
  std::string body;
  for (int line = 0; body.size() < (8 << 20); ++line) {
    body += std::to_string(line) + "\n";
  }
  const LoopbackServer server([&body](LoopbackPeer& peer) {
    peer.read_request();
    peer.respond(body);
  });
  HttpStream stream = loop.run(client.open({.url = server.url()})).value();
  std::string received;
  for (std::string piece; !(piece = loop.run(stream.read()).value()).empty(); received += piece) {
    ASSERT_LE(piece.size(), 128 << 10);
    loop.run(sleep_for(1ms));
  }
  EXPECT_TRUE(received == body);
}

TEST_F(HttpClientTest, RefusesAnEndlessBodyOrHead) {
  const LoopbackServer server([](LoopbackPeer& peer) {
    peer.send(peer.read_request().contains("/body") ? open_ended_head : "HTTP/1.1 200 OK\r\n");
    while (peer.send("Header: " + std::string(1000, 'x') + "\r\n")) {
    }
  });
  EXPECT_EQ(loop.run(client.fetch({.url = server.url("/body")}, {}, 100000)).error().kind,
            HttpFailure::too_large);
  EXPECT_EQ(failure_of({.url = server.url("/head")}).kind, HttpFailure::too_large);
}

Async<> fetch_and_count(HttpClient& client, std::string url, int& successes) {
  HttpRequest request{.url = std::move(url)};
  successes += (co_await client.fetch(std::move(request))).has_value() ? 1 : 0;
}

TEST_F(HttpClientTest, NoRequestWaitsForAnothersResponse) {
  constexpr int count = 100;
  std::latch all_arrived(count);
  const LoopbackServer server([&all_arrived](LoopbackPeer& peer) {
    peer.read_request();
    all_arrived.arrive_and_wait();
    peer.respond("ok");
  });
  int successes = 0;
  std::vector<Async<>> jobs;
  std::generate_n(std::back_inserter(jobs), count,
                  [&] { return fetch_and_count(client, server.url(), successes); });
  loop.run(run_together(std::move(jobs)));
  EXPECT_EQ(successes, count);
}

TEST_F(HttpClientTest, ReusesAConnectionAndDropsItWhenIdle) {
  std::atomic<bool> closed = false;
  const LoopbackServer server([&closed](LoopbackPeer& peer) {
    echo(peer);
    closed = true;
  });
  ASSERT_TRUE(fetch({.url = server.url()}));
  ASSERT_TRUE(fetch({.url = server.url()}));
  EXPECT_EQ(server.connections(), 1);

  HttpClient brief(loop.executor(), 1ms);
  ASSERT_TRUE(loop.run(brief.fetch({.url = server.url()})));
  while (!closed) {
    loop.run(sleep_for(1ms));
  }
  EXPECT_TRUE(loop.run(brief.fetch({.url = server.url()})));
}

TEST_F(HttpClientTest, AppliesThePolicyToResolvedAndReusedConnections) {
  const LoopbackServer server(echo);
  const std::string by_name = "http://localhost:" + std::to_string(server.port());
  const std::string by_number = "http://2130706433:" + std::to_string(server.port());
  const auto strict = std::make_shared<AddressPolicy>();
  for (const std::string& url : {server.url(), by_name, by_number}) {
    const HttpError error = failure_of({.url = url, .policy = strict});
    EXPECT_EQ(error.kind, HttpFailure::blocked) << url;
    EXPECT_THAT(error.message, HasSubstr("loopback"));
  }
  EXPECT_EQ(server.connections(), 0);

  ASSERT_TRUE(fetch(
      {.url = by_name, .policy = std::make_shared<AddressPolicy>(AddressPolicy{.allow_loopback = true})}));
  EXPECT_EQ(failure_of({.url = by_name, .policy = strict}).kind, HttpFailure::blocked);
}

// NOLINTBEGIN(concurrency-mt-unsafe): the servers' threads do not read the environment
TEST_F(HttpClientTest, UsesTheProxyExceptForLoopback) {
  const LoopbackServer proxy(echo);
  const LoopbackServer server(echo);
  setenv("http_proxy", proxy.url().c_str(), 1);
  const auto proxied = fetch({.url = "http://name.invalid/a", .policy = std::make_shared<AddressPolicy>()});
  const auto direct = fetch({.url = server.url("/b")});
  unsetenv("http_proxy");
  EXPECT_THAT(proxied.value().body, StartsWith("GET http://name.invalid/a "));
  EXPECT_THAT(direct.value().body, StartsWith("GET /b "));
}

// The libraries for Kerberos and for cookies are not linked, so following either of these would crash.
TEST_F(HttpClientTest, IgnoresKerberosChallengesAndCookies) {
  for (const std::string status : {"401", "407"}) {
    const LoopbackServer proxy([&](LoopbackPeer& peer) {
      peer.read_request();
      peer.respond("", status + " No",
                   "WWW-Authenticate: Negotiate YQ==\r\nProxy-Authenticate: Negotiate YQ==\r\n"
                   "Set-Cookie: a=b; Domain=name.invalid\r\n");
    });
    setenv("http_proxy", ("user:password@127.0.0.1:" + std::to_string(proxy.port())).c_str(), 1);
    const auto response = fetch({.url = "http://user:password@name.invalid/"});
    unsetenv("http_proxy");
    EXPECT_EQ(std::to_string(response.value().status), status);
  }
}

TEST_F(HttpClientTest, RefusesASocksProxyThatWantsKerberos) {
  const LoopbackServer proxy([](LoopbackPeer& peer) {
    peer.send("\x05\x01");
    peer.wait_for_close();
  });
  setenv("http_proxy", ("socks5h://127.0.0.1:" + std::to_string(proxy.port())).c_str(), 1);
  const HttpError error = failure_of({.url = "http://name.invalid/"});
  unsetenv("http_proxy");
  EXPECT_THAT(error.message, HasSubstr("GSSAPI"));
}
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(HttpClientTest, CanBeDestroyedAfterTheLoopAbandonsItsTransfers) {
  std::atomic<bool> arrived = false;
  const LoopbackServer server([&arrived](LoopbackPeer& peer) {
    peer.read_request();
    arrived = true;
    peer.wait_for_close();
  });
  const LoopbackServer stalled(begin_and_hang);
  const HttpStream kept = loop.run(client.open({.url = stalled.url()})).value();
  int successes = 0;
  TaskGroup background(loop.executor());
  background.spawn(fetch_and_count(client, server.url(), successes));
  while (!arrived) {
    loop.run(sleep_for(1ms));
  }
  loop.abandon_work();
  EXPECT_EQ(successes, 0);
}

}  // namespace
}  // namespace engine::net
