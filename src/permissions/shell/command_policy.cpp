#include "permissions/shell/command_policy.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "permissions/shell/review.hpp"
#include "permissions/shell/shell/walker.hpp"

namespace engine {

CommandVerdict check_command(std::string_view command, const PolicyPlaces& places) {
  policy::Review review(places);
  if (command.size() > policy::max_command_bytes) {
    review.give_up(fmt::format("it is longer than {} KiB", policy::max_command_bytes / 1024));
  } else if (std::ranges::any_of(command, policy::is_reserved_byte)) {
    review.give_up("it holds control characters");
  } else {
    policy::Walker(review).walk_command(without_bom(command));
  }
  return review.verdict();
}

}  // namespace engine
