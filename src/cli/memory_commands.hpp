#pragma once

// `engine memory ...`. Each works whether or not an Engine is serving the brain, and throws BootFailure.

#include <string>

#include "app/settings/settings.hpp"

namespace engine::cli {

void search_memory_command(const app::Settings& settings, const std::string& text, std::size_t limit,
                           bool as_json);

// A `file` of "-" is standard output or input.
void export_memory_command(const app::Settings& settings, const fs::path& file);
/// Hands the bundle to the serving Engine if there is one, since only that may write.
void import_memory_command(const app::Settings& settings, const fs::path& file);

}  // namespace engine::cli
