#pragma once

#include "memory/bundle/section.hpp"
#include "skills/definition_store.hpp"

namespace engine::skills {

/// The brain's skills, which travel in its memory bundle.
class StoredSkills : public DefinitionStore<catalog::Skill>, public memory::BundleSection {
 public:
  StoredSkills(brain::Database& database, const security::Secrets& secrets)
      : DefinitionStore(database, "custom_skills", catalog::parse_skill), secrets_(secrets) {}

  /// The skill, if it is valid and may be stored.
  [[nodiscard]] Result<catalog::Skill> admit(const json::value& definition) const;

  [[nodiscard]] std::string_view list_name() const override { return "skills"; }
  [[nodiscard]] json::array export_items(brain::Database& snapshot) const override;
  [[nodiscard]] Result<> check_item(const json::value& item, std::size_t index) const override;
  Result<bool> import_item(const json::value& item) override;

 private:
  const security::Secrets& secrets_;
};

}  // namespace engine::skills
