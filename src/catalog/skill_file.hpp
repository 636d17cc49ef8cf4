#pragma once

#include <string>

#include "catalog/catalog_files.hpp"
#include "catalog/skill.hpp"

namespace engine::catalog {

/// Reads the SKILL.md at `path`, as https://agentskills.io/specification describes it, and the files beside
/// and below it. An error names the field or the line.
Result<Skill> read_skill_folder(const CatalogFiles& files, const std::string& path);

}  // namespace engine::catalog
