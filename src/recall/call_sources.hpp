#pragma once

#include <optional>
#include <string>
#include <vector>

#include "brain/database.hpp"
#include "memory/item.hpp"

namespace engine::recall {

struct QuotedInstruction {
  /// The user's own sentences.
  std::string text;
  memory::Provenance provenance;
};

/// Finds the messages on which a tool call's write rests, among the latest of its task. Outside a task there
/// are none. Each provenance that it gives is in `scope`. Its work grows with their length, so use it on a
/// worker.
class CallSources {
 public:
  CallSources(brain::Database& database, const std::string& task_id, std::string scope);

  /// The user's message that holds `quotation`, or else the one that best supports `text`. If none does, the
  /// model found it out, and its reply is the source.
  [[nodiscard]] memory::Provenance provenance_of(std::string_view text,
                                                 std::string_view quotation = "") const;
  /// Nothing unless a message of the user holds `quotation`, and that supports `proposed`.
  [[nodiscard]] std::optional<QuotedInstruction> instruction(std::string_view quotation,
                                                             std::string_view proposed) const;
  /// The user's own clauses around `quotation` in this message, if it is one of theirs.
  [[nodiscard]] std::optional<std::string> own_clauses(std::string_view message_id,
                                                       std::string_view quotation) const;
  /// The id of the reply that made the call.
  [[nodiscard]] const std::string& reply_id() const { return reply_id_; }

 private:
  struct Request {
    std::string id;
    std::string text;
  };

  [[nodiscard]] memory::Provenance provenance_from(const std::string& message_id,
                                                   std::string quotation = "") const;

  brain::Database& database_;
  std::string scope_;
  std::string reply_id_;
  /// Newest first.
  std::vector<Request> requests_;
};

/// The id of the user's message that the task is serving, if there is one.
std::string newest_request_id(brain::Database& database, const std::string& task_id);

}  // namespace engine::recall
