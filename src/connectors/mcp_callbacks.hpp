#pragma once

#include "connectors/mcp/session.hpp"
#include "tools/tool.hpp"

namespace engine::connectors {

/// Passes a server's progress to the turn's stream, and its questions to the person.
class McpCallbacks final : public mcp::Caller {
 public:
  McpCallbacks(std::string server_name, const tools::CallContext& context)
      : server_name_(std::move(server_name)), context_(context) {}

  /// Past the first hundred, at most two a second become events.
  void on_progress(const json::object& progress) override;
  /// An answer that does not fit the form is asked for again, twice.
  Async<json::object> elicit(json::object params, std::stop_token stop) override;

 private:
  std::string server_name_;
  const tools::CallContext& context_;
  int progress_events_ = 0;
  std::chrono::steady_clock::time_point last_progress_;
};

}  // namespace engine::connectors
