#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/settings/dot_env.hpp"
#include "base/clock.hpp"
#include "base/files.hpp"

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
  /// For one that is only part of a setting.
  void add_credential(std::string value) { credentials_.push_back(std::move(value)); }
  /// Comma-separated.
  [[nodiscard]] std::vector<std::string> list(const std::string& name) const;
  /// Made absolute; `~/` stands for the home folder.
  [[nodiscard]] std::optional<fs::path> path(const std::string& name) const;
  [[nodiscard]] std::vector<fs::path> paths(const std::string& name) const;

  std::optional<bool> flag(const std::string& name);
  std::optional<std::int64_t> integer(const std::string& name, std::int64_t least, std::int64_t most);
  std::optional<double> number(const std::string& name, double least, double most);
  /// Fractions are allowed.
  std::optional<Duration> seconds(const std::string& name);
  /// An http or https address, without a final slash.
  std::optional<std::string> url(const std::string& name);

  /// Letter case does not count.
  template <class Value>
  std::optional<Value> choice(const std::string& name,
                              const std::vector<std::pair<std::string_view, Value>>& choices) {
    std::vector<std::string_view> spellings;
    spellings.reserve(choices.size());
    for (const auto& [spelling, value] : choices) {
      spellings.push_back(spelling);
    }
    const auto index = index_of_choice(name, spellings);
    return index ? std::optional(choices[*index].second) : std::nullopt;
  }

  /// `problem` continues the name, as in "must be a number".
  void reject(std::string_view name, std::string_view problem);

  [[nodiscard]] const Variables& variables() const { return variables_; }
  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }
  [[nodiscard]] const std::vector<std::string>& credentials() const { return credentials_; }

 private:
  std::optional<std::size_t> index_of_choice(const std::string& name,
                                             const std::vector<std::string_view>& spellings);
  [[nodiscard]] fs::path absolute_path(const std::string& given) const;

  Variables variables_;
  std::vector<std::string> problems_;
  std::vector<std::string> credentials_;
};

}  // namespace engine::app
