#include "base/error.hpp"

#include <utility>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

namespace engine {

std::unexpected<Error> fail(ErrorCode code, std::string message, boost::json::object details) {
  return std::unexpected(Error{code, std::move(message), std::move(details)});
}

std::unexpected<Error> invalid_field(std::string_view field, std::string_view problem, ErrorCode code) {
  return fail(code, fmt::format("`{}` {}", field, problem), {{"field", field}});
}

std::string name_of(ErrorCode code) {
  return boost::to_upper_copy(std::string(name_of<ErrorCode>(code)));
}

unsigned http_status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_request:
      return 400;
    case ErrorCode::invalid_key:
    case ErrorCode::key_rotation_pending:
    case ErrorCode::mcp_token_expired:
      return 401;
    case ErrorCode::permission_denied:
      return 403;
    case ErrorCode::task_not_found:
    case ErrorCode::not_found:
      return 404;
    case ErrorCode::method_not_allowed:
      return 405;
    case ErrorCode::hitl_required:
    case ErrorCode::task_busy:
    case ErrorCode::conflict:
      return 409;
    case ErrorCode::cursor_expired:
      return 410;
    case ErrorCode::too_large:
      return 413;
    case ErrorCode::context_overflow:
    case ErrorCode::validation_failed:
    case ErrorCode::budget_exceeded:
      return 422;
    case ErrorCode::llm_rate_limited:
      return 429;
    case ErrorCode::internal:
      return 500;
    case ErrorCode::llm_provider_error:
    case ErrorCode::mcp_connection_failed:
      return 502;
    case ErrorCode::migration_required:
    case ErrorCode::unavailable:
      return 503;
    case ErrorCode::llm_timeout:
      return 504;
  }
  std::unreachable();
}

boost::json::object to_json(const Error& error) {
  boost::json::object body{{"error", name_of(error.code)}, {"message", error.message}};
  if (!error.details.empty()) {
    body["details"] = error.details;
  }
  return body;
}

}  // namespace engine
