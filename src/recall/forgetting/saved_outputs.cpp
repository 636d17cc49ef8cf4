#include "recall/forgetting/saved_outputs.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.hpp"
#include "sandbox/output_capture.hpp"

namespace engine::recall {
namespace {

/// Text is searched in pieces of whole lines, which bounds the memory for its words.
constexpr std::size_t piece_bytes = 256 * 1024;

std::string censored_in_pieces(std::string_view text, const journal::Cutter& cutter) {
  std::string kept;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find('\n', piece_bytes));
    kept += journal::censored(piece, cutter);
    text.remove_prefix(piece.size());
  }
  return kept;
}

std::unexpected<Error> file_failure(const fs::path& path) {
  return fail(ErrorCode::unavailable,
              fmt::format("{}: {}", path.filename().string(), std::generic_category().message(errno)));
}

/// Returns whether the file changes. Commands can write in its folder, so a link, a pipe or a file that is
/// too large to be the Engine's may have taken its name. Those are left alone.
Result<bool> censor_file(const fs::path& path, const journal::Cutter& cutter, Time written_since,
                         bool is_dry_run) {
  const FileDescriptor file(open(path.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (!file.is_open() || fstat(file.get(), &status) != 0) {
    return file_failure(path);
  }
  // Each mark can be longer than what it replaced.
  const bool is_too_large = std::cmp_greater(status.st_size, 4 * sandbox::OutputCapture::max_saved_bytes);
  const bool is_older = Time(std::chrono::seconds(status.st_mtime + 1)) < written_since;
  if (!S_ISREG(status.st_mode) || status.st_nlink != 1 || is_too_large || is_older) {
    return false;
  }
  std::string text(static_cast<std::size_t>(status.st_size), '\0');
  if (read(file.get(), text.data(), text.size()) != std::ssize(text)) {
    return file_failure(path);
  }
  const std::string kept = censored_in_pieces(text, cutter);
  if (kept != text && !is_dry_run &&
      (pwrite(file.get(), kept.data(), kept.size(), 0) != std::ssize(kept) ||
       ftruncate(file.get(), std::ssize(kept)) != 0 || fsync(file.get()) != 0)) {
    return file_failure(path);
  }
  return kept != text;
}

}  // namespace

void SavedOutputs::add_named_in(std::string_view result, const Exposure& exposure) {
  for (std::string& name : sandbox::saved_outputs_named_in(result)) {
    named.emplace(std::move(name), exposure);
  }
}

void SavedOutputs::merge(const SavedOutputs& later) {
  for (const auto& [name, exposure] : later.named) {
    if (Exposure& known = named[name]; exposure.has_seen && known.turn != Exposure::Turn::forgotten) {
      known = exposure;
    }
  }
  if (later.unnamed.has_seen) {
    unnamed = later.unnamed;
  }
}

void erase_in_saved_outputs(const fs::path& folder, const SavedOutputs& outputs, const Target& target,
                            bool is_dry_run, TaskChanges& changes) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    const auto named = outputs.named.find(name);
    const Exposure& exposure = named != outputs.named.end() ? named->second : outputs.unnamed;
    if (!sandbox::is_saved_output_name(name) || !exposure.has_seen ||
        !fs::is_regular_file(entry.symlink_status(ignored))) {
      continue;
    }
    if (exposure.turn == Exposure::Turn::forgotten) {
      if (is_dry_run || unlink(entry.path().c_str()) == 0) {
        changes.outputs_erased.insert(name);
      } else {
        changes.errors.insert(file_failure(entry.path()).error().message);
      }
      continue;
    }
    const Exposure later{.has_seen = true, .supplied = exposure.supplied};
    const auto changed =
        censor_file(entry.path(), cutter_for(target, later, Author::model), target.since, is_dry_run);
    if (!changed) {
      changes.errors.insert(changed.error().message);
    } else if (*changed) {
      changes.outputs_changed.insert(name);
    }
  }
}

}  // namespace engine::recall
