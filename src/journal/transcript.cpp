#include "journal/transcript.hpp"

#include <algorithm>

#include "brain/transaction.hpp"
#include "journal/masking.hpp"
#include "journal/task_search.hpp"
#include "security/result_secrets.hpp"

namespace engine::journal {
namespace {

/// The tool results that the model was shown along with the message `leaf`.
security::ResultSecrets results_up_to(MessageStore& store, std::optional<std::int64_t> leaf) {
  security::ResultSecrets results;
  std::optional<ContextView> view;
  store.walk_back(leaf, [&](StoredMessage& stored) {
    if (!view && stored.view) {
      view = std::move(stored.view);
      results.add(std::make_shared<std::string>(view->summary));
    }
    add_results(results, std::make_shared<Message>(std::move(stored.message)));
    return !view || stored.position > view->first_kept;
  });
  return results;
}

/// Whether the message holds only context that the Engine added. Clients are not shown those.
bool is_only_context(const Message& message) {
  const auto is_context = [](const Block& block) { return std::holds_alternative<ContextBlock>(block); };
  return message.role == Role::user && std::ranges::all_of(message.content, is_context);
}

Result<std::optional<std::int64_t>> last_message_of(MessageStore& store, const Task& task,
                                                    const BranchMap& branches, const TranscriptRange& range) {
  if (range.cursor) {
    if (!store.belongs_to(*range.cursor, task.key)) {
      return invalid_field("cursor", "is not from this task");
    }
    return range.cursor;
  }
  if (!range.branch) {
    return task.leaf;
  }
  const auto through = store.find(task.key, *range.branch);
  const auto leaf = through ? branches.leaf_after(through->key) : std::nullopt;
  if (!leaf) {
    return invalid_field("branch", "is not a message on a branch of this task", ErrorCode::not_found);
  }
  return leaf;
}

void defer_media(Message& message, TranscriptPage& page, brain::Brain& brain) {
  for (MediaBlock* media : media_in(message)) {
    if (media->digest.empty()) {
      continue;
    }
    if (!page.media) {
      page.media.emplace(brain);
    }
    media->base64 = std::make_shared<std::string>(page.media->placeholder_for(media->digest));
  }
}

Result<TranscriptPage> read_page(brain::Database& database, const Task& task, const TranscriptRange& range,
                                 const Journal& journal) {
  // The task may be deleted before or during the read, which therefore sees one state of the brain.
  const brain::Transaction snapshot(database);
  if (TaskStore(database).key_of(task.id) != task.key) {
    return no_such_task(task.id);
  }
  MessageStore store(database);
  const BranchMap branches(database, task.key, task.leaf, range.branch.has_value());
  TranscriptPage page{.branches = branches.left(), .labels = shown_labels(database, task, journal.redactor)};
  std::vector<std::pair<std::int64_t, std::shared_ptr<const Message>>> newest_first;
  store.walk_back(TRY(last_message_of(store, task, branches, range)), [&](StoredMessage& stored) {
    if (!is_only_context(stored.message)) {
      defer_media(stored.message, page, journal.brain);
      newest_first.emplace_back(stored.key, std::make_shared<Message>(std::move(stored.message)));
    }
    page.earlier = stored.parent;
    return newest_first.size() < range.limit;
  });
  security::ResultSecrets results = results_up_to(store, page.earlier);
  for (; !newest_first.empty(); newest_first.pop_back()) {
    const auto& [key, message] = newest_first.back();
    json::object published = publish(*message, journal.redactor.after(results));
    if (const auto versions = branches.versions_of(key); !versions.empty()) {
      published["versions"] = json::value_from(versions);
    }
    page.messages.push_back(std::move(published));
    add_results(results, message);
  }
  return page;
}

}  // namespace

Async<Result<TranscriptPage>> read_transcript(Journal& journal, Task task, TranscriptRange range) {
  co_return co_await journal.brain.read(
      [&](brain::Database& reader) { return read_page(reader, task, range, journal); });
}

}  // namespace engine::journal
