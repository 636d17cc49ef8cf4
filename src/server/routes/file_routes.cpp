#include <fmt/format.h>

#include "base/async_mutex.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/worker_pool.hpp"
#include "brain/backup.hpp"
#include "brain/brain.hpp"
#include "builtins/tool_path.hpp"
#include "permissions/policy.hpp"
#include "permissions/read_filter.hpp"
#include "security/redactor.hpp"
#include "server/download.hpp"
#include "server/redacted_response.hpp"
#include "server/routes/routes.hpp"
#include "workspace/file_transfer.hpp"

namespace engine::server {
namespace {

constexpr std::uint64_t max_upload_bytes = std::uint64_t{1} << 30U;
constexpr std::int64_t default_file_page = 1000;
constexpr std::int64_t max_file_page = 10'000;

std::unexpected<Error> bad_path(ErrorCode code, std::string message) {
  return fail(code, std::move(message), {{"field", "path"}});
}

/// Applies the file tools' rules. A path that they would ask about is refused.
Result<builtins::ToolPath> checked(std::string_view given, permissions::PathAccess access,
                                   const std::vector<fs::path>& roots) {
  const auto path = builtins::check_path(given, access, Workspace::of(roots));
  if (!path) {
    const ToolError& problem = path.error().error.value();
    return fail(problem.reason == Reason::permission_denied ? ErrorCode::permission_denied
                                                            : ErrorCode::validation_failed,
                problem.message);
  }
  if (path->restriction) {
    return bad_path(ErrorCode::permission_denied, *path->restriction);
  }
  return *path;
}

Result<fs::path> read_path(const Request& request, permissions::PathAccess access,
                           const std::vector<fs::path>& roots) {
  const auto given = request.parameter("path");
  if (!given) {
    return bad_path(ErrorCode::invalid_request, "`path` is required");
  }
  if (given->ends_with('/')) {
    return bad_path(ErrorCode::validation_failed, "`path` must name a file, and not a folder");
  }
  return TRY(checked(*given, access, roots)).resolved;
}

/// The rules that hold for every task.
permissions::Rules common_rules(permissions::Policy& policy) {
  return policy.rules_for(policy.requester_for(""));
}

/// Refuses what a deny rule would keep from a file tool.
Result<> check_rules(const permissions::Targets& targets, permissions::Policy& policy) {
  const json::object no_input;
  const permissions::Decision decision =
      permissions::decide({.input = no_input, .targets = targets}, std::nullopt, common_rules(policy));
  if (decision.effect == permissions::Effect::deny && decision.source == permissions::DecidedBy::rule) {
    return bad_path(ErrorCode::permission_denied, decision.reason);
  }
  return {};
}

/// Writes `part` and the rest of the body, and returns the file's size.
Async<Result<std::uint64_t>> receive_file(workspace::Upload& upload, std::string part, WorkerPool& workers,
                                          Client& client) {
  std::uint64_t size = 0;
  while (!part.empty()) {
    size += part.size();
    const auto written = co_await workers.run([&] { return upload.append(part); });
    CO_TRY(written);
    std::string next = CO_TRY(co_await client.read_some(max_upload_bytes));
    part = std::move(next);
  }
  const auto committed = co_await workers.run([&] { return upload.commit(); });
  CO_TRY(committed);
  co_return size;
}

Async<Result<Response>> put_file(const std::vector<fs::path>& roots, WorkerPool& workers, Request& request) {
  const fs::path path = CO_TRY(read_path(request, permissions::PathAccess::write, roots));
  // The first read refuses a body that is declared too large, before any folder is made.
  std::string part = CO_TRY(co_await request.client->read_some(max_upload_bytes));
  auto begun = co_await workers.run([&] { return workspace::Upload::begin(path); });
  auto upload = CO_TRY(std::move(begun));
  const auto size = co_await receive_file(*upload, std::move(part), workers, *request.client);
  if (!size) {
    // Deleting a large draft takes a while.
    co_await workers.run([&] { upload.reset(); });
    co_return std::unexpected(size.error());
  }
  co_return json_response({{"path", path.string()}, {"size", *size}});
}

Async<Result<Response>> get_file(const std::vector<fs::path>& roots, WorkerPool& workers, Request& request) {
  const auto path = CO_TRY(read_path(request, permissions::PathAccess::read, roots));
  const auto opened = co_await workers.run([&] { return workspace::Download::open(path); });
  co_return download_response(request, path, CO_TRY(opened), workers);
}

json::array describe_entries(const std::vector<workspace::FolderEntry>& entries) {
  json::array described;
  for (const workspace::FolderEntry& entry : entries) {
    described.push_back({{"name", to_valid_utf8(entry.name)},
                         {"type", name_of(entry.type)},
                         {"size", entry.size},
                         {"modified_at", to_iso(entry.modified_at)}});
  }
  return described;
}

Async<Result<Response>> list_files(const std::vector<fs::path>& roots, WorkerPool& workers,
                                   permissions::Policy& policy, const security::Redactor& redactor,
                                   Request& request) {
  const std::string given = request.parameter("path").value_or(".");
  const builtins::ToolPath folder = CO_TRY(checked(given, permissions::PathAccess::read, roots));
  CO_TRY(check_rules({.reads = {folder.resolved, folder.named}}, policy));
  const auto given_limit = CO_TRY(request.integer_parameter("limit", 1, max_file_page));
  const auto limit = static_cast<std::size_t>(given_limit.value_or(default_file_page));
  // The cursor is the last name in hex, since a name need not be UTF-8.
  const std::string cursor = request.parameter("cursor").value_or("");
  if (cursor.find_first_not_of("0123456789abcdef") != std::string::npos) {
    co_return fail(ErrorCode::invalid_request, "`cursor` must be a `next_cursor` of this route",
                   {{"field", "cursor"}});
  }
  const permissions::ReadFilter filter(common_rules(policy), folder.resolved);
  const auto is_wanted = [&](const std::string& name) {
    return to_hex(name) > cursor && !filter.leaves_out(folder.resolved / name);
  };
  auto listed =
      co_await workers.run([&] { return workspace::list_folder(folder.resolved, limit + 1, is_wanted); });
  std::vector<workspace::FolderEntry> entries = CO_TRY(std::move(listed));
  json::value next_cursor;
  if (entries.size() > limit) {
    entries.pop_back();
    next_cursor = to_hex(entries.back().name);
  }
  json::object body;
  body["entries"] = co_await workers.run([&] { return describe_entries(entries); });
  body["next_cursor"] = std::move(next_cursor);
  co_return payload_response(std::move(body), redactor);
}

/// Only the folders on the way are resolved, so that a link is deleted and never what it points to.
Result<permissions::Targets> entry_to_delete(const Request& request, const std::vector<fs::path>& roots) {
  const auto given = request.parameter("path");
  if (!given) {
    return bad_path(ErrorCode::invalid_request, "`path` is required");
  }
  const fs::path whole = *given;
  const fs::path path = whole.has_filename() ? whole : whole.parent_path();
  const fs::path name = path.filename();
  if (name.empty() || name == "." || name == ".." || given->contains('\0')) {
    return bad_path(ErrorCode::validation_failed, "`path` must end in the name of a file or a folder");
  }
  const builtins::ToolPath folder =
      TRY(checked(path.parent_path().native(), permissions::PathAccess::write, roots));
  permissions::Targets entry{.writes = {folder.resolved / name, folder.named / name}};
  for (const fs::path& each : entry.writes) {
    if (std::ranges::count(roots, each) > 0) {
      return bad_path(ErrorCode::permission_denied, "a root cannot be deleted");
    }
    if (const auto why = permissions::why_restricted(each, permissions::PathAccess::write)) {
      return bad_path(ErrorCode::permission_denied, fmt::format("{} is {}", each.string(), *why));
    }
  }
  return entry;
}

Async<Result<Response>> delete_file(const std::vector<fs::path>& roots, WorkerPool& workers,
                                    permissions::Policy& policy, Request& request) {
  const permissions::Targets entry = CO_TRY(entry_to_delete(request, roots));
  CO_TRY(check_rules(entry, policy));
  const fs::path& path = entry.writes.front();
  const auto removed = co_await workers.run([&] { return workspace::remove_entry(path); });
  CO_TRY(removed);
  co_return json_response({{"status", "deleted"}, {"path", to_valid_utf8(path.native())}});
}

Async<Result<Response>> back_up(const std::shared_ptr<AsyncMutex>& copies, brain::Brain& brain,
                                WorkerPool& workers, EventSink& sink, Request& /*request*/) {
  const auto lock = co_await copies->lock();
  brain::LiveBackup backup = co_await brain::take_live_backup(brain);
  sink.report({.kind = "backup", .fields = {{"bytes", backup.size}}});
  Response response =
      stream_of(std::make_shared<workspace::Download>(std::move(backup.file), backup.size), workers);
  response.headers = {{"Content-Type", "application/vnd.sqlite3"},
                      {"Content-Disposition", R"(attachment; filename="brain.sqlite")"},
                      {"Cache-Control", "no-store"}};
  co_return response;
}

}  // namespace

void add_file_routes(Routes& routes, const std::vector<fs::path>& roots, WorkerPool& workers,
                     permissions::Policy& policy, const security::Redactor& redactor) {
  routes.push_back({"PUT", "/files", with(put_file, roots, workers)});
  routes.push_back({"GET", "/files", with(get_file, roots, workers)});
  routes.push_back({"DELETE", "/files", with(delete_file, roots, workers, policy)});
  routes.push_back({"GET", "/files/list", with(list_files, roots, workers, policy, redactor)});
}

void add_backup_route(Routes& routes, brain::Brain& brain, WorkerPool& workers, EventSink& sink) {
  const auto copies = std::make_shared<AsyncMutex>();
  routes.push_back({"GET", "/admin/backup", with(std::bind_front(back_up, copies), brain, workers, sink)});
}

}  // namespace engine::server
