#include <algorithm>

#include "sandbox/jobs.hpp"
#include "security/redactor.hpp"
#include "server/routes/routes.hpp"
#include "service/service.hpp"

namespace engine::server {
namespace {

using JobList = std::vector<std::shared_ptr<sandbox::Job>>;

json::object describe(const sandbox::Job& job, const security::Redactor& redactor) {
  const bool has_exited = job.status() == sandbox::JobStatus::exited;
  return {{"id", job.id},
          {"command", redactor.redact(job.title)},
          {"status", name_of(job.status())},
          {"exit_code", has_exited ? json::value(job.outcome.value()->exit_code) : json::value()}};
}

Result<JobList> jobs_of(const std::string& task_id, service::Service& service, const sandbox::Jobs& jobs) {
  if (!service.find_task(task_id)) {
    return fail(ErrorCode::not_found, "There is no such task");
  }
  return jobs.of_task(task_id);
}

Async<Result<Response>> list_jobs(service::Service& service, const sandbox::Jobs& jobs,
                                  const security::Redactor& redactor, Request& request) {
  const JobList own = CO_TRY(jobs_of(request.parameters["id"], service, jobs));
  json::array described;
  for (const auto& job : own) {
    described.push_back(describe(*job, redactor));
  }
  co_return json_response(std::move(described));
}

Async<Result<Response>> stop_job(service::Service& service, const sandbox::Jobs& jobs,
                                 const security::Redactor& redactor, Request& request) {
  const JobList own = CO_TRY(jobs_of(request.parameters["id"], service, jobs));
  const auto found = std::ranges::find(own, request.parameters["job"], &sandbox::Job::id);
  if (found == own.end()) {
    co_return fail(ErrorCode::not_found, "The task has no such job. A restart forgets all jobs.");
  }
  co_await (*found)->end();
  co_return json_response(describe(**found, redactor));
}

}  // namespace

void add_job_routes(Routes& routes, service::Service& service, const sandbox::Jobs& jobs,
                    const security::Redactor& redactor) {
  routes.push_back({"GET", "/tasks/{id}/jobs", with(list_jobs, service, jobs, redactor)});
  routes.push_back({"DELETE", "/tasks/{id}/jobs/{job}", with(stop_job, service, jobs, redactor)});
}

}  // namespace engine::server
