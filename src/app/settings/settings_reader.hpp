#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/settings/dot_env.hpp"
#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace engine::app {

/// Reads typed settings from named text. A blank value counts as unset. A bad one reads as unset too and is
/// noted, so that one message can list them all. No problem quotes a value, since a secret may be in the
/// wrong place.
class SettingsReader {
 public:
  explicit SettingsReader(Variables variables) : variables_(std::move(variables)) {}

  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  /// Like `text`, and the value is added to `credentials`.
  std::optional<std::string> secret(const std::string& name);
  /// Adds a credential that is only a part of a setting's value.
  void add_credential(std::string value) { credentials_.push_back(std::move(value)); }
  /// Comma-separated.
  [[nodiscard]] std::vector<std::string> list(const std::string& name) const;
  /// Made absolute; `~/` stands for the home folder.
  [[nodiscard]] std::optional<fs::path> path(const std::string& name) const;
  [[nodiscard]] std::vector<fs::path> paths(const std::string& name) const;

  std::optional<bool> flag(const std::string& name);
  std::optional<std::int64_t> integer(const std::string& name, std::int64_t min, std::int64_t max);
  std::optional<double> number(const std::string& name, double min, double max);
  /// Fractions are allowed.
  std::optional<Duration> seconds(const std::string& name);
  /// An http or https address, without a final slash.
  std::optional<std::string> url(const std::string& name);

  /// Letter case does not count.
  template <class Value>
  std::optional<Value> choice(const std::string& name,
                              const std::vector<std::pair<std::string_view, Value>>& choices) {
    const auto given = text(name);
    if (!given) {
      return std::nullopt;
    }
    std::string spellings;
    for (const auto& [spelling, value] : choices) {
      if (equals_ignoring_case(spelling, *given)) {
        return value;
      }
      spellings.append(spellings.empty() ? "" : ", ").append(spelling);
    }
    reject(name, "must be one of: " + spellings);
    return std::nullopt;
  }

  /// `problem` continues the name, as in "must be a number".
  void reject(std::string_view name, std::string_view problem);

  [[nodiscard]] const Variables& variables() const { return variables_; }
  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }
  [[nodiscard]] const std::vector<std::string>& credentials() const { return credentials_; }

 private:
  [[nodiscard]] fs::path absolute_path(const std::string& given) const;

  Variables variables_;
  std::vector<std::string> problems_;
  std::vector<std::string> credentials_;
};

}  // namespace engine::app
