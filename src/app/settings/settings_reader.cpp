#include "app/settings/settings_reader.hpp"

#include <boost/url/parse.hpp>
#include <fmt/format.h>

namespace engine::app {

std::optional<std::string> SettingsReader::text(const std::string& name) const {
  const auto found = variables_.find(name);
  const std::string_view value = found == variables_.end() ? "" : trim(found->second);
  return value.empty() ? std::nullopt : std::optional<std::string>(value);
}

std::optional<std::string> SettingsReader::secret(const std::string& name) {
  auto value = text(name);
  if (value) {
    credentials_.push_back(*value);
  }
  return value;
}

std::vector<std::string> SettingsReader::list(const std::string& name) const {
  const std::string joined = text(name).value_or("");
  std::vector<std::string> items;
  for (const std::string_view item : split(joined, ',')) {
    if (!trim(item).empty()) {
      items.emplace_back(trim(item));
    }
  }
  return items;
}

std::optional<fs::path> SettingsReader::path(const std::string& name) const {
  const auto given = text(name);
  return given ? std::optional(absolute_path(*given)) : std::nullopt;
}

std::vector<fs::path> SettingsReader::paths(const std::string& name) const {
  std::vector<fs::path> absolute;
  for (const std::string& given : list(name)) {
    absolute.push_back(absolute_path(given));
  }
  return absolute;
}

std::optional<bool> SettingsReader::flag(const std::string& name) {
  return choice<bool>(name, {{"true", true}, {"false", false}});
}

std::optional<std::int64_t> SettingsReader::integer(const std::string& name, std::int64_t min,
                                                    std::int64_t max) {
  const auto given = text(name);
  const auto value = given ? parse_integer(*given) : std::nullopt;
  if (given && (!value || *value < min || *value > max)) {
    reject(name, fmt::format("must be a whole number from {} to {}", min, max));
    return std::nullopt;
  }
  return value;
}

std::optional<double> SettingsReader::number(const std::string& name, double min, double max) {
  const auto given = text(name);
  const auto value = given ? parse_number(*given) : std::nullopt;
  if (given && (!value || *value < min || *value > max)) {
    reject(name, fmt::format("must be a number from {} to {}", min, max));
    return std::nullopt;
  }
  return value;
}

std::optional<Duration> SettingsReader::seconds(const std::string& name) {
  const auto value = number(name, 0.001, 1e9);
  return value ? std::optional(std::chrono::round<Duration>(std::chrono::duration<double>(*value)))
               : std::nullopt;
}

std::optional<std::string> SettingsReader::url(const std::string& name) {
  const auto given = text(name);
  if (!given) {
    return std::nullopt;
  }
  using boost::urls::scheme;
  const auto parsed = boost::urls::parse_uri(*given);
  if (!parsed || parsed->encoded_host().empty() ||
      (parsed->scheme_id() != scheme::http && parsed->scheme_id() != scheme::https)) {
    reject(name, "must be an address that starts with http:// or https://");
    return std::nullopt;
  }
  return given->substr(0, given->find_last_not_of('/') + 1);
}

void SettingsReader::reject(std::string_view name, std::string_view problem) {
  problems_.push_back(fmt::format("{} {}", name, problem));
}

fs::path SettingsReader::absolute_path(const std::string& given) const {
  const bool is_in_home = given == "~" || given.starts_with("~/");
  return fs::absolute(is_in_home ? text("HOME").value_or("~") + given.substr(1) : given).lexically_normal();
}

}  // namespace engine::app
