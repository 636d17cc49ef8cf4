#pragma once

#include "skills/skill_library.hpp"
#include "tools/registry.hpp"

namespace engine {

/// The tools of the catalog and of the brain. Where both have a name, the catalog's counts.
class CustomTools : public ToolSource {
 public:
  /// A wrapper finds its target in `registry`, which may include this source.
  CustomTools(const Catalog& catalog, Database& database, const Secrets& secrets, SkillLibrary& skills,
              ScriptRunner& runner, const ToolRegistry& registry)
      : catalog_(catalog),
        store_(database, "custom_tools", parse_custom_tool),
        secrets_(secrets),
        skills_(skills),
        runner_(runner),
        registry_(registry) {}

  ByName<CustomTool> all();
  [[nodiscard]] bool is_in_catalog(std::string_view name) const { return catalog_.tools.contains(name); }

  /// Creates or replaces one of the brain's. The definition may leave its name out.
  Result<CustomTool> put(std::string_view name, json::value definition);
  Result<> remove(std::string_view name);

  ToolList tools() override;

 private:
  [[nodiscard]] Result<> check_changeable(std::string_view name) const;

  const Catalog& catalog_;
  DefinitionStore<CustomTool> store_;
  const Secrets& secrets_;
  SkillLibrary& skills_;
  ScriptRunner& runner_;
  const ToolRegistry& registry_;
};

}  // namespace engine
