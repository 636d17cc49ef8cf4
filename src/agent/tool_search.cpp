#include "agent/tool_search.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "brain/transaction.hpp"
#include "catalog/builtin_names.hpp"
#include "security/unicode.hpp"

namespace engine::agent {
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
  return security::normalise_for_search(text);
}

class SearchTool final : public tools::ReplayableTool {
 public:
  SearchTool(tools::ToolList tools, const std::set<std::string>& servers)
      : ReplayableTool(
            {.name = "search_tools",
             .description = fmt::format("Finds further tools ({}) and gives their "
                                        "definitions; call them with {}. Give a few "
                                        "words for what you want to do, an exact tool name, or a pattern "
                                        "such as SERVER.* to list names.",
                                        fmt::join(servers, ", "), dispatcher_name),
             .input_schema = parse_stored_json(R"({"type":"object","required":["query"],"properties":{
                  "query":{"type":"string","minLength":1,"maxLength":500}}})")
                                 .as_object()}),
        tools_(std::move(tools)) {}

  Async<ToolOutput> run(json::object input, tools::CallContext /*context*/) override {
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
  [[nodiscard]] std::vector<const ToolDefinition*> named(std::string_view pattern) const {
    std::vector<const ToolDefinition*> found;
    for (const auto& tool : tools_) {
      if (matches_pattern(pattern, tool->definition().name)) {
        found.push_back(&tool->definition());
      }
    }
    return found;
  }

  /// A word in the name counts for more than one in the description.
  std::vector<const ToolDefinition*> ranked(std::string_view query) {
    std::vector<std::string> terms;
    const std::string words = spaced_words(std::string(query));
    for (const std::string_view word : split(trim(words), ' ')) {
      // Normalising can turn a letter into a quotation mark.
      terms.push_back(fmt::format(R"("{}"*)", fmt::join(split(word, '"'), " ")));
      // The stemmer turns "deploy" into "deploi", which is no prefix of "deployment". It keeps the y if it
      // has a suffix to remove.
      if (word.ends_with('y') && !word.contains('"')) {
        terms.push_back(fmt::format(R"("{}ness"*)", word));
      }
    }
    std::vector<const ToolDefinition*> found;
    for (brain::Rows rows =
             index().query("SELECT rowid FROM tools(?) ORDER BY bm25(tools, 3, 1), length(name), rowid",
                           {fmt::to_string(fmt::join(terms, " OR "))});
         rows.next();) {
      found.push_back(&tools_.at(static_cast<std::size_t>(rows.integer(0)))->definition());
    }
    return found;
  }

  brain::Database& index() {
    if (!index_) {
      index_.emplace(":memory:", brain::Database::Access::read_write);
      index_->execute_script("CREATE VIRTUAL TABLE tools USING fts5(name, description, tokenize = porter)");
      brain::Transaction transaction(*index_);
      for (std::size_t row = 0; row < tools_.size(); ++row) {
        const ToolDefinition& tool = tools_[row]->definition();
        index_->execute("INSERT INTO tools (rowid, name, description) VALUES (?, ?, ?)",
                        {row, spaced_words(tool.name), spaced_words(tool.description)});
      }
      transaction.commit();
    }
    return *index_;
  }

  tools::ToolList tools_;
  /// Made when a search first needs it.
  std::optional<brain::Database> index_;
};

/// Gives the model a definition to call. A call gets this far only if it names no other tool.
class Dispatcher final : public tools::ReplayableTool {
 public:
  Dispatcher()
      : ReplayableTool(
            {.name = std::string(dispatcher_name),
             .description =
                 "Calls a tool that search_tools has found, with arguments that fit its input_schema.",
             .input_schema = parse_stored_json(R"({"type":"object","required":["name"],"properties":{
                  "name":{"type":"string"},"arguments":{"type":"object"}}})")
                                 .as_object()}) {}

  Async<ToolOutput> run(json::object /*input*/, tools::CallContext /*context*/) override {
    co_return tool_failure(Reason::invalid_input,
                           "`name` must be that of a tool which search_tools has found");
  }
};

bool is_deferrable(const std::shared_ptr<tools::Tool>& tool) {
  return tool->traits().is_deferrable;
}

bool is_skill(const std::shared_ptr<tools::Tool>& tool) {
  return tool->definition().name.starts_with("skill.");
}

bool is_added(const std::shared_ptr<tools::Tool>& tool) {
  return !catalog::is_builtin_tool(tool->definition().name);
}

using ToolGroup = bool (*)(const std::shared_ptr<tools::Tool>&);

bool is_too_large(const tools::ToolList& tools, ToolGroup is_in_group) {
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

tools::ToolList defer_surplus_tools(tools::ToolList& offered) {
  tools::ToolList deferred;
  const auto defer = [&](ToolGroup is_in_group) {
    std::ranges::copy_if(offered, std::back_inserter(deferred), is_in_group);
    std::erase_if(offered, is_in_group);
  };
  for (const ToolGroup group : {is_deferrable, is_skill}) {
    if (is_too_large(offered, group)) {
      defer(group);
    }
  }
  for (const ToolGroup group : {is_deferrable, is_skill, is_added}) {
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

}  // namespace engine::agent
