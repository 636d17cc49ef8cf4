#pragma once

#include "sandbox/network/gateway.hpp"
#include "skills/skill_library.hpp"
#include "tools/registry.hpp"

namespace engine::skills {

/// The tools of the catalog and of the brain. Where both have a name, the catalog's wins.
class CustomTools : public tools::ToolSource {
 public:
  /// A wrapper finds its target in `registry`, which may include this source.
  CustomTools(const catalog::Catalog& catalog, brain::Database& database, const security::Secrets& secrets,
              SkillLibrary& skills, ScriptRunner& runner, sandbox::Gateway& gateway,
              const tools::ToolRegistry& registry)
      : catalog_(catalog),
        store_(database, "custom_tools", catalog::parse_custom_tool),
        secrets_(secrets),
        skills_(skills),
        runner_(runner),
        gateway_(gateway),
        registry_(registry) {}

  catalog::ByName<catalog::CustomTool> all();
  [[nodiscard]] bool is_in_catalog(std::string_view name) const { return catalog_.tools.contains(name); }

  [[nodiscard]] Result<> check_changeable(std::string_view name) const;
  /// Checks a definition, which may leave its name out. It is safe on a worker.
  [[nodiscard]] Result<catalog::CustomTool> admit(std::string_view name, json::value definition) const;
  /// Creates or replaces one of the brain's.
  Result<> put(const catalog::CustomTool& tool);
  Result<> remove(std::string_view name);

  tools::ToolList tools() override;

 private:
  const catalog::Catalog& catalog_;
  DefinitionStore<catalog::CustomTool> store_;
  const security::Secrets& secrets_;
  SkillLibrary& skills_;
  ScriptRunner& runner_;
  sandbox::Gateway& gateway_;
  const tools::ToolRegistry& registry_;
};

}  // namespace engine::skills
