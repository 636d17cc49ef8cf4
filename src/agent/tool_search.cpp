#include "agent/tool_search.hpp"

#include <mutex>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "brain/transaction.hpp"
#include "security/unicode.hpp"

namespace engine::agent {
namespace {

constexpr std::size_t definitions_per_search = 5;
constexpr std::size_t names_per_search = 200;
/// So few are indexed at once, on the loop, and only for their turn.
constexpr std::size_t max_tools_in_short_list = 16;

using Definitions = std::vector<const ToolDefinition*>;

/// Lower-case words, also those inside snake_case and camelCase.
std::string spaced_words(std::string text) {
  static const RE2 hump(R"((\p{Ll})(\p{Lu}))");
  static const RE2 separators(R"([^\pL\pN]+)");
  RE2::GlobalReplace(&text, hump, R"(\1 \2)");
  RE2::GlobalReplace(&text, separators, " ");
  return security::normalise_for_search(text);
}

std::string any_word_of(std::string_view query) {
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
  return fmt::to_string(fmt::join(terms, " OR "));
}

std::string digest_of_words(const tools::ToolList& tools) {
  std::string words;
  for (const auto& tool : tools) {
    words.append(tool->definition().name).append(1, '\0');
    words.append(tool->definition().description).append(1, '\0');
  }
  return sha256(words);
}

}  // namespace

/// The words of the tools that were searched last. Safe on any thread.
class ToolIndex {
 public:
  /// A word in the name counts for more than one in the description.
  Definitions ranked(const tools::ToolList& tools, std::string_view query) {
    const std::scoped_lock lock(mutex_);
    Definitions found;
    for (brain::Rows rows = index_of(tools).query(
             "SELECT rowid FROM tools(?) ORDER BY bm25(tools, 3, 1), length(name), rowid",
             {any_word_of(query)});
         rows.next();) {
      found.push_back(&tools.at(static_cast<std::size_t>(rows.integer(0)))->definition());
    }
    return found;
  }

 private:
  brain::Database& index_of(const tools::ToolList& tools) {
    std::string digest = digest_of_words(tools);
    if (index_ && digest == digest_) {
      return *index_;
    }
    digest_.clear();
    brain::Database& index = index_.emplace(":memory:", brain::Database::Access::read_write);
    index.execute_script("CREATE VIRTUAL TABLE tools USING fts5(name, description, tokenize = porter)");
    brain::Transaction transaction(index);
    for (std::size_t row = 0; row < tools.size(); ++row) {
      const ToolDefinition& tool = tools[row]->definition();
      index.execute("INSERT INTO tools (rowid, name, description) VALUES (?, ?, ?)",
                    {row, spaced_words(tool.name), spaced_words(tool.description)});
    }
    transaction.commit();
    digest_ = std::move(digest);
    return index;
  }

  std::mutex mutex_;
  std::string digest_;
  std::optional<brain::Database> index_;
};

namespace {

const json::object& search_schema() {
  static const json::object schema = parse_stored_json(R"({"type":"object","required":["query"],"properties":{
      "query":{"type":"string","minLength":1,"maxLength":500}}})")
                                         .as_object();
  return schema;
}

class SearchTool final : public tools::ReplayableTool {
 public:
  SearchTool(std::string description, tools::ToolList tools, std::shared_ptr<ToolIndex>& shared_index)
      : ReplayableTool({"search_tools", std::move(description), search_schema()}),
        tools_(std::move(tools)),
        shared_index_(shared_index) {}

  Async<ToolOutput> run(json::object input, tools::CallContext /*context*/) override {
    const std::string_view query = trim(string_at(input, "query"));
    Definitions found = named(query);
    const bool lists_names = found.size() > definitions_per_search;
    if (found.empty()) {
      found = co_await ranked(query);
    }
    std::vector<std::string> lines;
    const std::size_t shown = std::min(found.size(), lists_names ? names_per_search : definitions_per_search);
    lines.reserve(shown + 1);
    for (std::size_t index = 0; index < shown; ++index) {
      lines.push_back(lists_names ? found[index]->name : definition_text(*found[index]));
    }
    if (found.size() > shown) {
      lines.push_back(fmt::format("[{} more match; narrow the query to see them]", found.size() - shown));
    }
    co_return ToolOutput{.text = found.empty()
                                     ? "No tool matches. Try other words, or * or SERVER.* to list names."
                                     : fmt::to_string(fmt::join(lines, "\n"))};
  }

 private:
  [[nodiscard]] Definitions named(std::string_view pattern) const {
    Definitions found;
    for (const auto& tool : tools_) {
      if (matches_pattern(pattern, tool->definition().name)) {
        found.push_back(&tool->definition());
      }
    }
    return found;
  }

  Async<Definitions> ranked(std::string_view query) {
    if (tools_.size() <= max_tools_in_short_list) {
      co_return ToolIndex().ranked(tools_, query);
    }
    if (!shared_index_) {
      shared_index_ = std::make_shared<ToolIndex>();
    }
    co_return co_await off_loop(
        [this, query, index = shared_index_] { return index->ranked(tools_, query); });
  }

  tools::ToolList tools_;
  std::shared_ptr<ToolIndex>& shared_index_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_search_tool(std::string description, tools::ToolList tools,
                                              std::shared_ptr<ToolIndex>& shared_index) {
  return std::make_shared<SearchTool>(std::move(description), std::move(tools), shared_index);
}

std::string definition_text(const ToolDefinition& tool) {
  return dump(json::object{
      {"name", tool.name}, {"description", tool.description}, {"input_schema", tool.input_schema}});
}

}  // namespace engine::agent
