#include "permissions/shell/review.hpp"

#include <fmt/format.h>

#include "permissions/shell/name_list.hpp"

namespace engine::permissions::shell {
namespace {

constexpr std::size_t max_work = 32 * max_command_bytes;
constexpr std::size_t work_per_path = 256;
constexpr std::size_t work_per_path_byte = 4;
constexpr std::size_t excerpt_bytes = 160;

constexpr NameList sinks =
    "/dev/null /dev/zero /dev/full /dev/stdout /dev/stderr /dev/tty /dev/fd/* /proc/self/fd/*";

}  // namespace

bool is_temporary(const fs::path& path) {
  return listed("/tmp /tmp/* /var/tmp /var/tmp/* /dev/shm/*", path.native());
}

std::string excerpt(std::string_view text) {
  const std::string_view head = head_of(text, excerpt_bytes);
  std::string shown;
  for (const char byte : head) {
    shown += byte >= 0 && byte <= any_number ? "…" : std::string{byte == '\n' ? ' ' : byte};
  }
  return to_valid_utf8(head.size() < text.size() ? shown + "…" : shown);
}

Review::Review(const PolicyPlaces& places) : directory(places.working_directory), places_(places) {}

void Review::ask(std::string_view action) {
  may_destroy_ = true;
  note_risk(action);
}

void Review::ask_about_hidden(std::string_view action) {
  ask(action);
  // What is hidden is another command, so a rule for the one that runs it does not cover it.
  risks_.back().invocation.reset();
  hidden_commands_ = hidden_commands_.value_or(risks_.back().reason);
}

void Review::note_risk(std::string_view action, fs::path path, PathAccess access) {
  risks_.push_back({fmt::format("`{}` {}", excerpt(subject), action), invocation, std::move(path), access});
}

void Review::give_up(std::string_view cause) {
  if (std::exchange(gave_up_, true)) {
    return;
  }
  may_destroy_ = true;
  risks_.push_back({fmt::format("the command cannot be judged: {}", cause)});
  hidden_commands_ = hidden_commands_.value_or(risks_.back().reason);
}

std::size_t Review::add_invocation(WordSpan words, std::string written) {
  spend(written.size());
  invocations_.push_back({{words.begin(), words.end()}, std::move(written)});
  return invocations_.size() - 1;
}

bool Review::spend(std::size_t bytes) {
  spent_ += bytes;
  if (spent_ > max_work) {
    give_up("it expands to too much to check");
  }
  return !gave_up_;
}

fs::path Review::resolve(const Word& file) const {
  const fs::path path = (directory / file.text).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

bool Review::is_in_roots(const fs::path& path) const {
  return std::ranges::any_of(places_.roots, [&](const fs::path& root) { return is_within(path, root); });
}

std::optional<std::string> Review::restriction_on(const fs::path& path, bool is_pattern, PathAccess access) {
  if (!spend(work_per_path + (work_per_path_byte * path.native().size()))) {
    return std::nullopt;
  }
  return is_pattern ? why_pattern_restricted(path, access) : why_restricted(path, access);
}

void Review::reads(const Word& file) {
  if (file.text.empty() || !spend(0)) {
    return;
  }
  const fs::path path = resolve(file);
  if (const auto what = restriction_on(path, file.is_pattern, PathAccess::read)) {
    if (prints_files) {
      restricted_printed_.insert(path);
    }
    note_risk(fmt::format("reads {}, which is {}", excerpt(path.native()), *what), path);
  }
  reads_.insert(path);
  if (prints_files && file.is_known()) {
    printed_.insert(path);
  }
}

void Review::reads_tree(const Word& folder) {
  reads(folder);
  if (!spend(0)) {
    return;
  }
  const fs::path path = resolve(folder);
  const bool holds_secrets =
      is_within(places_.home, path) || path == "/etc" || path == places_.home / ".config";
  if (holds_secrets && !is_in_roots(path) && !is_temporary(path)) {
    ask(fmt::format("reads everything in {}, where keys and credentials are kept", excerpt(path.native())));
  }
}

void Review::lists(const Word& folder) {
  if (!spend(0) || folder.text.empty() || folder.is_pattern) {
    return;
  }
  const fs::path path = resolve(folder);
  if (!restriction_on(path / "_", false, PathAccess::read) || is_within(path, "/dev")) {
    return;
  }
  // This does not count as a restricted read, since permission to list names does not cover their content.
  if (const auto what = restriction_on(path, false, PathAccess::read)) {
    note_risk(fmt::format("reads {}, which is {}", excerpt(path.native()), *what));
  }
}

void Review::check_write(const fs::path& path, bool is_pattern) {
  may_change_things();
  if (const auto what = restriction_on(path, is_pattern, PathAccess::write)) {
    may_destroy_ = true;
    note_risk(fmt::format("changes {}, which is {}", excerpt(path.native()), *what), path, PathAccess::write);
  }
  if (!is_in_roots(path) && !is_temporary(path) && !is_within(path, places_.home)) {
    ask(fmt::format("changes {}, which is outside the allowed folders", excerpt(path.native())));
  }
}

void Review::writes(const Word& file, const Stream& content) {
  if (file.text.empty() || !spend(content.text ? content.text->text.size() : 0)) {
    return;
  }
  const fs::path path = resolve(file);
  if (listed(sinks, path.native())) {
    // Any other descriptor may be that of a file which was opened to be read.
    if (path.parent_path().filename() == "fd" && !listed("1 2 63", path.filename().native())) {
      may_change_things();
    }
    return;
  }
  check_write(path, file.is_pattern);
  if (!file.is_pattern && Word{.text = path}.is_known()) {
    writes_.insert(path);
  }
  if (content.text || content.is_fetched) {
    contents_[path] = content;
  }
}

void Review::writes_below(const Word& folder) {
  if (spend(0)) {
    check_write(resolve(folder) / std::string{any_text}, folder.is_pattern);
  }
}

Stream Review::content_of(const Word& file) const {
  const auto found = contents_.empty() ? contents_.end() : contents_.find(resolve(file));
  return found == contents_.end() ? Stream{} : found->second;
}

CommandVerdict Review::verdict() && {
  return {.risk = risks_.empty() ? std::nullopt : std::optional(risks_.front().reason),
          .read_only = read_only_ && risks_.empty(),
          .writes = {writes_.begin(), writes_.end()},
          .printed = {printed_.begin(), printed_.end()},
          .restricted_printed = {restricted_printed_.begin(), restricted_printed_.end()},
          .may_destroy = may_destroy_ || !read_only_,
          .invocations = std::move(invocations_),
          .risks = std::move(risks_),
          .hidden_commands = std::move(hidden_commands_),
          .reads = {reads_.begin(), reads_.end()}};
}

}  // namespace engine::permissions::shell
