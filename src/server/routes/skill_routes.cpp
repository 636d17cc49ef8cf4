#include "security/redactor.hpp"
#include "server/redacted_response.hpp"
#include "server/routes/routes.hpp"
#include "skills/skill_library.hpp"

namespace engine::server {
namespace {

json::object summary_of(const catalog::Skill& skill, const skills::SkillLibrary& skills) {
  return {{"name", skill.name},
          {"description", skill.description},
          {"source", skills.is_platform(skill.name) ? "platform" : "custom"},
          {"category", skill.category},
          // Every skill was written by a person; none is learned.
          {"confidence", 1.0}};
}

Response describe(const catalog::Skill& skill, const skills::SkillLibrary& skills,
                  const security::Redactor& redactor) {
  json::object whole = summary_of(skill, skills);
  for (const auto& member : to_json(skill)) {
    whole.emplace(member.key() == "prompt" ? "prompt_template" : member.key(), member.value());
  }
  return payload_response(std::move(whole), redactor);
}

Async<Result<Response>> list_skills(skills::SkillLibrary& skills, const security::Redactor& redactor,
                                    Request& /*request*/) {
  json::array list;
  for (const auto& [name, skill] : skills.all()) {
    list.push_back(summary_of(*skill, skills));
  }
  co_return payload_response(std::move(list), redactor);
}

Async<Result<Response>> get_skill(skills::SkillLibrary& skills, const security::Redactor& redactor,
                                  Request& request) {
  const catalog::Skill skill = CO_TRY(skills.find(request.parameters.at("name")));
  co_return describe(skill, skills, redactor);
}

Result<json::value> take_definition(json::value& body) {
  TRY(skills::check_definition_size(body));
  return std::move(body);
}

Async<Result<Response>> create_skill(skills::SkillLibrary& skills, const security::Redactor& redactor,
                                     Request& request) {
  json::value body = CO_TRY(co_await request.read_body(take_definition));
  const catalog::Skill skill = CO_TRY(co_await skills.create(std::move(body)));
  co_return describe(skill, skills, redactor);
}

Async<Result<Response>> update_skill(skills::SkillLibrary& skills, const security::Redactor& redactor,
                                     Request& request) {
  json::value body = CO_TRY(co_await request.read_body(take_definition));
  const catalog::Skill skill = CO_TRY(co_await skills.update(request.parameters.at("name"), std::move(body)));
  co_return describe(skill, skills, redactor);
}

Async<Result<Response>> delete_skill(skills::SkillLibrary& skills, Request& request) {
  const std::string& name = request.parameters.at("name");
  CO_TRY(skills.remove(name));
  co_return json_response({{"status", "deleted"}, {"name", name}});
}

}  // namespace

void add_skill_routes(Routes& routes, skills::SkillLibrary& skills, const security::Redactor& redactor) {
  routes.push_back({"GET", "/skills", with(list_skills, skills, redactor)});
  routes.push_back({"POST", "/skills/create", with(create_skill, skills, redactor)});
  routes.push_back({"GET", "/skills/{name}", with(get_skill, skills, redactor)});
  routes.push_back({"PUT", "/skills/{name}", with(update_skill, skills, redactor)});
  routes.push_back({"DELETE", "/skills/{name}", with(delete_skill, skills)});
}

}  // namespace engine::server
