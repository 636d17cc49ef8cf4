#include "connectors/mcp/protocol.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "security/unicode.hpp"

namespace engine::connectors::mcp {

std::unexpected<Fault> fault(FaultKind kind, std::string message, bool may_have_run) {
  return std::unexpected(Fault{.kind = kind, .message = std::move(message), .may_have_run = may_have_run});
}

Fault oversize_fault() {
  return {.kind = FaultKind::garbled,
          .message = fmt::format("it sent a message of more than {} MiB", max_message_bytes >> 20),
          .may_have_run = true};
}

Fault rejection(const json::object& error) {
  const auto code = integer_at(error, "code");
  return {.kind = FaultKind::rejected,
          .message = fmt::format("{} (error {})", excerpt_of(string_at(error, "message")), code.value_or(0)),
          .code = code,
          .data = object_at(error, "data")};
}

std::string excerpt_of(std::string_view text) {
  constexpr std::size_t limit = 1000;
  text = trim(text);
  std::string_view kept = head_of(text, limit);
  if (kept.size() < text.size()) {
    // Whole words only: half of a credential would not be recognised and masked.
    kept = kept.substr(0, kept.find_last_of(" \n\",") + 1);
  }
  std::string excerpt = security::strip_invisible(to_valid_utf8(kept));
  std::ranges::replace(excerpt, '\n', ' ');
  return kept.size() < text.size() ? excerpt + "..." : excerpt;
}

bool lists_version(const json::array& versions, std::string_view version) {
  return std::ranges::find(versions, json::value(version)) != versions.end();
}

}  // namespace engine::connectors::mcp
