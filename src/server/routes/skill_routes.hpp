#pragma once

#include "security/redactor.hpp"
#include "server/http.hpp"
#include "skills/skill_library.hpp"

namespace engine::server {

/// /skills.
void add_skill_routes(Routes& routes, skills::SkillLibrary& skills, const security::Redactor& redactor);

}  // namespace engine::server
