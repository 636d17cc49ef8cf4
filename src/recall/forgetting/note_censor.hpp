#pragma once

#include <map>
#include <optional>

#include "memory/working_memory.hpp"
#include "recall/forgetting/exposure.hpp"

namespace engine::recall {

/// Censors a task's working notes, and the copies of them that its messages show. Give it the messages in
/// order.
class NoteCensor {
 public:
  NoteCensor(const Target& target, const std::vector<memory::Note>& notes);

  /// For a message of the user whose turn a forgotten statement came from.
  void add_source_request(const std::string& request_id) { source_request_ids_.insert(request_id); }
  /// For a message of the user that was served with the target in view, on any branch.
  void add_exposed_request(const std::string& request_id) { exposed_request_ids_.insert(request_id); }
  /// A message may show a version of a note that has expired or been overwritten since, so this keeps those
  /// that the calls among `blocks` wrote.
  void add_written_notes(const json::array& blocks, const std::string& request_id);

  /// Nothing if the note was written for a forgotten message.
  [[nodiscard]] std::optional<memory::Note> censored(memory::Note note, const Exposure& exposure) const;
  [[nodiscard]] std::string censored_lines(std::string_view text, const Exposure& exposure) const;

 private:
  /// Empty if no version is known that reads like this.
  [[nodiscard]] std::string request_id_of(const memory::Note& shown) const;

  const Target& target_;
  std::set<std::string> source_request_ids_;
  std::set<std::string> exposed_request_ids_;
  /// By key, oldest first.
  std::multimap<std::string, memory::Note> versions_;
};

}  // namespace engine::recall
