#include "builtins/path_tool.hpp"

#include "base/bytes.hpp"

namespace engine::builtins {

PathTool::PathTool(sandbox::Sandbox& sandbox, const Kind& kind)
    : tools::Tool({kind.name, kind.description, parse_stored_json(kind.schema).as_object()},
                  {.review_kind = tools::ReviewKind::perishable}),
      sandbox_(sandbox),
      access_(kind.access),
      verb_(kind.verb) {}

tools::CallReview PathTool::review(const json::object& input, const Workspace& workspace) const {
  const bool is_read = access_ == permissions::PathAccess::read;
  tools::CallReview review{.replayable = is_read};
  const auto path = check_path(string_at(input, "path"), access_, workspace);
  if (!path) {
    return review;
  }
  (is_read ? review.footprint.reads : review.footprint.writes).push_back(path->resolved);
  (is_read ? review.targets.reads : review.targets.writes) = {path->resolved, path->named};
  if (path->restriction) {
    review.action =
        permissions::action::AccessPath{.tool = definition().name,
                                        .verb = std::string(verb_),
                                        .path = path->resolved,
                                        .restriction = *path->restriction,
                                        .content_digest = is_read ? "" : to_hex(sha256(dump(input)))};
  }
  return review;
}

Async<ToolOutput> PathTool::run(json::object input, tools::CallContext context) {
  auto path = check_path(string_at(input, "path"), access_, context.workspace);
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

ToolOutput mask_refusal() {
  return tool_failure(
      Reason::permission_denied,
      "the text holds a [REDACTED:...] mask, and writing it would destroy the secret that it stands "
      "for; use edit_file on the text around it");
}

}  // namespace engine::builtins
