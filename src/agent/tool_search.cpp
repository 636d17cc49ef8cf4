#include "agent/tool_search.hpp"

#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "catalog/builtin_names.hpp"
#include "security/unicode.hpp"

namespace engine {
namespace {

constexpr std::size_t max_direct_tools = 64;
constexpr std::size_t max_direct_bytes = 100'000;
/// OpenAI takes 128, and a turn may add a few of its own later.
constexpr std::size_t max_offered_tools = 120;
constexpr std::size_t definitions_per_search = 5;
constexpr std::size_t names_per_search = 200;
constexpr std::string_view dispatcher_name = "use_tool";

json::object to_json(const ToolDefinition& tool) {
  return {{"name", tool.name}, {"description", tool.description}, {"input_schema", tool.input_schema}};
}

/// Lower-case words, also those inside snake_case and camelCase.
std::string spaced_words(std::string text) {
  static const RE2 hump(R"((\p{Ll})(\p{Lu}))");
  static const RE2 separators(R"([^\pL\pN]+)");
  RE2::GlobalReplace(&text, hump, R"(\1 \2)");
  RE2::GlobalReplace(&text, separators, " ");
  return " " + normalise_for_search(text);
}

/// So that "issues" finds "issue", and "creating" finds "create".
std::string_view stem_of(std::string_view word) {
  for (const std::string_view ending : {"ing", "ies", "ed", "es", "s"}) {
    if (word.ends_with(ending) && word.size() >= ending.size() + 3) {
      return word.substr(0, word.size() - ending.size());
    }
  }
  return word;
}

class SearchTool final : public Tool {
 public:
  SearchTool(ToolList tools, const std::set<std::string>& servers)
      : Tool({.name = "search_tools",
              .description = fmt::format("Finds further tools ({}) and gives their "
                                         "definitions; call them with {}. Give a few "
                                         "words for what you want to do, an exact tool name, or a pattern "
                                         "such as SERVER.* to list names.",
                                         fmt::join(servers, ", "), dispatcher_name),
              .input_schema = parse_stored_json(R"({"type":"object","required":["query"],"properties":{
                  "query":{"type":"string","minLength":1,"maxLength":500}}})")
                                  .as_object()}),
        tools_(std::move(tools)) {}

  [[nodiscard]] CallReview review(const json::object& /*input*/) const override {
    return {.replayable = true};
  }

  Async<ToolOutput> run(json::object input, CallContext /*context*/) override {
    const std::string_view query = trim(string_at(input, "query"));
    std::vector<const ToolDefinition*> found = named(query);
    const bool lists_names = found.size() > definitions_per_search;
    if (found.empty()) {
      found = ranked(query);
    }
    std::vector<std::string> lines;
    const std::size_t shown = std::min(found.size(), lists_names ? names_per_search : definitions_per_search);
    lines.reserve(shown + 1);
    for (std::size_t index = 0; index < shown; ++index) {
      lines.push_back(lists_names ? found[index]->name : dump(to_json(*found[index])));
    }
    if (found.size() > shown) {
      lines.push_back(fmt::format("[{} more match; narrow the query to see them]", found.size() - shown));
    }
    co_return ToolOutput{.text = found.empty()
                                     ? "No tool matches. Try other words, or SERVER.* to list names."
                                     : fmt::to_string(fmt::join(lines, "\n"))};
  }

 private:
  struct Words {
    std::string of_name;
    std::string of_description;
  };

  [[nodiscard]] std::vector<const ToolDefinition*> named(std::string_view pattern) const {
    std::vector<const ToolDefinition*> found;
    for (const auto& tool : tools_) {
      if (matches_pattern(pattern, tool->definition().name)) {
        found.push_back(&tool->definition());
      }
    }
    return found;
  }

  /// A rare word counts for more than a common one, and one in the name for more than one in the description.
  std::vector<const ToolDefinition*> ranked(std::string_view query) {
    for (std::size_t index = words_.size(); index < tools_.size(); ++index) {
      const ToolDefinition& tool = tools_[index]->definition();
      words_.push_back({spaced_words(tool.name), spaced_words(tool.description)});
    }
    std::map<std::size_t, double> scores;
    const std::string wanted = spaced_words(std::string(query));
    for (const std::string_view word : split(trim(wanted), ' ')) {
      const std::string start = " " + std::string(stem_of(word));
      std::vector<std::pair<std::size_t, int>> hits;
      for (std::size_t index = 0; index < words_.size() && !word.empty(); ++index) {
        const int weight = (words_[index].of_name.contains(start) ? 3 : 0) +
                           (words_[index].of_description.contains(start) ? 1 : 0);
        if (weight > 0) {
          hits.emplace_back(index, weight);
        }
      }
      for (const auto& [index, weight] : hits) {
        scores[index] +=
            weight * std::log1p(static_cast<double>(tools_.size()) / static_cast<double>(hits.size()));
      }
    }
    std::set<std::tuple<double, std::size_t, std::size_t>> order;
    for (const auto& [index, score] : scores) {
      order.emplace(-score, words_[index].of_name.size(), index);
    }
    std::vector<const ToolDefinition*> found;
    found.reserve(order.size());
    for (const auto& place : order) {
      found.push_back(&tools_[std::get<2>(place)]->definition());
    }
    return found;
  }

  ToolList tools_;
  /// Of each tool, once a search needs them.
  std::vector<Words> words_;
};

/// Gives the model a definition to call. A call gets this far only if it names no other tool.
class Dispatcher final : public Tool {
 public:
  Dispatcher()
      : Tool({.name = std::string(dispatcher_name),
              .description =
                  "Calls a tool that search_tools has found, with arguments that fit its input_schema.",
              .input_schema = parse_stored_json(R"({"type":"object","required":["name"],"properties":{
                  "name":{"type":"string"},"arguments":{"type":"object"}}})")
                                  .as_object()}) {}

  [[nodiscard]] CallReview review(const json::object& /*input*/) const override {
    return {.replayable = true};
  }

  Async<ToolOutput> run(json::object /*input*/, CallContext /*context*/) override {
    co_return tool_failure(Reason::invalid_input,
                           "`name` must be that of a tool which search_tools has found");
  }
};

bool is_deferrable(const std::shared_ptr<Tool>& tool) {
  return tool->traits().is_deferrable;
}

bool is_skill(const std::shared_ptr<Tool>& tool) {
  return tool->definition().name.starts_with("skill.");
}

bool is_added(const std::shared_ptr<Tool>& tool) {
  return !is_builtin_tool(tool->definition().name);
}

using ToolGroup = std::function<bool(const std::shared_ptr<Tool>&)>;

bool is_too_large(const ToolList& tools, const ToolGroup& is_in_group) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (const auto& tool : tools) {
    if (is_in_group(tool)) {
      bytes += dump(to_json(tool->definition())).size();
      if (++count > max_direct_tools || bytes > max_direct_bytes) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

ToolList defer_surplus_tools(ToolList& offered) {
  ToolList deferred;
  const auto defer = [&](const ToolGroup& is_in_group) {
    std::ranges::copy_if(offered, std::back_inserter(deferred), is_in_group);
    std::erase_if(offered, is_in_group);
  };
  for (const ToolGroup& group : {ToolGroup(is_deferrable), ToolGroup(is_skill)}) {
    if (is_too_large(offered, group)) {
      defer(group);
    }
  }
  for (const ToolGroup& group : {ToolGroup(is_deferrable), ToolGroup(is_skill), ToolGroup(is_added)}) {
    if (offered.size() > max_offered_tools) {
      defer(group);
    }
  }
  if (deferred.empty()) {
    return deferred;
  }
  std::set<std::string> sources;
  for (const auto& tool : deferred) {
    const std::string& name = tool->definition().name;
    sources.insert(name.contains('.') ? name.substr(0, name.find('.')) : "the application's own");
  }
  offered.push_back(std::make_shared<SearchTool>(deferred, sources));
  offered.push_back(std::make_shared<Dispatcher>());
  return deferred;
}

ToolCall unwrapped(const ToolCall& call) {
  const std::string_view name = string_at(call.input, "name");
  if (call.name != dispatcher_name || !call.defect.empty() || name.empty()) {
    return call;
  }
  json::value arguments = call.input.contains("arguments") ? call.input.at("arguments") : json::value();
  if (arguments.is_string()) {
    // Some models write a free-form object as a string of JSON.
    arguments = parse_json(arguments.get_string()).value_or(arguments);
  }
  if (!arguments.is_object() && !arguments.is_null()) {
    return call;
  }
  return {.id = call.id, .name = std::string(name), .input = object_or_empty(arguments)};
}

}  // namespace engine
