#pragma once

#include "permissions/action.hpp"
#include "permissions/call.hpp"
#include "types/question.hpp"

namespace engine::permissions {

/// What a person is asked about an action, and what the answer covers.
Question question_for(const Action& action);
/// For a call that needs no permission of its own, but about which a rule or a hook asks.
Question question_for(const Call& call);

}  // namespace engine::permissions
