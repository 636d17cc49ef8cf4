#include "withholding/withholding.hpp"

#include <algorithm>
#include <set>

#include <fnmatch.h>

#include "agent/turn.hpp"
#include "base/off_loop.hpp"
#include "permissions/shell/restricted_paths.hpp"

namespace engine::withholding {
namespace {

/// Granted along with each file, so that one query shows that a task has none.
constexpr std::string_view any_file = "see secrets";

std::string operation_for(const RestrictedFile& file) {
  return "see secrets of:" + file.resolved.native();
}

/// A search of an ordinary folder does not count, whatever restricted files lie below it.
bool targets_file(const fs::path& read, const fs::path& name, const RestrictedFile& file) {
  if (read == name || read == file.resolved) {
    return true;
  }
  const bool is_restricted = permissions::why_pattern_restricted(read, permissions::PathAccess::read) ||
                             permissions::why_restricted(read / "_", permissions::PathAccess::read);
  return is_restricted && fnmatch(read.c_str(), name.c_str(), FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

}  // namespace

void Withholding::start(journal::Journal& journal) {
  if (journal.tasks.was_granted_in_any_task(any_file)) {
    files_.refresh();
  }
}

Async<std::string> Withholding::mask(std::string text) {
  co_await refresh();
  co_return co_await workers_.run([&] { return security::mask_values(text, secrets_.file_secrets()); });
}

Async<> Withholding::before_tool(agent::Turn& /*turn*/, agent::ToolUse& use) {
  // The call may move or delete a restricted file, and print it too.
  if (use.review.footprint.may_write()) {
    co_await refresh();
  }
}

Async<> Withholding::after_tool(agent::Turn& turn, agent::ToolUse& use, ToolOutput& output) {
  co_await refresh();
  if (use.review.action) {
    allow_reads(turn, use.review.footprint.reads, output.text);
  }
  const auto withheld = values_to_withhold(turn);
  if (withheld->all().empty()) {
    co_return;
  }
  output.text =
      co_await off_loop(output.text.size(), [&] { return security::mask_values(output.text, withheld); });
  if (output.error) {
    output.error->message = security::mask_values(output.error->message, withheld);
  }
}

Async<> Withholding::refresh() {
  return workers_.run([this] { files_.refresh(); });
}

/// Records that the task may see the restricted files among `reads`, which a permission has just covered. A
/// file counts only if `output` shows a secret of it, since approving `cat .env | wc -l` does not approve
/// showing one.
void Withholding::allow_reads(agent::Turn& turn, const std::vector<fs::path>& reads,
                              std::string_view output) {
  journal::TaskStore& tasks = turn.journal.tasks;
  const std::int64_t task = turn.root().log->task().key;
  const auto files = files_.files();
  for (const auto& entry : *files) {
    const auto covers_it = [&](const fs::path& read) {
      return targets_file(read, entry.first, entry.second);
    };
    const auto is_shown = [&](const security::scan::KnownValue& secret) {
      return output.contains(secret.label + secret.text);
    };
    if (std::ranges::any_of(reads, covers_it) && std::ranges::any_of(entry.second.secrets, is_shown)) {
      tasks.grant(task, any_file);
      tasks.grant(task, operation_for(entry.second));
    }
  }
}

std::shared_ptr<const security::scan::KnownValues> Withholding::values_to_withhold(agent::Turn& turn) {
  auto all = turn.secrets().file_secrets();
  const auto is_granted = [&](std::string_view operation) {
    return turn.journal.tasks.remembered_permission(turn.root().log->task().key, operation) == true;
  };
  if (all->all().empty() || !is_granted(any_file)) {
    return all;
  }
  std::set<std::string> allowed;
  std::vector<security::scan::KnownValue> withheld;
  const auto files = files_.files();
  for (const auto& [name, file] : *files) {
    if (!is_granted(operation_for(file))) {
      withheld.insert(withheld.end(), file.secrets.begin(), file.secrets.end());
      continue;
    }
    for (const security::scan::KnownValue& secret : file.secrets) {
      allowed.insert(secret.text);
    }
  }
  // A file that may be read is shown whole, even where another holds the same value.
  std::erase_if(withheld,
                [&](const security::scan::KnownValue& secret) { return allowed.contains(secret.text); });
  return std::make_shared<security::scan::KnownValues>(std::move(withheld));
}

}  // namespace engine::withholding
