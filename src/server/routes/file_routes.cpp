#include "base/async_mutex.hpp"
#include "base/worker_pool.hpp"
#include "brain/backup.hpp"
#include "brain/brain.hpp"
#include "builtins/tool_path.hpp"
#include "server/routes/routes.hpp"
#include "workspace/file_transfer.hpp"

namespace engine::server {
namespace {

constexpr std::uint64_t max_upload_bytes = std::uint64_t{1} << 30U;

/// Applies the file tools' rules. A path that they would ask about is refused.
Result<fs::path> read_path(const Request& request, permissions::PathAccess access,
                           const std::vector<fs::path>& roots) {
  const auto given = request.parameter("path");
  if (!given) {
    return fail(ErrorCode::invalid_request, "`path` is required", {{"field", "path"}});
  }
  if (given->ends_with('/')) {
    return fail(ErrorCode::validation_failed, "`path` must name a file, and not a folder",
                {{"field", "path"}});
  }
  const auto path = builtins::check_path(*given, access, Workspace::of(roots));
  if (!path) {
    const ToolError& problem = path.error().error.value();
    return fail(problem.reason == Reason::permission_denied ? ErrorCode::permission_denied
                                                            : ErrorCode::validation_failed,
                problem.message);
  }
  if (path->restriction) {
    return fail(ErrorCode::permission_denied, *path->restriction, {{"field", "path"}});
  }
  return path->resolved;
}

Async<Result<Response>> put_file(const std::vector<fs::path>& roots, WorkerPool& workers, Request& request) {
  const fs::path path = CO_TRY(read_path(request, permissions::PathAccess::write, roots));
  // The first read refuses a body that is declared too large, before any folder is made.
  std::string part = CO_TRY(co_await request.client->read_some(max_upload_bytes));
  auto begun = co_await workers.run([&] { return workspace::Upload::begin(path); });
  const auto upload = CO_TRY(std::move(begun));
  std::uint64_t size = 0;
  while (!part.empty()) {
    size += part.size();
    const auto written = co_await workers.run([&] { return upload->append(part); });
    CO_TRY(written);
    std::string next = CO_TRY(co_await request.client->read_some(max_upload_bytes));
    part = std::move(next);
  }
  const auto committed = co_await workers.run([&] { return upload->commit(); });
  CO_TRY(committed);
  co_return json_response({{"path", path.string()}, {"size", size}});
}

Async<std::string> next_part(WorkerPool& workers, std::shared_ptr<workspace::Download> download,
                             std::stop_token /*stop*/) {
  co_return co_await workers.run([&] { return download->read_some(); });
}

Async<Result<Response>> get_file(const std::vector<fs::path>& roots, WorkerPool& workers, Request& request) {
  const auto path = CO_TRY(read_path(request, permissions::PathAccess::read, roots));
  const auto opened = co_await workers.run([&] { return workspace::Download::open(path); });
  const auto download = CO_TRY(opened);
  co_return Response{
      .headers = {{"Content-Type", "application/octet-stream"}, {"X-Content-Type-Options", "nosniff"}},
      .stream = std::bind_front(next_part, std::ref(workers), download)};
}

Async<Result<Response>> back_up(const std::shared_ptr<AsyncMutex>& copies, brain::Brain& brain,
                                WorkerPool& workers, EventSink& sink, Request& /*request*/) {
  const auto lock = co_await copies->lock();
  brain::LiveBackup backup = co_await brain::take_live_backup(brain);
  sink.report({.kind = "backup", .fields = {{"bytes", backup.size}}});
  const auto download = std::make_shared<workspace::Download>(std::move(backup.file), backup.size);
  co_return Response{.headers = {{"Content-Type", "application/vnd.sqlite3"},
                                 {"Content-Disposition", R"(attachment; filename="brain.sqlite")"},
                                 {"Cache-Control", "no-store"}},
                     .stream = std::bind_front(next_part, std::ref(workers), download)};
}

}  // namespace

void add_file_routes(Routes& routes, const std::vector<fs::path>& roots, WorkerPool& workers) {
  routes.push_back({"PUT", "/files", with(put_file, roots, workers)});
  routes.push_back({"GET", "/files", with(get_file, roots, workers)});
}

void add_backup_route(Routes& routes, brain::Brain& brain, WorkerPool& workers, EventSink& sink) {
  const auto copies = std::make_shared<AsyncMutex>();
  routes.push_back({"GET", "/admin/backup", with(std::bind_front(back_up, copies), brain, workers, sink)});
}

}  // namespace engine::server
