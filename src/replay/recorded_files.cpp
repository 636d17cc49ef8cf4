#include "replay/recorded_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "permissions/shell/restricted_paths.hpp"

namespace engine::replay {
namespace {

using sandbox::FileKind;

constexpr std::size_t max_file_bytes = 1U << 20U;
constexpr std::size_t max_total_bytes = 16U << 20U;
constexpr std::size_t max_files = 2000;
constexpr std::size_t max_path_bytes = 1024;
constexpr std::size_t max_folders_in_call = 8;
constexpr std::size_t max_names_in_note = 5;

/// A checkpoint's copy is a loose git object: a header, a NUL and the content, compressed with zlib.
std::optional<std::string> read_copy(const fs::path& checkpoints, const std::string& id) {
  constexpr std::size_t max_header_bytes = 32;
  const fs::path file =
      checkpoints / "objects" / id.substr(0, 2) / id.substr(std::min<std::size_t>(2, id.size()));
  std::error_code absent;
  const auto packed =
      fs::file_size(file, absent) <= 2 * max_file_bytes ? read_whole_file(file).value_or("") : "";
  std::string object(max_file_bytes + max_header_bytes, '\0');
  uLongf size = object.size();
  if (uncompress(reinterpret_cast<Bytef*>(object.data()), &size,
                 reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK) {
    return std::nullopt;
  }
  object.resize(size);
  return object.substr(object.find('\0') + 1);
}

/// All that might be a path: each line, what stands between quotes, and each word.
void add_names(std::set<std::string>& names, std::string_view text) {
  for (const std::string_view separators : {"\n", "\n:", "\n\"'", " \t\n\"'`;&|<>()[]{}=,:"}) {
    for (std::size_t start = 0; start < text.size();) {
      const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
      if (const std::string_view name = text.substr(start, end - start);
          !name.empty() && name.size() <= max_path_bytes && !name.contains('\0')) {
        names.emplace(name);
      }
      start = end + 1;
    }
  }
}

/// The text that a file tool writes is not searched, since a name in it is neither read nor run.
void add_names(std::set<std::string>& names, const RecordedCall& call) {
  const bool is_file_tool = call.name == "write_file" || call.name == "edit_file";
  for (const auto& [member, value] : call.input) {
    if (!is_file_tool || member == "path") {
      add_names(names, value.is_string() ? std::string(value.get_string()) : dump(value));
    }
  }
}

class FileCollector {
 public:
  FileCollector(Recording& recording, const FileSources& sources, const security::Redactor& redactor)
      : recording_(recording),
        sources_(sources),
        redactor_(redactor),
        roots_(recording.roots.begin(), recording.roots.end()) {
    for (const workspace::Checkpoint& checkpoint : sources.history) {
      for (const sandbox::FileChange& change : checkpoint.changes) {
        Changed& changed = changed_.try_emplace(change.path, Changed{change}).first->second;
        changed.change.after = change.after;
        changed.is_own |= checkpoint.is_sure;
      }
    }
  }

  void collect(Notes& notes) {
    for (const RecordedTurn& turn : recording_.turns) {
      const fs::path cwd = cwd_of(turn);
      want(cwd, Need::name);
      for_each_call(turn.replies, [&](const RecordedCall& call) { want_files_of(call, cwd); });
      std::set<std::string> checked;
      add_names(checked, string_at(object_at(turn.request, "outcome"), "check_command"));
      want_all(checked, {cwd}, Need::content);
    }
    std::ranges::for_each(sources_.included, std::bind_front(&FileCollector::include, this));
    for (const Need need : {Need::content, Need::name}) {
      for (const auto& [path, wanted] : wanted_) {
        if (wanted == need && !was_changed_by_task(path)) {
          add_before(path, need);
        }
      }
      if (need == Need::content) {
        add_changed();
      }
    }
    std::ranges::sort(recording_.files, {}, &RecordedFile::path);
    if (!left_out_.empty()) {
      const std::size_t count = left_out_.size();
      left_out_.resize(std::min(count, max_names_in_note));
      notes.push_back(
          fmt::format("{} file(s) are left out or empty, being restricted, too large or no longer kept: {}{}",
                      count, fmt::join(left_out_, ", "), count > left_out_.size() ? ", ..." : ""));
    }
  }

 private:
  enum class Need { name, content };
  struct Changed {
    /// From before the task's first change of it to after the last.
    sandbox::FileChange change;
    bool is_own = false;
  };

  [[nodiscard]] fs::path cwd_of(const RecordedTurn& turn) const {
    const json::array& roots = array_at(turn.request, "roots");
    const std::string_view cwd = string_at(turn.request, "cwd");
    if (!cwd.empty()) {
      return cwd;
    }
    return roots.empty() ? roots_.front() : fs::path(std::string_view(roots.front().as_string()));
  }

  [[nodiscard]] bool is_in_roots(const fs::path& path) const {
    return std::ranges::any_of(roots_, [&](const fs::path& root) { return is_within(path, root); });
  }

  [[nodiscard]] bool was_changed_by_task(const fs::path& path) const {
    const auto found = changed_.find(path);
    return found != changed_.end() && found->second.is_own;
  }

  void want(const fs::path& given, Need need) {
    fs::path path = given.lexically_normal();
    path = path.has_filename() ? path : path.parent_path();
    std::error_code absent;
    if (is_in_roots(path) && (changed_.contains(path) || fs::exists(path, absent))) {
      wanted_[path] = std::max(wanted_[path], need);
    }
  }

  void want_all(const std::set<std::string>& names, const std::vector<fs::path>& folders, Need need) {
    for (const fs::path& folder : folders) {
      for (const std::string& name : names) {
        want(folder / name, need);
      }
    }
  }

  void want_files_of(const RecordedCall& call, const fs::path& cwd) {
    std::set<std::string> given;
    add_names(given, call);
    // A command may change to a folder that it names, and a listing shows names within one.
    std::vector<fs::path> folders{cwd};
    for (const std::string& name : given) {
      if (std::error_code absent;
          folders.size() < max_folders_in_call && fs::is_directory(cwd / name, absent)) {
        folders.push_back(cwd / name);
      }
    }
    const Reason reason = parse_tool_error(call.result.error).reason;
    const bool was_refused = reason == Reason::permission_denied || reason == Reason::unknown_tool;
    // A hook that has replaced a result may have done so to hide the content.
    const bool was_shown = !was_refused && !call.result.replaced;
    want_all(given, folders, was_shown ? Need::content : Need::name);
    std::set<std::string> listed;
    add_names(listed, call.result.text);
    want_all(listed, folders, call.name == "grep" && was_shown ? Need::content : Need::name);
  }

  void include(const fs::path& path) {
    want(path, Need::content);
    std::error_code unreadable;
    for (fs::recursive_directory_iterator
             entry(path, fs::directory_options::skip_permission_denied, unreadable),
         end;
         entry != end; entry.increment(unreadable)) {
      want(entry->path(), Need::content);
    }
  }

  void add_changed() {
    for (const auto& [path, changed] : changed_) {
      if (!changed.is_own || !is_in_roots(path)) {
        continue;
      }
      add_before(path, Need::content);
      const sandbox::FileState& after = changed.change.after;
      if (after.kind == FileKind::absent) {
        add(recording_.files_after, {.path = path, .type = FileType::absent});
      } else if (auto file =
                     after.kind == FileKind::file
                         ? with_content({.path = path}, read_copy(sources_.checkpoints, after.content))
                         : std::nullopt) {
        add(recording_.files_after, std::move(*file));
      }
    }
  }

  void add_before(const fs::path& path, Need need) {
    const auto changed = changed_.find(path);
    const sandbox::FileState state =
        changed != changed_.end() ? changed->second.change.before : state_on_disk(path);
    if (state.kind == FileKind::absent || std::ranges::count(roots_, path) > 0) {
      return;
    }
    RecordedFile file{.path = path,
                      .type = state.kind == FileKind::folder ? FileType::folder : FileType::file};
    if (need == Need::content && file.type == FileType::file) {
      file.executable = (state.mode & S_IXUSR) != 0;
      const auto whole =
          with_content(file, changed != changed_.end() ? read_copy(sources_.checkpoints, state.content)
                                                       : read_file_within(path, roots_));
      if (!whole) {
        left_out_.push_back(file.path);
      }
      file = whole.value_or(file);
    }
    add(recording_.files, std::move(file));
  }

  static sandbox::FileState state_on_disk(const fs::path& path) {
    std::error_code unreadable;
    const fs::file_status status = fs::status(path, unreadable);
    return {fs::is_directory(status) ? FileKind::folder : FileKind::file,
            static_cast<unsigned>(status.permissions())};
  }

  /// Text is masked later, with the rest of the recording. Other bytes cannot be, so they must hold no
  /// secret.
  [[nodiscard]] std::optional<RecordedFile> with_content(RecordedFile file,
                                                         std::optional<std::string> bytes) const {
    std::error_code unresolved;
    const auto is_restricted = [](const fs::path& path) {
      return permissions::why_restricted(path, permissions::PathAccess::read).has_value();
    };
    if (!bytes || total_bytes_ + bytes->size() > max_total_bytes || is_restricted(file.path) ||
        is_restricted(fs::weakly_canonical(file.path, unresolved))) {
      return std::nullopt;
    }
    if (is_valid_utf8(*bytes) && !bytes->contains('\0')) {
      file.text = std::move(*bytes);
      return file;
    }
    // Without its NULs, UTF-16 shows a secret too.
    std::string narrow = *bytes;
    std::erase(narrow, '\0');
    if (redactor_.secrets().found_in(narrow) || !redactor_.find(narrow).empty()) {
      return std::nullopt;
    }
    file.base64 = to_base64(*bytes);
    return file;
  }

  void add(std::vector<RecordedFile>& files, RecordedFile file) {
    if (sandbox::is_in_repository(file.path)) {
      return;
    }
    if (files.size() >= max_files || !is_valid_utf8(file.path)) {
      left_out_.push_back(std::move(file.path));
      return;
    }
    total_bytes_ += file.text.size() + file.base64.size();
    files.push_back(std::move(file));
  }

  Recording& recording_;
  const FileSources& sources_;
  const security::Redactor& redactor_;
  std::vector<fs::path> roots_;
  std::map<fs::path, Changed> changed_;
  std::map<fs::path, Need> wanted_;
  std::size_t total_bytes_ = 0;
  std::vector<std::string> left_out_;
};

}  // namespace

void add_files(Recording& recording, const FileSources& sources, const security::Redactor& redactor,
               Notes& notes) {
  FileCollector(recording, sources, redactor).collect(notes);
}

// Tools can replace the file at any moment, so the checks apply to the open descriptor.
std::optional<std::string> read_file_within(const fs::path& path, const std::vector<fs::path>& roots) {
  const FileDescriptor handle(open(path.c_str(), O_PATH | O_CLOEXEC));
  const fs::path opened = fmt::format("/proc/self/fd/{}", handle.get());
  std::error_code unreadable;
  const fs::path resolved = fs::read_symlink(opened, unreadable);
  const auto holds_it = [&](const fs::path& root) { return is_within(resolved, root); };
  if (!fs::is_regular_file(opened, unreadable) || std::ranges::none_of(roots, holds_it) ||
      fs::file_size(opened, unreadable) > max_file_bytes) {
    return std::nullopt;
  }
  auto bytes = read_whole_file(opened);
  return bytes ? std::optional(std::move(*bytes)) : std::nullopt;
}

}  // namespace engine::replay
