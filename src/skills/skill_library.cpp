#include "skills/skill_library.hpp"

#include "base/off_loop.hpp"
#include "skills/skill_tool.hpp"

namespace engine::skills {
namespace {

Result<catalog::Skill> admit_new(const StoredSkills& store, const json::value& definition) {
  auto skill = TRY(store.admit(definition));
  TRY(check_unmasked(definition));
  return skill;
}

Result<catalog::Skill> admit_changed(const StoredSkills& store, const catalog::Skill& stored,
                                     const json::value& changes) {
  Fields fields(changes);
  if (fields.string("name").value_or(stored.name) != stored.name) {
    fields.reject("name", "cannot be changed");
  }
  json::object definition = to_json(stored);
  for (const auto& member : object_or_empty(changes)) {
    if (!member.value().is_null()) {
      // A client may send back what it read.
      const bool is_prompt = member.key() == "prompt_template" && fields.find("prompt") == nullptr;
      definition[is_prompt ? "prompt" : member.key()] = member.value();
    }
  }
  TRY(fields.check());
  auto skill = TRY(store.admit(definition));
  TRY(check_unmasked(changes));
  return skill;
}

}  // namespace

catalog::ByName<catalog::Skill> SkillLibrary::all() {
  catalog::ByName<catalog::Skill> skills = catalog_.skills;
  skills.insert(store_.all().begin(), store_.all().end());
  return skills;
}

Result<catalog::Skill> SkillLibrary::find(std::string_view name) {
  const catalog::ByName<catalog::Skill> skills = all();
  const auto found = skills.find(name);
  if (found == skills.end()) {
    return std::unexpected(refusal_for(name));
  }
  return *found->second;
}

Async<Result<catalog::Skill>> SkillLibrary::create(json::value definition) {
  const auto admit = [&] { return admit_new(store_, std::exchange(definition, nullptr)); };
  auto skill = CO_TRY(co_await off_loop(admit));
  if (is_platform(skill.name) || store_.contains(skill.name)) {
    co_return fail(ErrorCode::conflict, fmt::format("`name` is taken: there is a skill {}", skill.name),
                   {{"field", "name"}});
  }
  CO_TRY(store_.put(skill.name, skill));
  co_return skill;
}

Async<Result<catalog::Skill>> SkillLibrary::update(std::string name, json::value changes) {
  const auto lock = co_await updates_.lock();
  const auto found = store_.all().find(name);
  if (is_platform(name) || found == store_.all().end()) {
    co_return std::unexpected(refusal_for(name));
  }
  const auto admit = [&, stored = found->second] {
    return admit_changed(store_, *stored, std::exchange(changes, nullptr));
  };
  auto skill = CO_TRY(co_await off_loop(admit));
  if (!store_.contains(name)) {
    co_return std::unexpected(refusal_for(name));
  }
  CO_TRY(store_.put(name, skill));
  co_return skill;
}

Result<> SkillLibrary::remove(std::string_view name) {
  if (is_platform(name) || !store_.remove(name)) {
    return std::unexpected(refusal_for(name));
  }
  return {};
}

tools::ToolList SkillLibrary::tools() {
  if (catalog::ByName<catalog::Skill> skills = all(); skills != offered_skills_) {
    offered_tools_.clear();
    for (const auto& [name, skill] : skills) {
      offered_tools_.push_back(make_skill_tool(skill, runner_));
    }
    offered_skills_ = std::move(skills);
  }
  return offered_tools_;
}

Error SkillLibrary::refusal_for(std::string_view name) const {
  if (is_platform(name)) {
    return {ErrorCode::permission_denied,
            fmt::format("{} is a platform skill: change it in the catalog", name)};
  }
  return {ErrorCode::not_found, fmt::format("There is no skill {}", name)};
}

}  // namespace engine::skills
