#include "recall/call_sources.hpp"

#include <algorithm>

#include "memory/own_words.hpp"
#include "memory/wording.hpp"

namespace engine::recall {
namespace {

constexpr int max_messages_read = 500;
constexpr double min_support = 0.3;

}  // namespace

CallSources::CallSources(journal::Journal& journal, const memory::Forgetting& forgetting,
                         const std::string& task_id, std::string scope)
    : journal_(journal), scope_(std::move(scope)) {
  const auto task = journal.tasks.find(task_id);
  int read = 0;
  journal.messages.walk_back(task ? task->leaf : std::nullopt, [&](const journal::StoredMessage& stored) {
    const Message& message = stored.message;
    if (message.role == Role::assistant && reply_id_.empty()) {
      reply_id_ = message.id;
    } else if (message.role == Role::user && !forgetting.is_withdrawn(message.id)) {
      requests_.push_back({message.id, text_of(message)});
    }
    return ++read < max_messages_read;
  });
  std::erase_if(requests_, [](const Request& request) { return request.text.empty(); });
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
  const journal::Task task = journal_.tasks.get(journal_.messages.tasks_with(message_id).front());
  return {.sources = {{task.id, message_id, std::move(quotation)}}, .scope = scope_};
}

}  // namespace engine::recall
