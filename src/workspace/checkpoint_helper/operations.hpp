#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "workspace/checkpoint_helper/manifest.hpp"
#include "workspace/checkpoint_helper/store.hpp"

namespace engine::workspace::checkpoint_helper {

/// Sets the `now` state of all that is under `root`, and stores the files that have changed.
void scan(Manifest& manifest, const std::string& root);

/// Those of `paths`, which lie below `root`, that a `.gitignore` or the root's `.git/info/exclude` ignores
/// and no repository tracks.
std::set<std::string> ignored_among(const std::vector<std::string>& paths, const std::string& root);

/// Takes each path, in path order, from its `before` to its `after`, and syncs. What it takes away is kept in
/// the store first, and a file is never half written. Returns why that failed, for each path where it did;
/// the reason is empty if someone else has changed the path.
std::map<std::string, std::string> restore(const sandbox::FileChanges& steps, Store& store);

/// Makes a patch for each path in `change_fields`, which has one writer's changes below `root`, by path and
/// then oldest first. Returns the records of workspace/patch_record.hpp.
std::string diff(const std::string& root, bool as_binary, std::string_view change_fields);

}  // namespace engine::workspace::checkpoint_helper
