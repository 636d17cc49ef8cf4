#include "permissions/shell/command_policy.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "permissions/shell/review.hpp"
#include "permissions/shell/shell/walker.hpp"

namespace engine::permissions {

CommandVerdict check_command(std::string_view command, const PolicyPlaces& places) {
  shell::Review review(places);
  if (command.size() > shell::max_command_bytes) {
    review.give_up(fmt::format("it is longer than {} KiB", shell::max_command_bytes / 1024));
  } else if (std::ranges::any_of(command, shell::is_reserved_byte)) {
    review.give_up("it holds control characters");
  } else {
    shell::Walker(review).walk_command(without_bom(command));
  }
  CommandVerdict verdict = std::move(review).verdict();
  verdict.line = trim(without_bom(command));
  return verdict;
}

}  // namespace engine::permissions
