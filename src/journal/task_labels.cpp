#include "journal/task_labels.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "security/secrets.hpp"
#include "security/unicode.hpp"

namespace engine::journal {
namespace {

constexpr std::size_t max_title_characters = 512;
constexpr std::size_t max_pairs = 16;
constexpr std::size_t max_key_characters = 64;
constexpr std::size_t max_value_characters = 512;

bool is_longer_than(std::string_view text, std::size_t characters) {
  return first_characters(text, characters).size() < text.size();
}

void read_pair(Fields& metadata, std::string_view key, LabelChange& change) {
  const std::optional<std::string> value = metadata.string(key);
  if (value && is_longer_than(*value, max_value_characters)) {
    metadata.reject(key, fmt::format("must be at most {} characters", max_value_characters));
  }
  change.metadata.emplace(key, value);
}

}  // namespace

LabelChange read_label_change(Fields& fields) {
  LabelChange change{.title = fields.string("title")};
  if (change.title && is_longer_than(*change.title, max_title_characters)) {
    fields.reject("title", fmt::format("must be at most {} characters", max_title_characters));
  }
  const json::object* pairs = fields.object("metadata");
  if (pairs == nullptr) {
    return change;
  }
  // One request may remove every pair and give as many new ones.
  if (pairs->size() > 2 * max_pairs) {
    fields.reject("metadata", fmt::format("may have at most {} pairs", max_pairs));
    return change;
  }
  Fields metadata(*fields.find("metadata"), fields.path_of("metadata"));
  for (const auto& pair : *pairs) {
    if (pair.key().empty() || is_longer_than(pair.key(), max_key_characters)) {
      fields.reject("metadata", fmt::format("must have keys of 1 to {} characters", max_key_characters));
    } else {
      read_pair(metadata, pair.key(), change);
    }
  }
  fields.adopt(metadata);
  return change;
}

Result<Labels> changed(Labels labels, const LabelChange& change, const security::Secrets& secrets) {
  if (change.title) {
    labels.title = trim(secrets.mask(security::strip_invisible(*change.title)));
  }
  for (const auto& [key, value] : change.metadata) {
    if (value) {
      labels.metadata[secrets.mask(key)] = secrets.mask(*value);
    } else {
      labels.metadata.erase(key);
    }
  }
  if (labels.metadata.size() > max_pairs) {
    return invalid_field("metadata", fmt::format("may have at most {} pairs, and the task would have {}",
                                                 max_pairs, labels.metadata.size()));
  }
  return labels;
}

Labels labels_of(brain::Database& database, std::int64_t task) {
  brain::Rows row = database.query("SELECT title, coalesce(metadata, '{}') FROM tasks WHERE key = ?", {task});
  if (!row.next()) {
    return {};
  }
  return {row.text(0), json::value_to<std::map<std::string, std::string>>(parse_stored_json(row.view(1)))};
}

void set_labels(brain::Database& database, std::int64_t task, const Labels& labels) {
  database.execute("UPDATE tasks SET title = nullif(?, ''), metadata = nullif(?, '{}') WHERE key = ?",
                   {labels.title, dump(json::value_from(labels.metadata)), task});
}

}  // namespace engine::journal
