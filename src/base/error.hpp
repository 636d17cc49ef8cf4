#pragma once

// base/ exists to give every other module the same basics: errors as values, JSON and its schemas, text,
// time, files and coroutines. It knows nothing about agents.

#include <expected>
#include <string>
#include <string_view>

#include <boost/json/object.hpp>

#include "base/enum_names.hpp"

namespace engine {

/// The error codes of the HTTP contract.
BOOST_DEFINE_ENUM_CLASS(ErrorCode, invalid_request, invalid_key, key_rotation_pending, mcp_token_expired,
                        permission_denied, task_not_found, not_found, method_not_allowed, hitl_required,
                        task_busy, conflict, cursor_expired, too_large, context_overflow, validation_failed,
                        budget_exceeded, llm_rate_limited, internal, llm_provider_error,
                        mcp_connection_failed, llm_timeout, migration_required, unavailable)

/// An expected failure. The message is for people and names the cause.
struct Error {
  ErrorCode code = ErrorCode::internal;
  std::string message;
  boost::json::object details;
};

template <class T = void>
using Result = std::expected<T, Error>;

std::unexpected<Error> fail(ErrorCode code, std::string message, boost::json::object details = {});
/// Refuses one field of a request. `problem` continues its name, as in "must be shorter".
std::unexpected<Error> invalid_field(std::string_view field, std::string_view problem,
                                     ErrorCode code = ErrorCode::validation_failed);

/// The published name, such as "TASK_NOT_FOUND".
std::string name_of(ErrorCode code);
unsigned http_status_of(ErrorCode code);

/// The published shape: `error`, `message` and, if there are any, `details`.
boost::json::object to_json(const Error& error);

}  // namespace engine

// Gives the value of a std::expected, or returns its error from the enclosing function:
//
//   const json::value body = TRY(parse_json(text));
//
// A coroutine uses CO_TRY.
#define TRY(...) ENGINE_UNWRAP_OR(return, __VA_ARGS__)
#define CO_TRY(...) ENGINE_UNWRAP_OR(co_return, __VA_ARGS__)
#define ENGINE_UNWRAP_OR(leave, ...)                       \
  __extension__({                                          \
    auto attempted = (__VA_ARGS__);                        \
    if (!attempted) {                                      \
      leave std::unexpected(std::move(attempted.error())); \
    }                                                      \
    *std::move(attempted);                                 \
  })
