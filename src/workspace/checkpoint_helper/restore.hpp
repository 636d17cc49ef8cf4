#pragma once

#include <map>
#include <string>

#include "workspace/checkpoint_helper/store.hpp"

namespace engine::workspace::checkpoint_helper {

/// Takes each path, in path order, from its `before` to its `after`, and syncs. What it takes away is kept in
/// the store first, and a file is never half written. Returns why that failed, for each path where it did;
/// the reason is empty if someone else has changed the path.
std::map<std::string, std::string> restore(const sandbox::FileChanges& steps, Store& store);

}  // namespace engine::workspace::checkpoint_helper
