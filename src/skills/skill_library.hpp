#pragma once

// skills/ exists to turn definitions into tools: skills and custom tools, from the catalog or stored in the
// brain. It also serves /rpc, which calls one tool outside a turn.

#include "base/async_mutex.hpp"
#include "skills/script_runner.hpp"
#include "skills/stored_skills.hpp"

namespace engine::skills {

/// The catalog's skills, which are called platform skills and cannot be changed here, and the brain's. Where
/// both have a name, the catalog's wins.
class SkillLibrary : public tools::ToolSource {
 public:
  SkillLibrary(const catalog::Catalog& catalog, StoredSkills& store, ScriptRunner& runner)
      : catalog_(catalog), store_(store), runner_(runner) {}

  catalog::ByName<catalog::Skill> all();
  Result<catalog::Skill> find(std::string_view name);
  [[nodiscard]] bool is_platform(std::string_view name) const { return catalog_.skills.contains(name); }

  Async<Result<catalog::Skill>> create(json::value definition);
  /// Replaces the members that `changes` has.
  Async<Result<catalog::Skill>> update(std::string name, json::value changes);
  Result<> remove(std::string_view name);

  tools::ToolList tools() override;

 private:
  [[nodiscard]] Error refusal_for(std::string_view name) const;

  const catalog::Catalog& catalog_;
  StoredSkills& store_;
  ScriptRunner& runner_;
  /// An update is checked on a worker, and another one meanwhile would be lost.
  AsyncMutex updates_;
  /// The tools that were last on offer, and the skills that they were made from.
  catalog::ByName<catalog::Skill> offered_skills_;
  tools::ToolList offered_tools_;
};

}  // namespace engine::skills
