#pragma once

#include "types/workspace.hpp"

namespace engine::agent {

/// What a task keeps after a request that gives `wanted`, with links resolved. It fails unless every folder
/// exists and is allowed, also one that the task has `kept` from an earlier request.
Result<WorkspaceChoice> choose_workspace(const WorkspaceChoice& wanted, const WorkspaceChoice& kept,
                                         const std::vector<fs::path>& allowed_roots);

/// It fails if ALLOWED_ROOTS has changed, and no longer holds the folders that the task has kept.
Result<Workspace> workspace_of(const WorkspaceChoice& kept, const std::vector<fs::path>& allowed_roots);

}  // namespace engine::agent
