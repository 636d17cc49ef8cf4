// Git makes the patches, from two trees that are put together in the store. Nothing refers to the objects
// that this adds, so the next collection removes them.

#include <algorithm>
#include <filesystem>
#include <span>
#include <utility>

#include <sys/mman.h>
#include <sys/stat.h>

#include "sandbox/helper/copies/read_state.hpp"
#include "workspace/checkpoint_helper/git.hpp"
#include "workspace/checkpoint_helper/operations.hpp"
#include "workspace/patch_record.hpp"

namespace engine::workspace::checkpoint_helper {
namespace {

using sandbox::FileChange;
using sandbox::FileKind;
using sandbox::FileState;
using Kind = PatchRecord::Kind;

constexpr std::size_t max_file_bytes = 8U << 20U;
/// Of all the versions that are compared.
constexpr std::size_t max_total_bytes = 32U << 20U;

/// A file in memory, which git can open by its name.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content) : file_(memfd_create("version", 0)) {
    if (write(file_.get(), content.data(), content.size()) != std::ssize(content)) {
      throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
    }
  }

  [[nodiscard]] int get() const { return file_.get(); }
  [[nodiscard]] std::string name() const { return "/proc/self/fd/" + std::to_string(get()); }

 private:
  sandbox::helper::Descriptor file_;
};

/// One file, between two states that are absent, or have a git object's id as their content.
struct Comparison {
  PatchRecord record;
  FileState before;
  FileState after;
};

/// Empty for what a tree does not list.
std::string_view mode_in_git(const FileState& state) {
  if (state.kind == FileKind::file) {
    return (state.mode & S_IXUSR) != 0 ? "100755" : "100644";
  }
  return state.kind == FileKind::link ? "120000" : "";
}

class Differ {
 public:
  explicit Differ(std::string root) : root_(std::move(root)) {}

  /// `changes` are those of one path.
  void add(std::span<const FileChange> changes) {
    Comparison file{{.path = changes.front().path}, changes.front().before, changes.back().after};
    if (changes.size() > 1) {
      const std::optional<FileState> own = replay(changes);
      file.after = own.value_or(file.after);
      file.record.kind = own ? Kind::own : Kind::mixed;
    }
    std::size_t bytes = 0;
    for (FileState* state : {&file.before, &file.after}) {
      const auto content = bytes_left_ > 0 ? content_of(file.record.path, *state) : std::string();
      if (!content) {
        return leave_out(file, Kind::no_copy);
      }
      bytes += content->size();
      if (content->size() > max_file_bytes) {
        return leave_out(file, Kind::too_large);
      }
      if (state->kind == FileKind::link) {
        state->content = add_object(*content);
      }
    }
    if (bytes >= bytes_left_) {
      bytes_left_ = 0;
      return leave_out(file, Kind::too_large);
    }
    bytes_left_ -= bytes;
    if (mode_in_git(file.before) != mode_in_git(file.after) || file.before.content != file.after.content) {
      files_.push_back(std::move(file));
    }
  }

  std::string finish(bool as_binary) && {
    const std::string trees = make_tree(&Comparison::before) + " " + make_tree(&Comparison::after);
    const MemoryFile attributes(as_binary ? "* -diff\n" : "");
    const std::string git = "git -c core.attributesFile=" + attributes.name();
    std::ifstream patches = Git(git + " diff-tree -r --patch --binary --no-renames $SUBJECT", trees).finish();
    // The patches come in the order of the paths. A file that became a link has two, with the same first
    // line.
    std::size_t count = 0;
    std::string first_line;
    for (std::string line; std::getline(patches, line);) {
      if (line.starts_with("diff --git ") && line != std::exchange(first_line, line)) {
        ++count;
      }
      files_.at(count - 1).record.patch += line + "\n";
    }
    if (count != files_.size()) {
      throw std::runtime_error("git made no patch for some of the files");
    }
    for (Comparison& file : files_) {
      const bool is_binary = file.record.patch.contains("\nGIT binary patch\n");
      for (const FileState* state : {&file.before, &file.after}) {
        file.record.binary_content +=
            is_binary && !mode_in_git(*state).empty() ? store_.read(state->content) : "";
      }
      put_record(output_, file.record);
    }
    return std::move(output_);
  }

 private:
  void leave_out(const Comparison& file, Kind reason) {
    put_record(output_, {.path = file.record.path, .kind = reason});
  }

  /// Nothing if no copy was kept, and the file no longer holds that content.
  std::optional<std::string> content_of(const std::string& path, const FileState& state) {
    if (state.kind != FileKind::file) {
      return state.content;
    }
    if (!store_.has(state.content)) {
      sandbox::helper::read_state(path, &store_.loose());
    }
    return store_.has(state.content) ? std::optional(store_.read(state.content)) : std::nullopt;
  }

  std::string add_object(std::string_view content) {
    return store_.loose().add(MemoryFile(content).get(), content.size());
  }

  /// What the file would be without the changes that others made between these. Nothing if they overlap.
  std::optional<FileState> replay(std::span<const FileChange> changes) {
    FileState state = changes.front().after;
    for (const FileChange& change : changes.subspan(1)) {
      std::vector<std::string> versions;
      for (const FileState& version : {state, change.before, change.after}) {
        auto content = version.kind == FileKind::file ? content_of(change.path, version) : std::nullopt;
        if (!content || content->size() > max_file_bytes) {
          return std::nullopt;
        }
        versions.push_back(std::move(*content));
      }
      const auto merged = merge(MemoryFile(versions[0]), MemoryFile(versions[1]), MemoryFile(versions[2]));
      if (!merged) {
        return std::nullopt;
      }
      state.content = add_object(*merged);
      state.mode = change.before.mode == change.after.mode ? state.mode : change.after.mode;
    }
    return state;
  }

  /// Nothing if there is a conflict, or the files are binary.
  static std::optional<std::string> merge(const MemoryFile& ours, const MemoryFile& base,
                                          const MemoryFile& theirs) try {
    const std::string names = ours.name() + " " + base.name() + " " + theirs.name();
    return read_all(Git("git merge-file --stdout $SUBJECT 2>/dev/null", names).finish());
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }

  std::string make_tree(FileState Comparison::* side) const {
    // The collector removes a file of this name that a crash leaves, and its lock.
    const std::string index = std::string(sandbox::helper::CopyStore::draft_prefix) + "index";
    std::filesystem::remove(index);
    std::filesystem::remove(index + ".lock");
    const std::string git = R"(env GIT_INDEX_FILE="$SUBJECT" git -c core.protectNTFS=false )";
    Git listing(git + "update-index -z --index-info", index);
    for (const Comparison& file : files_) {
      if (const std::string_view mode = mode_in_git(file.*side); !mode.empty()) {
        listing.feed(std::string(mode) + " " + (file.*side).content + "\t" +
                     std::filesystem::path(file.record.path).lexically_relative(root_).native() + '\0');
      }
    }
    listing.finish();
    std::string tree;
    Git(git + "write-tree", index).finish() >> tree;
    std::filesystem::remove(index);
    return tree;
  }

  std::string root_;
  Store store_;
  std::size_t bytes_left_ = max_total_bytes;
  std::vector<Comparison> files_;
  std::string output_;
};

}  // namespace

std::string diff(const std::string& root, bool as_binary, std::string_view change_fields) {
  const sandbox::FileChanges changes = sandbox::changes_from(change_fields);
  Differ differ(root);
  for (auto first = changes.begin(); first != changes.end();) {
    const auto end = std::find_if(first, changes.end(),
                                  [&](const FileChange& change) { return change.path != first->path; });
    differ.add({first, end});
    first = end;
  }
  return std::move(differ).finish(as_binary);
}

}  // namespace engine::workspace::checkpoint_helper
