#include "catalog/model_table.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/fields.hpp"

namespace engine::catalog {
namespace {

constexpr std::int64_t max_tokens = 1'000'000'000;
constexpr double max_rate = 1e9;

Rates read_rates(Fields& fields) {
  const auto required = [&](std::string_view name) {
    if (fields.find(name) == nullptr) {
      fields.reject(name, "is required");
    }
    return fields.number(name, 0, max_rate).value_or(0);
  };
  return {required("input"), required("output"), fields.number("cache_read", 0, max_rate),
          fields.number("cache_write", 0, max_rate)};
}

Prices read_dated_prices(Fields& fields) {
  Prices prices{.rates = read_rates(fields)};
  if (fields.object("long") != nullptr) {
    Fields tier(*fields.find("long"), fields.path_of("long"));
    prices.long_rates = read_rates(tier);
    prices.long_above = tier.integer("above", 1, max_tokens).value_or(0);
    if (prices.long_above == 0) {
      tier.reject("above", "is required");
    }
    fields.adopt(tier);
  }
  if (const auto date = fields.string("from")) {
    const auto from = parse_iso(*date);
    if (!from) {
      fields.reject("from", "must be a date such as 2027-01-01");
    }
    prices.from = from.value_or(prices.from);
  }
  return prices;
}

/// One set of prices, or a list of them with the dates on which they begin.
std::optional<std::vector<Prices>> read_prices(Fields& entry) {
  const json::value* given = entry.find("prices");
  if (given == nullptr) {
    return std::nullopt;
  }
  std::vector<Prices> periods;
  const auto read_period = [&](const json::value& period, std::string path) {
    Fields fields(period, std::move(path));
    periods.push_back(read_dated_prices(fields));
    entry.adopt(fields);
  };
  if (given->is_array()) {
    for (const json::value& period : given->get_array()) {
      read_period(period, fmt::format("{}[{}]", entry.path_of("prices"), periods.size()));
    }
  } else if (entry.object("prices") != nullptr) {
    read_period(*given, entry.path_of("prices"));
  }
  std::ranges::sort(periods, {}, &Prices::from);
  return periods;
}

/// Reads a list of enumerators' names. `choices` lists them for the error message.
template <class Enum>
std::optional<std::set<Enum>> read_enum_set(Fields& entry, std::string_view member,
                                            std::string_view choices) {
  const auto names = entry.strings(member);
  if (!names) {
    return std::nullopt;
  }
  std::set<Enum> values;
  for (const std::string& name : *names) {
    if (const auto value = enum_named<Enum>(name)) {
      values.insert(*value);
    } else {
      entry.reject(member, fmt::format("may hold only {}", choices));
    }
  }
  return values;
}

ModelEntry read_entry(Fields& entry) {
  return {
      .base_model = entry.string("base_model"),
      .context_window = entry.integer("context_window", 2, max_tokens),
      .max_output_tokens = entry.integer("max_output_tokens", 1, max_tokens),
      .prices = read_prices(entry),
      .price_factor = entry.number("price_factor", 0, max_rate),
      .thinking = entry.one_of("thinking", {"none", "budget", "effort"}).and_then(enum_named<ThinkingStyle>),
      .efforts = read_enum_set<Effort>(entry, "efforts", "none, minimal, low, medium, high, xhigh and max"),
      .temperature = entry.flag("temperature"),
      .replays_reasoning_text = entry.flag("replays_reasoning_text"),
      .native_output = entry.flag("native_output"),
      .drops_old_messages = entry.flag("drops_old_messages"),
      .media = read_enum_set<MediaKind>(entry, "media", "image, document, audio and video"),
  };
}

}  // namespace

Result<ModelTable> parse_model_table(const json::value& document) {
  Fields fields(document);
  ModelTable table;
  if (const json::object* models = fields.object("models")) {
    for (const auto& model : *models) {
      const std::string pattern(model.key());
      Fields entry(model.value(), "models." + pattern);
      table.models[pattern] = read_entry(entry);
      fields.adopt(entry);
    }
  }
  if (const json::object* providers = fields.object("defaults")) {
    Fields defaults(*fields.find("defaults"), "defaults");
    for (const auto& provider : *providers) {
      table.default_models[std::string(provider.key())] = defaults.required_string(provider.key());
    }
    fields.adopt(defaults);
  }
  return fields.result(std::move(table));
}

}  // namespace engine::catalog
