#pragma once

#include <map>

#include "recall/forgetting/statement.hpp"

namespace engine::recall {

/// A person goes with thousands of statements, each from a turn of its own. This saves trying each of them on
/// every one of those turns.
class StatementIndex {
 public:
  /// The statement must have read its sources.
  void add(Statement statement);

  /// All that can find anything in `text`, and perhaps a few more, in the order they were added.
  [[nodiscard]] std::vector<const Statement*> possibly_in(std::string_view text) const;

 private:
  std::vector<Statement> statements_;
  /// Their positions, by each thing that a text needs to hold for one to be found: a word of its value, a
  /// sentence of its sources, or a quotation.
  std::map<std::string, std::vector<std::size_t>, std::less<>> by_cue_;
};

}  // namespace engine::recall
