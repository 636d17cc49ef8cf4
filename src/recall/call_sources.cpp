#include "recall/call_sources.hpp"

#include <algorithm>

#include "journal/message_store.hpp"
#include "journal/task_store.hpp"
#include "memory/ledger.hpp"
#include "memory/own_words.hpp"
#include "memory/wording.hpp"

namespace engine::recall {
namespace {

constexpr int max_messages_read = 500;
constexpr double min_support = 0.3;

/// Calls `visit` with the id and the text of each of the user's latest messages that counts, newest first,
/// until it returns false. It reads no other message's content. Returns the id of the newest reply that it
/// has passed.
std::string visit_requests(brain::Database& database, const std::string& task_id,
                           const std::function<bool(std::string id, std::string text)>& visit) {
  const auto task = journal::TaskStore(database).find(task_id);
  std::string reply_id;
  auto key = task ? task->leaf : std::nullopt;
  for (int read = 0; key && read < max_messages_read; ++read) {
    brain::Rows row = database.query("SELECT id, role, parent FROM messages WHERE key = ?", {key});
    row.next();
    const auto role = enum_named<Role>(row.view(1));
    if (role == Role::assistant && reply_id.empty()) {
      reply_id = row.text(0);
    } else if (role == Role::user && !memory::has_tombstone(database, row.view(0))) {
      std::string text =
          text_of(journal::MessageStore(database).find(task->key, row.view(0)).value().message);
      if (!text.empty() && !visit(row.text(0), std::move(text))) {
        break;
      }
    }
    key = row.optional_integer(2);
  }
  return reply_id;
}

}  // namespace

CallSources::CallSources(brain::Database& database, const std::string& task_id, std::string scope)
    : database_(database), scope_(std::move(scope)) {
  reply_id_ = visit_requests(database, task_id, [this](std::string id, std::string text) {
    requests_.push_back({std::move(id), std::move(text)});
    return true;
  });
}

memory::Provenance CallSources::provenance_of(std::string_view text, std::string_view quotation) const {
  for (const Request& request : requests_) {
    if (auto sentences =
            quotation.empty() ? std::nullopt : memory::sentences_quoted(request.text, quotation)) {
      return provenance_from(request.id, std::move(*sentences));
    }
  }
  const Request* best = nullptr;
  double best_support = min_support;
  for (const Request& request : requests_) {
    if (const double support = memory::support_for(text, request.text); support > best_support) {
      best = &request;
      best_support = support;
    }
  }
  if (best != nullptr) {
    return provenance_from(best->id);
  }
  return reply_id_.empty() ? memory::Provenance{.scope = scope_} : provenance_from(reply_id_);
}

std::optional<QuotedInstruction> CallSources::instruction(std::string_view quotation,
                                                          std::string_view proposed) const {
  for (const Request& request : requests_) {
    if (const auto sentences = memory::instruction_in(request.text, quotation, proposed)) {
      return QuotedInstruction{*sentences, provenance_from(request.id, *sentences)};
    }
  }
  return std::nullopt;
}

std::optional<std::string> CallSources::own_clauses(std::string_view message_id,
                                                    std::string_view quotation) const {
  const auto request = std::ranges::find(requests_, message_id, &Request::id);
  return request == requests_.end() ? std::nullopt : memory::own_clauses(request->text, quotation);
}

/// A fork's copy of a message belongs to the task that it came from, or deleting the fork would forget it.
memory::Provenance CallSources::provenance_from(const std::string& message_id, std::string quotation) const {
  const journal::Task task =
      journal::TaskStore(database_).get(journal::MessageStore(database_).tasks_with(message_id).front());
  return {.sources = {{task.id, message_id, std::move(quotation)}}, .scope = scope_};
}

std::string newest_request_id(brain::Database& database, const std::string& task_id) {
  std::string newest;
  visit_requests(database, task_id, [&](std::string id, const std::string& /*text*/) {
    newest = std::move(id);
    return false;
  });
  return newest;
}

}  // namespace engine::recall
