#include "builtins/path_tool.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "builtins/look_alikes.hpp"

namespace engine::builtins {

PathTool::PathTool(sandbox::Sandbox& sandbox, const Kind& kind)
    : tools::Tool({kind.name, kind.description, parse_stored_json(kind.schema).as_object()},
                  {.review_kind = tools::ReviewKind::perishable, .summary = kind.summary}),
      sandbox_(sandbox),
      access_(kind.access),
      verb_(kind.verb) {}

tools::CallReview PathTool::review(const json::object& input, const Workspace& workspace) const {
  const bool is_read = access_ == permissions::PathAccess::read;
  tools::CallReview review{.replayable = is_read};
  // A review does not know the task, so it cannot look into its /tmp.
  const TemporaryFolder temporary{.inside = sandbox_.temporary_folder_seen_by(""),
                                  .allowed_roots = sandbox_.roots()};
  const auto path = match_path(string_at(input, "path"), access_, workspace, temporary);
  if (!path) {
    return review;
  }
  (is_read ? review.footprint.reads : review.footprint.writes).push_back(path->resolved);
  (is_read ? review.targets.reads : review.targets.writes) = {path->resolved, path->named, path->spelled};
  if (path->restriction) {
    review.action =
        permissions::action::AccessPath{.tool = definition().name,
                                        .verb = std::string(verb_),
                                        .path = path->resolved,
                                        .restriction = *path->restriction,
                                        .content_digest = is_read ? "" : to_hex(sha256(dump(input)))};
  }
  complete_review(review, input, *path);
  return review;
}

Async<ToolOutput> PathTool::run(json::object input, tools::CallContext context) {
  auto path = locate(input, context);
  if (!path) {
    co_return std::move(path.error());
  }
  ToolOutput output = co_await run_on(*path, std::move(input), std::move(context));
  if (path->spelled != path->named) {
    output.notes.push_back("On disk, this path is spelled " + spelled_out(path->spelled.native()));
  }
  co_return output;
}

std::expected<ToolPath, ToolOutput> PathTool::locate(const json::object& input,
                                                     const tools::CallContext& context) const {
  TemporaryFolder temporary;
  if (!context.task_id.empty()) {
    temporary = {.inside = sandbox_.temporary_folder_seen_by(context.task_id),
                 .on_host = sandbox_.temporary_folder_of(context.task_id),
                 .allowed_roots = sandbox_.roots()};
  }
  ToolPath path = TRY(match_path(string_at(input, "path"), access_, context.workspace, temporary));
  if (context.workspace.root_of(path.resolved) == nullptr) {
    path.task_id = context.task_id;
  }
  const bool is_read = access_ == permissions::PathAccess::read;
  const auto& judged = is_read ? context.review->targets.reads : context.review->targets.writes;
  const bool was_judged = !judged.empty() && judged.front() == path.resolved;
  // A link or a look-alike in /tmp shows only now.
  const bool needs_no_judging = is_read && !path.task_id.empty() && is_free_to_read(path, context);
  if (!was_judged && !needs_no_judging) {
    return std::unexpected(tool_failure(Reason::invalid_input,
                                        fmt::format("this path leads to {}; repeat the call with that path",
                                                    spelled_out(path.resolved.native()))));
  }
  return path;
}

bool is_free_to_read(const ToolPath& path, const tools::CallContext& context) {
  const permissions::ReadFilter filter =
      context.authoriser != nullptr ? context.authoriser->filter_below({}) : permissions::ReadFilter();
  return std::ranges::none_of(std::array{path.resolved, path.named, path.spelled}, [&](const fs::path& name) {
    return filter.guards(name) || permissions::why_restricted(name, permissions::PathAccess::read);
  });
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
