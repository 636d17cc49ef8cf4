// engine-checkpoint: puts files back, takes snapshots, makes patches, and garbage-collects the store of
// copies. The Engine runs it in the sandbox, in the store. Input and output are the fields of file_state.hpp;
// workspace/checkpoint_helper.cpp is the other side.

#include <algorithm>
#include <filesystem>
#include <future>
#include <iostream>
#include <set>
#include <span>

#include "sandbox/helper/copies/read_state.hpp"
#include "workspace/checkpoint_helper/git.hpp"
#include "workspace/checkpoint_helper/manifest.hpp"
#include "workspace/checkpoint_helper/operations.hpp"

namespace engine::workspace::checkpoint_helper {
namespace {

namespace fs = std::filesystem;

void drop_manifests_but(const std::string& kept) {
  for (const fs::directory_entry& entry : fs::directory_iterator(".")) {
    if (const std::string name = entry.path().filename(); name.starts_with("manifest") && name != kept) {
      fs::remove(entry);
    }
  }
}

/// The base stays until the next scan, in case the Engine dies before it has stored the changes.
std::string scan_command(const std::string& base, const std::string& next,
                         std::span<const std::string> roots) {
  drop_manifests_but(base);
  // Freeing it entry by entry would take a tenth of the run.
  static Manifest& manifest = *new Manifest(Manifest::read(base));
  std::string output;
  sandbox::put_field(output, manifest.entries.empty() ? "first" : "later");
  for (const std::string& root : roots) {
    scan(manifest, root);
  }
  auto written = std::async([&] { manifest.write(next); });
  output += sandbox::to_fields(manifest.changes());
  written.get();
  return output;
}

std::string inspect_command(std::string_view wanted_states) {
  Store store;
  std::string output;
  while (!wanted_states.empty()) {
    const std::string path(sandbox::take_field(wanted_states));
    const sandbox::FileState wanted = sandbox::take_state(wanted_states);
    const sandbox::FileState now = sandbox::helper::read_state(path);
    std::error_code unreadable;
    const auto entries =
        now.kind == sandbox::FileKind::folder
            ? std::distance(fs::directory_iterator(path, unreadable), fs::directory_iterator())
            : 0;
    sandbox::put_field(output, path);
    sandbox::put_state(output, now);
    sandbox::put_field(output, std::to_string(entries));
    sandbox::put_field(output,
                       wanted.kind == sandbox::FileKind::file && store.has(wanted.content) ? "copy" : "");
  }
  return output;
}

/// `folders` are in path order. One that lies in another has rules of its own if it is a work tree, or if the
/// other ignores it, as a repository ignores the folder in which its worktrees are kept.
std::string ignored_command(std::span<const std::string> folders, std::string_view path_fields) {
  std::map<std::string, std::vector<std::string>> paths_by_top;
  const auto top_of = [&](std::string_view path) {
    const auto holds_it = [&](const auto& entry) { return path.starts_with(entry.first + "/"); };
    return std::find_if(paths_by_top.rbegin(), paths_by_top.rend(), holds_it);
  };
  for (const std::string& folder : folders) {
    const auto top = top_of(folder);
    if (std::error_code absent; top == paths_by_top.rend() || fs::exists(folder + "/.git", absent) ||
                                !ignored_among({folder}, top->first).empty()) {
      paths_by_top.try_emplace(folder);
    }
  }
  while (!path_fields.empty()) {
    const std::string_view path = sandbox::take_field(path_fields);
    if (const auto top = top_of(path); top != paths_by_top.rend()) {
      top->second.emplace_back(path);
    }
  }
  std::string output;
  for (const auto& [top, paths] : paths_by_top) {
    for (const std::string& path : paths.empty() ? std::set<std::string>() : ignored_among(paths, top)) {
      sandbox::put_field(output, path);
    }
  }
  return output;
}

std::string restore_command(std::string_view steps) {
  Store store;
  std::string output;
  for (const auto& [path, cause] : restore(sandbox::changes_from(steps), store)) {
    sandbox::put_field(output, path);
    sandbox::put_field(output, cause);
  }
  return output;
}

void collect_command(const std::string& base, std::string_view change_fields) {
  drop_manifests_but(base);
  sandbox::FileChanges wanted = sandbox::changes_from(change_fields);
  for (const auto& [path, entry] : Manifest::read(base).entries) {
    wanted.push_back({.before = entry.before});
  }
  Store().keep_only(wanted);
}

void run(const std::vector<std::string>& arguments) {
  const std::set<std::string> commands{"scan", "inspect", "ignored", "restore", "diff", "collect"};
  if (arguments.empty() || !commands.contains(arguments.front())) {
    throw std::runtime_error("engine-checkpoint is for the Engine to run");
  }
  open_store();
  const std::string& command = arguments.front();
  const std::string input = read_all(std::cin);
  if (command == "scan") {
    std::cout << scan_command(arguments.at(1), arguments.at(2), std::span(arguments).subspan(3));
  } else if (command == "inspect") {
    std::cout << inspect_command(input);
  } else if (command == "ignored") {
    std::cout << ignored_command(std::span(arguments).subspan(1), input);
  } else if (command == "restore") {
    std::cout << restore_command(input);
  } else if (command == "diff") {
    std::cout << diff(arguments.at(1), arguments.at(2) == "binary", input);
  } else {
    collect_command(arguments.at(1), input);
  }
}

}  // namespace
}  // namespace engine::workspace::checkpoint_helper

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  engine::workspace::checkpoint_helper::run({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
