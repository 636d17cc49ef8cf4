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
  const auto skill = admit(item);
  return skill ? Result<>() : std::unexpected(skill.error());
}

Result<bool> StoredSkills::import_item(const json::value& item) {
  const catalog::Skill skill = catalog::parse_skill(item).value();
  if (contains(skill.name)) {
    return false;
  }
  const auto stored = put(skill.name, skill);
  return stored ? Result<bool>(true) : std::unexpected(stored.error());
}

Result<catalog::Skill> StoredSkills::admit(const json::value& definition) const {
  const auto storable = check_storable(definition, secrets_);
  return storable ? catalog::parse_skill(definition) : std::unexpected(storable.error());
}

}  // namespace engine::skills
