#include "server/routes/file_routes.hpp"

#include "builtins/tool_path.hpp"
#include "workspace/file_transfer.hpp"

namespace engine::server {
namespace {

constexpr std::uint64_t max_upload_bytes = std::uint64_t{1} << 30U;

/// The file tools' rules hold, and what they would ask about is refused.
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
  const auto path = builtins::check_path(*given, access, roots);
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
  const auto path = read_path(request, permissions::PathAccess::write, roots);
  // The first read refuses a body that is declared too large, before any folder is made.
  auto part = path ? co_await request.client->read_some(max_upload_bytes) : std::unexpected(path.error());
  if (!part) {
    co_return std::unexpected(part.error());
  }
  const auto upload = co_await workers.run([&] { return workspace::Upload::begin(*path); });
  if (!upload) {
    co_return std::unexpected(upload.error());
  }
  std::uint64_t size = 0;
  while (!part->empty()) {
    size += part->size();
    const auto written = co_await workers.run([&] { return (*upload)->append(*part); });
    part = written ? co_await request.client->read_some(max_upload_bytes) : std::unexpected(written.error());
    if (!part) {
      co_return std::unexpected(part.error());
    }
  }
  if (const auto committed = co_await workers.run([&] { return (*upload)->commit(); }); !committed) {
    co_return std::unexpected(committed.error());
  }
  co_return json_response({{"path", path->string()}, {"size", size}});
}

Async<std::string> next_part(WorkerPool& workers, std::shared_ptr<workspace::Download> download,
                             std::stop_token /*stop*/) {
  co_return co_await workers.run([&] { return download->read_some(); });
}

Async<Result<Response>> get_file(const std::vector<fs::path>& roots, WorkerPool& workers, Request& request) {
  const auto path = CO_TRY(read_path(request, permissions::PathAccess::read, roots));
  const auto download = co_await workers.run([&] { return workspace::Download::open(path); });
  if (!download) {
    co_return std::unexpected(download.error());
  }
  co_return Response{
      .headers = {{"Content-Type", "application/octet-stream"}, {"X-Content-Type-Options", "nosniff"}},
      .stream = std::bind_front(next_part, std::ref(workers), *download)};
}

}  // namespace

void add_file_routes(Routes& routes, const std::vector<fs::path>& roots, WorkerPool& workers) {
  routes.push_back({"PUT", "/files", with(put_file, roots, workers)});
  routes.push_back({"GET", "/files", with(get_file, roots, workers)});
}

}  // namespace engine::server
