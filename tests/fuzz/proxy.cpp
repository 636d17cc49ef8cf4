// A command's request to the sandbox's proxy. The gate admits one host, which is an echo on loopback, so no
// other name is even looked up.

#include <csignal>

#include <boost/algorithm/string/replace.hpp>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/event_loop.hpp"
#include "base/text.hpp"
#include "sandbox/network/exchange.hpp"
#include "sandbox/network/gateway.hpp"
#include "targets.hpp"

namespace engine::fuzz {
namespace {

constexpr std::string_view own_value = "value-that-the-echo-may-get";
constexpr std::string_view foreign_value = "value-for-another-host";

class ProxiedEcho : public sandbox::HostRules, public sandbox::SecretSource {
 public:
  ProxiedEcho() {
    std::signal(SIGPIPE, SIG_IGN);
    FileDescriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    require(bind(listener.get(), generic, size) == 0 && listen(listener.get(), SOMAXCONN) == 0 &&
                getsockname(listener.get(), generic, &size) == 0,
            "the echo listens");
    listener_ = net::Pipe(loop_.executor(), std::move(listener));
    site_ = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    policy_->allowed_hosts = net::HostList::parse(site_).value();
    secrets_ = {{"FOREIGN", "FOREIGN_KEY", std::string(foreign_value), {}, net::HostList()},
                {"OWN", "OWN_KEY", std::string(own_value), {}, policy_->allowed_hosts}};
  }

  std::optional<sandbox::HostVerdict> judge(const net::Url& url) override {
    return sandbox::HostVerdict{.is_granted = url.site() == site_, .source = "rule"};
  }
  void audit(const net::Url& /*url*/, const sandbox::HostVerdict& verdict) override {
    was_admitted_ = was_admitted_ || verdict.is_granted;
  }
  [[nodiscard]] const sandbox::BoundSecrets& bound() const override { return secrets_; }

  /// In `request`, ECHO stands for the echo's host and port.
  void check(std::string request, sandbox::HostGate& gate) {
    boost::replace_all(request, "ECHO", site_);
    was_admitted_ = false;
    received_.clear();
    const std::string response = loop_.run(exchange(request, gate));
    require(response.starts_with("HTTP/1.1 "), "every request is answered");
    require(received_.size() <= (was_admitted_ ? 1U : 0U), "the host gets one request, and only if admitted");
    require(!response.contains(own_value) || request.contains(own_value), "a command never sees a secret");
    for (const std::string& head : received_) {
      require(!head.contains(foreign_value) || request.contains(foreign_value),
              "a secret goes only to its host");
      require(request.starts_with("CONNECT") || !ascii_lower(head).contains("\nproxy-authorization:"),
              "the proxy's own headers go no further");
    }
  }

 private:
  Async<std::string> exchange(std::string request, sandbox::HostGate& gate) {
    std::array<int, 2> ends{};
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0, "there is a socket");
    std::stop_source done;
    std::string response;
    std::vector<Async<>> parties;
    parties.push_back(sandbox::serve_exchange({loop_.executor(), FileDescriptor(ends[0])}, gateway_, gate,
                                              /*ends_tls=*/false, {}));
    parties.push_back(play_command({loop_.executor(), FileDescriptor(ends[1])}, request, response, done));
    parties.push_back(play_host(done.get_token()));
    co_await run_together(std::move(parties));
    co_return response;
  }

  static Async<> play_command(net::Pipe proxy, std::string_view request, std::string& response,
                              std::stop_source done) {
    for (const std::string_view part : in_parts(request)) {
      co_await proxy.write(std::string(part));
      co_await yield_to_loop();
    }
    shutdown(proxy.descriptor(), SHUT_WR);
    for (std::string piece; !(piece = co_await proxy.read()).empty();) {
      response += piece;
    }
    done.request_stop();
  }

  /// It answers with the head of the request. A client of TLS is answered at once, and so gives up.
  Async<> play_host(std::stop_token stop) {
    for (bool is_last = false; !is_last;) {
      co_await listener_.readable(stop);
      is_last = stop.stop_requested();
      FileDescriptor accepted(accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!accepted.is_open()) {
        continue;
      }
      net::Pipe peer(loop_.executor(), std::move(accepted));
      std::string text;
      for (std::string piece; !text.contains("\r\n\r\n") && !text.starts_with('\x16') &&
                              !(piece = co_await peer.read(stop)).empty();) {
        text += piece;
      }
      received_.push_back(text.substr(0, text.find("\r\n\r\n")));
      co_await peer.write("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + received_.back(), stop);
      shutdown(peer.descriptor(), SHUT_WR);
      while (!(co_await peer.read(stop)).empty()) {
      }
    }
  }

  EventLoop loop_;
  net::HttpClient http_{loop_.executor()};
  std::shared_ptr<net::AddressPolicy> policy_ = std::make_shared<net::AddressPolicy>();
  sandbox::Gateway gateway_{http_, net::TcpClient(loop_.executor()), policy_, *this, sandbox::Trust({}, {})};
  net::Pipe listener_;
  std::string site_;
  sandbox::BoundSecrets secrets_;
  bool was_admitted_ = false;
  std::vector<std::string> received_;
};

}  // namespace

void proxied_request(std::string_view input) {
  // It is never destroyed, since OpenSSL may have cleaned up by then.
  static const auto* echo = new std::shared_ptr(std::make_shared<ProxiedEcho>());
  sandbox::HostGate gate(*echo);
  (*echo)->check(std::string(input), gate);
}

}  // namespace engine::fuzz
