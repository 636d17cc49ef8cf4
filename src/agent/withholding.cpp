#include "agent/withholding.hpp"

#include <algorithm>
#include <set>

#include <fnmatch.h>

#include "sandbox/policy/restricted_paths.hpp"
#include "sandbox/restricted_files.hpp"

namespace engine {
namespace {

/// Granted along with each file, so that one query shows that a task has none.
constexpr std::string_view any_file = "see secrets";

std::string operation_for(const RestrictedFile& file) {
  return "see secrets of:" + file.resolved.native();
}

/// A search of an ordinary folder does not count, whatever restricted files lie below it.
bool singles_out(const fs::path& read, const fs::path& name, const RestrictedFile& file) {
  if (read == name || read == file.resolved) {
    return true;
  }
  const bool is_restricted =
      why_pattern_restricted(read, PathAccess::read) || why_restricted(read / "_", PathAccess::read);
  return is_restricted && fnmatch(read.c_str(), name.c_str(), FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

std::shared_ptr<const scan::KnownValues> values_to_withhold(Turn& turn) {
  auto all = turn.services.secrets().file_secrets();
  const auto is_granted = [&](std::string_view operation) {
    return turn.services.journal.tasks.remembered_permission(turn.root().log->task().key, operation) == true;
  };
  if (all->all().empty() || !is_granted(any_file)) {
    return all;
  }
  std::set<std::string> allowed;
  std::vector<scan::KnownValue> withheld;
  const auto files = turn.services.restricted_files.files();
  for (const auto& [name, file] : *files) {
    if (!is_granted(operation_for(file))) {
      withheld.insert(withheld.end(), file.secrets.begin(), file.secrets.end());
      continue;
    }
    for (const scan::KnownValue& secret : file.secrets) {
      allowed.insert(secret.text);
    }
  }
  // A file that may be read is shown whole, even where another holds the same value.
  std::erase_if(withheld, [&](const scan::KnownValue& secret) { return allowed.contains(secret.text); });
  return std::make_shared<scan::KnownValues>(std::move(withheld));
}

}  // namespace

Async<> refresh_restricted_files(Turn& turn) {
  return turn.services.workers.run([&files = turn.services.restricted_files] { files.refresh(); });
}

void allow_restricted_reads(Turn& turn, const std::vector<fs::path>& reads, std::string_view output) {
  TaskStore& tasks = turn.services.journal.tasks;
  const std::int64_t task = turn.root().log->task().key;
  const auto files = turn.services.restricted_files.files();
  for (const auto& entry : *files) {
    const auto covers_it = [&](const fs::path& read) { return singles_out(read, entry.first, entry.second); };
    const auto is_shown = [&](const scan::KnownValue& secret) {
      return output.contains(secret.label + secret.text);
    };
    if (std::ranges::any_of(reads, covers_it) && std::ranges::any_of(entry.second.secrets, is_shown)) {
      tasks.grant(task, any_file);
      tasks.grant(task, operation_for(entry.second));
    }
  }
}

bool has_allowed_restricted_reads(Journal& journal) {
  return journal.tasks.was_granted_in_any_task(any_file);
}

void withhold_secrets(Turn& turn, ToolOutput& output) {
  const auto withheld = values_to_withhold(turn);
  for (std::string* text : {&output.text, &output.error}) {
    *text = turn.services.secrets().mask(*text);
    if (!withheld->all().empty()) {
      *text = mask_values(*text, withheld);
    }
  }
}

}  // namespace engine
