#pragma once

#include <string>

#include "catalog/catalog_files.hpp"
#include "catalog/skill.hpp"

namespace engine::catalog {

/// Reads a SKILL.md, as https://agentskills.io/specification describes it and as people write it, without the
/// files beside it. The text has LF line ends. An error names the field or the line. `warnings` gets what the
/// file asks for and does not get.
Result<Skill> parse_skill_file(const fs::path& path, std::string text, std::vector<std::string>& warnings);

/// The same for the SKILL.md at `path`, with the files beside and below it.
Result<Skill> read_skill_folder(const CatalogFiles& files, const std::string& path,
                                std::vector<std::string>& warnings);

}  // namespace engine::catalog
