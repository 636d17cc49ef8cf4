#include "builtins/path_tool.hpp"

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "security/unicode.hpp"

namespace engine {

PathTool::PathTool(Sandbox& sandbox, const Kind& kind)
    : Tool({kind.name, kind.description, parse_stored_json(kind.schema).as_object()}),
      sandbox_(sandbox),
      access_(kind.access),
      verb_(kind.verb) {}

CallReview PathTool::review(const json::object& input) const {
  CallReview review{.read_only = access_ == PathAccess::read};
  const auto path = check_path(string_at(input, "path"), access_, sandbox_.roots());
  if (!path) {
    return review;
  }
  (review.read_only ? review.footprint.reads : review.footprint.writes).push_back(path->resolved);
  if (path->restriction) {
    const std::string name = escape_invisible(path->resolved.native());
    // Leave to read covers every page of the file. Leave to write covers this content alone.
    const std::string content = review.read_only ? "" : to_hex(sha256(dump(input)));
    review.permission = Question{.text = fmt::format("{} {}?", verb_, name),
                                 .reason = escape_invisible(*path->restriction),
                                 .operation = fmt::format("{}:{}:{}", definition().name, name, content),
                                 .is_destructive = !review.read_only};
  }
  return review;
}

Async<ToolOutput> PathTool::run(json::object input, CallContext context) {
  auto path = check_path(string_at(input, "path"), access_, sandbox_.roots());
  if (!path) {
    co_return std::move(path.error());
  }
  co_return co_await run_on(std::move(*path), std::move(input), std::move(context));
}

std::uint64_t count_at(const json::object& input, std::string_view key, std::uint64_t otherwise) {
  constexpr double beyond_any_file = 1e15;
  const auto number = number_at(input, key);
  return number ? static_cast<std::uint64_t>(std::clamp(*number, 0.0, beyond_any_file)) : otherwise;
}

}  // namespace engine
