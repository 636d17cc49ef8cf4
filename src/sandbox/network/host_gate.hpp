#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>

#include "base/async.hpp"
#include "base/error.hpp"
#include "net/url.hpp"

namespace engine::sandbox {

class HostRules;

/// The name that one permission covers. Ports 80 and 443 share a name; any other port has its own.
std::string host_name(const net::Url& url);

/// Holds one command's connections until their hosts are decided. Connections wait in `admit`, and a tool
/// call asks for their permission, since only a call can ask.
class HostGate {
 public:
  /// Gets permission for a host. A refusal says why.
  using Ask = std::function<Async<Result<>>(net::Url, std::stop_token)>;

  explicit HostGate(std::shared_ptr<HostRules> rules) : rules_(std::move(rules)) {}

  /// They hold for the connections from now on.
  void set_rules(std::shared_ptr<HostRules> rules) { rules_ = std::move(rules); }

  /// A refusal says why. No name is looked up before this has passed.
  Async<Result<>> admit(net::Url url, std::stop_token stop);
  /// For a host that was admitted and then not reached, by the address policy or otherwise.
  void record_blocked(const net::Url& url, std::string reason);
  void note_problem(const net::Url& url, std::string_view problem);

  /// Runs `work`, and meanwhile asks about each host that waits. A question that is open at its end is
  /// withdrawn.
  Async<> ask_during(Async<> work, Ask ask, std::stop_token stop);
  /// Returns when no host waits.
  Async<> wait_for_decisions(std::stop_token stop);
  /// `pause` is called with true before each question, and with false after it.
  void set_pause(std::function<void(bool)> pause) { pause_ = std::move(pause); }

  /// Adds a line for each host that was not reached since the last time. Few programs show a proxy's reasons.
  void move_notes_to(std::string& text);

 private:
  struct Host {
    /// Set once permission has been asked for and answered.
    std::optional<Result<>> answer;
    bool was_refused_by_user = false;
    /// Whether the last decision recorded let it pass.
    std::optional<bool> recorded;
  };

  std::optional<Result<>> decide_without_waiting(const net::Url& url);
  Result<> record(const net::Url& url, std::string_view source, Result<> verdict);
  Async<> attend(Ask ask, std::stop_token stop);
  Async<> ask_about(net::Url url, Ask ask, std::stop_token stop);
  void set_asking(bool is_asking);
  void stop_waiting(const std::string& name);

  std::shared_ptr<HostRules> rules_;
  std::map<std::string, Host> hosts_;
  std::list<net::Url> waiting_;
  bool is_asking_ = false;
  Signal changed_;
  std::function<void(bool)> pause_;
  std::map<std::string, std::string> notes_;
};

}  // namespace engine::sandbox
