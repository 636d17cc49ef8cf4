#include "learning/learning_centre.hpp"
#include "server/redacted_response.hpp"
#include "server/request_fields.hpp"
#include "server/routes/routes.hpp"

namespace engine::server {
namespace {

constexpr std::size_t max_comment_bytes = 16'000;

std::pair<std::string, learning::Feedback> read_feedback(Fields& fields) {
  std::string task_id = read_task_id(fields);
  learning::Feedback feedback{.message_id = read_id(fields, "message_id").value_or(""),
                              .signal = fields.required_string("signal"),
                              .comment = fields.string("comment").value_or("")};
  fields.one_of("signal", {"correction", "gotcha", "reinforcement"});
  if (feedback.comment.size() > max_comment_bytes) {
    fields.reject("comment", "must be at most 16,000 bytes");
  }
  return {std::move(task_id), std::move(feedback)};
}

Async<Result<Response>> give_feedback(learning::LearningCentre& learning, Request& request) {
  auto [task_id, feedback] = CO_TRY(co_await read_fields(request, read_feedback));
  const auto id = CO_TRY(learning.add_feedback(task_id, std::move(feedback)));
  co_return json_response({{"status", id ? "stored" : "ignored"}, {"id", or_null(id)}});
}

Async<Result<Response>> run_batch(learning::LearningCentre& learning, const security::Redactor& redactor,
                                  Request& /*request*/) {
  json::value report = co_await learning.run_batch();
  co_return redacted_response(std::move(report), redactor);
}

}  // namespace

void add_learning_routes(Routes& routes, learning::LearningCentre& learning,
                         const security::Redactor& redactor) {
  routes.push_back({"POST", "/feedback", with(give_feedback, learning)});
  routes.push_back({"POST", "/admin/learning/run", with(run_batch, learning, redactor)});
}

}  // namespace engine::server
