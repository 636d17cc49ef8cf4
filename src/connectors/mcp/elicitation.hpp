#pragma once

// A server's request for input, as one question to a person.

#include "base/json.hpp"
#include "types/question.hpp"

namespace engine::connectors::mcp {

/// A form is a `question`. An address to visit, or a form without fields, is a `permission`.
Question question_for(std::string_view server, const json::object& params);

/// The result to send back. A form is answered with a JSON object, with the bare value if it has one field,
/// or with `accept` for its defaults; `decline` and `cancel` refuse it. An error says what to correct.
Result<json::object> elicitation_result(const json::object& params, const Answer& answer);

}  // namespace engine::connectors::mcp
