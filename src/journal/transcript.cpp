#include "journal/transcript.hpp"

#include <algorithm>

#include "journal/masking.hpp"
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

}  // namespace

Async<Result<TranscriptPage>> read_transcript(Journal& journal, std::int64_t task,
                                              std::optional<std::int64_t> last, std::size_t limit) {
  return journal.brain.read(
      [=, &redactor = journal.redactor](brain::Database& reader) -> Result<TranscriptPage> {
        MessageStore store(reader);
        if (last && !store.belongs_to(*last, task)) {
          return fail(ErrorCode::validation_failed, "`cursor` is not from this task", {{"field", "cursor"}});
        }
        TranscriptPage page;
        std::vector<std::shared_ptr<const Message>> newest_first;
        store.walk_back(last, [&](StoredMessage& stored) {
          if (!is_only_context(stored.message)) {
            store.load_media(stored.message);
            newest_first.push_back(std::make_shared<Message>(std::move(stored.message)));
          }
          page.earlier = stored.parent;
          return newest_first.size() < limit;
        });
        security::ResultSecrets results = results_up_to(store, page.earlier);
        for (; !newest_first.empty(); newest_first.pop_back()) {
          page.messages.push_back(publish(*newest_first.back(), redactor.after(results)));
          add_results(results, newest_first.back());
        }
        return page;
      });
}

}  // namespace engine::journal
