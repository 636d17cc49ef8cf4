#pragma once

#include <expected>

#include "builtins/tool_path.hpp"
#include "sandbox/sandbox.hpp"

namespace engine::builtins {

/// Why there is nothing to search at a path, if there is not.
std::optional<ToolOutput> refusal_to_search(const ToolPath& path);

/// A run of ripgrep that skips `.git` and what is ignored, and ends each path with a NUL.
sandbox::Command ripgrep(sandbox::Launch launch, const std::vector<std::string>& options,
                         const std::vector<fs::path>& targets);

/// Whether ripgrep did not search at all. It may still have missed some files, or been cut short.
bool has_failed(const Result<sandbox::CommandResult>& result);
ToolOutput failure_of(Result<sandbox::CommandResult> result);

/// Runs a command that has the option `--files`, and gives its whole list or an error.
Async<std::expected<std::string, ToolOutput>> list_files(sandbox::Sandbox& sandbox, sandbox::Command command,
                                                         std::stop_token stop);

}  // namespace engine::builtins
