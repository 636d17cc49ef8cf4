#pragma once

// Keeps the secrets of restricted files from the model, until the task is allowed to read the file.

#include "agent/turn.hpp"

namespace engine {

/// Call it before a tool that may move or delete a restricted file, and after every tool.
Async<> refresh_restricted_files(Turn& turn);

/// Records that the task may see the restricted files among `reads`, which a permission has just covered. A
/// file counts only if `output` shows a secret of it, since a yes to `cat .env | wc -l` is no yes to seeing
/// one.
void allow_restricted_reads(Turn& turn, const std::vector<fs::path>& reads, std::string_view output);
/// Whether any task was ever allowed that, so that the brain may hold such secrets.
bool has_allowed_restricted_reads(Journal& journal);

/// Masks the Engine's credentials, and the secrets of the files that the task may not read.
void withhold_secrets(Turn& turn, ToolOutput& output);

}  // namespace engine
