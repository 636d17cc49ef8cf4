#include "permissions/read_filter.hpp"

#include "permissions/decide.hpp"
#include "permissions/matching.hpp"

namespace engine::permissions {

ReadFilter::ReadFilter(const Rules& rules, const fs::path& approved) {
  for (const RuleList& list : rules.lists) {
    for (const Rule& rule : *list) {
      restricts_read_file_ |= rule.effect != Effect::allow && names_whole_tool(rule, "read_file");
      const auto* path = std::get_if<PathPattern>(&rule.specifier);
      if (path != nullptr && path->access == PathAccess::read && rule.effect != Effect::allow) {
        guarded_.emplace_back(path->expand(rules.places));
      }
    }
  }
  if (!approved.empty()) {
    std::erase_if(guarded_, [&](const auto& paths) { return paths.contains(approved.native()); });
  }
}

bool ReadFilter::leaves_out(const fs::path& file) const {
  return std::ranges::any_of(guarded_, [&](const auto& paths) { return paths.contains(file.native()); });
}

}  // namespace engine::permissions
