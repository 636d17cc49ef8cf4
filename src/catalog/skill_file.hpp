#pragma once

#include <string_view>

#include "catalog/catalog_files.hpp"
#include "catalog/skill.hpp"

namespace engine::catalog {

/// Reads a SKILL.md with LF line ends, as https://agentskills.io/specification describes it. The skill has no
/// files yet. An error names the field or the line.
Result<Skill> parse_skill_file(std::string_view text);

/// The skill of the SKILL.md at `path`, with the files beside and below it.
Result<Skill> read_skill_folder(const CatalogFiles& files, const std::string& path);

}  // namespace engine::catalog
