#pragma once

// A task's title and metadata, which an application gives it so that it can list and find its tasks.

#include <map>
#include <optional>
#include <string>

#include "base/fields.hpp"
#include "brain/database.hpp"

namespace engine::security {
class Secrets;
}

namespace engine::journal {

struct Labels {
  /// Empty if none was given.
  std::string title;
  std::map<std::string, std::string> metadata;
};

/// What it does not name stays as it is.
struct LabelChange {
  std::optional<std::string> title;
  /// A key without a value is removed.
  std::map<std::string, std::optional<std::string>> metadata;

  [[nodiscard]] bool empty() const { return !title && metadata.empty(); }
};

/// Reads `title` and `metadata`.
LabelChange read_label_change(Fields& fields);
/// Fails if the task would have too many pairs. The Engine's credentials are masked.
Result<Labels> changed(Labels labels, const LabelChange& change, const security::Secrets& secrets);

Labels labels_of(brain::Database& database, std::int64_t task);
void set_labels(brain::Database& database, std::int64_t task, const Labels& labels);

}  // namespace engine::journal
