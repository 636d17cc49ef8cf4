#pragma once

#include <set>
#include <string>
#include <vector>

namespace engine::workspace::checkpoint_helper {

/// Those of `paths`, which lie below `root`, that a `.gitignore` or the root's `.git/info/exclude` ignores
/// and no repository tracks.
std::set<std::string> ignored_among(const std::vector<std::string>& paths, const std::string& root);

}  // namespace engine::workspace::checkpoint_helper
