#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "types/event.hpp"

namespace engine::planning {

struct Goal {
  std::string title;
  bool done = false;

  bool operator==(const Goal&) const = default;
};

/// A request's sub-goals, in order.
using Plan = std::vector<Goal>;

/// Reads the items of a list, as a planner or `as_checklist` writes it. Other lines are passed over.
Plan parse_plan(std::string_view text);

/// A plan with these titles, each made one line. Those that are done in `earlier` stay done. Fails if there
/// are too many, or one is too long.
Result<Plan> revised(Plan earlier, const std::vector<std::string>& titles);

/// Numbered from 1, as in "2. [x] Run the tests".
std::string as_checklist(const Plan& plan);
event::PlanUpdated to_event(const Plan& plan);

/// Whether a request has three or more steps by its wording alone. It errs towards no, since a plan costs a
/// model call.
bool plainly_has_several_steps(std::string_view request);

}  // namespace engine::planning
