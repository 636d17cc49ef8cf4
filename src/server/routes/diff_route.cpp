#include "base/enum_names.hpp"
#include "base/text.hpp"
#include "rewind/differ.hpp"
#include "server/routes/routes.hpp"

namespace engine::server {
namespace {

json::object describe(const std::string& path, const rewind::FileDiff& file) {
  json::object described{
      {"path", to_valid_utf8(path)},
      {"root", to_valid_utf8(file.root.native())},
      {"action", workspace::action_between(file.changes.front().before, file.changes.back().after)},
      {"patch", file.patch}};
  if (file.omitted) {
    described["omitted"] = name_of(*file.omitted);
  }
  if (file.is_mixed) {
    described["mixed"] = true;
  }
  return described;
}

Response diff_response(const rewind::TaskDiff& diff, const security::Secrets& secrets) {
  json::array files;
  for (const auto& [path, file] : diff.files) {
    files.push_back(describe(secrets.mask(path), file));
  }
  json::array not_shown;
  for (const std::string& path : diff.unsure) {
    not_shown.push_back({{"path", to_valid_utf8(secrets.mask(path))},
                         {"reason", "it changed while the task's writes could not be recorded"}});
  }
  for (const std::string& gap : diff.gaps) {
    not_shown.push_back({{"path", nullptr}, {"reason", to_valid_utf8(secrets.mask(gap))}});
  }
  return json_response({{"files", std::move(files)}, {"not_shown", std::move(not_shown)}});
}

Async<Result<Response>> get_diff(rewind::Differ& differ, WorkerPool& workers, Request& request) {
  auto diff = CO_TRY(co_await differ.diff(request.parameters["id"], request.parameter("message_id")));
  co_return co_await workers.run([&] { return diff_response(std::exchange(diff, {}), differ.secrets()); });
}

}  // namespace

void add_diff_route(Routes& routes, rewind::Differ& differ, WorkerPool& workers) {
  routes.push_back({"GET", "/tasks/{id}/diff", with(get_diff, differ, workers)});
}

}  // namespace engine::server
