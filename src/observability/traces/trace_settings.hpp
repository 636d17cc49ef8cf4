#pragma once

#include <map>
#include <string>

#include "base/clock.hpp"
#include "net/http_message.hpp"

namespace engine::observability {

/// From the OTEL_* variables.
struct TraceSettings {
  /// The whole address that spans are posted to.
  std::string url;
  net::HttpHeaders headers;
  /// The protocol is http/json, and not http/protobuf.
  bool sends_json = false;
  std::map<std::string, std::string> resource;
  /// The share of traces that are sent.
  double ratio = 1;
  /// Whether a caller that has decided for its trace overrules `ratio`.
  bool follows_caller = true;
  bool captures_content = false;

  Duration timeout = std::chrono::seconds(10);
  /// How long spans gather before they are sent.
  Duration delay = std::chrono::seconds(5);
  std::int64_t max_batch = 512;
  std::int64_t max_waiting = 20'000;
};

}  // namespace engine::observability
