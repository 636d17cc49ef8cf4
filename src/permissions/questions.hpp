#pragma once

#include "permissions/action.hpp"
#include "types/question.hpp"

namespace engine::permissions {

/// What a person is asked about an action, and what the answer covers.
Question question_for(const Action& action);

}  // namespace engine::permissions
