#include "observability/logging_sink.hpp"

namespace engine::observability {

void LoggingSink::report(Report report) {
  log::write(report.level, "raven", report.kind,
             {.task_id = report.task_id, .extra = std::move(report.fields)});
}

}  // namespace engine::observability
