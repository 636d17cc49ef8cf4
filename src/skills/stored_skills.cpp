#include "skills/stored_skills.hpp"

namespace engine::skills {

json::array StoredSkills::export_items(brain::Database& snapshot) const {
  json::array items;
  for (const auto& [name, skill] : read_all(snapshot)) {
    items.push_back(to_json(*skill));
  }
  return items;
}

Result<> StoredSkills::check_item(const json::value& item, std::size_t index) const {
  if (index >= max_stored_definitions) {
    return fail(ErrorCode::too_large, fmt::format("a brain keeps at most {} skills", max_stored_definitions));
  }
  TRY(admit(item));
  return {};
}

Result<bool> StoredSkills::import_item(const json::value& item) {
  const catalog::Skill skill = catalog::parse_skill(item).value();
  if (contains(skill.name)) {
    return false;
  }
  TRY(put(skill.name, skill));
  return true;
}

Result<catalog::Skill> StoredSkills::admit(const json::value& definition) const {
  TRY(check_storable(definition, secrets_));
  return catalog::parse_skill(definition);
}

}  // namespace engine::skills
