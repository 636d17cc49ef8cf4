#include "agent/context/history_tool.hpp"

#include <fmt/format.h>

#include "agent/context/plain_text.hpp"
#include "agent/context/shown_history.hpp"
#include "tools/page_of.hpp"

namespace engine::agent {
namespace {

constexpr std::size_t max_listed_result_bytes = 200;

constexpr std::string_view input_schema = R"({
  "type": "object",
  "properties": {
    "id": {"type": "string", "description": "A tool call's id for its result, an attachment's id, \"user\" for all that the user wrote, or \"all\" for the whole conversation"},
    "offset": {"type": "integer", "minimum": 0, "description": "The byte to start at, to read on"}
  },
  "required": ["id"]
})";

std::optional<ToolOutput> find_result(journal::MessageStore& store, std::int64_t leaf,
                                      std::string_view call_id, const std::vector<std::string>& hidden) {
  std::optional<ToolOutput> found;
  store.walk_back(leaf, [&](journal::StoredMessage& stored) {
    hide_sources(stored.message, hidden);
    for (const ToolResult* result : blocks_of<ToolResult>(stored.message)) {
      if (result->call_id == call_id) {
        store.load_media(stored.message);
        found = {.text = as_plain_text(result->output), .media = result->output.media};
      }
    }
    return !found;
  });
  return found;
}

std::optional<ToolOutput> find_media(journal::MessageStore& store, std::int64_t leaf, std::string_view id) {
  std::optional<ToolOutput> found;
  store.walk_back(leaf, [&](journal::StoredMessage& stored) {
    for (MediaBlock* media : media_in(stored.message)) {
      if (!found && id_of(*media) == id) {
        store.load_media(*media);
        found = {.text = fmt::format("[The {} {}]", name_of(media->kind), id), .media = {*media}};
      }
    }
    return !found;
  });
  return found;
}

ToolOutput transcript(journal::MessageStore& store, std::int64_t leaf, bool user_only,
                      const std::vector<std::string>& hidden) {
  std::vector<std::string> texts;
  store.walk_back(leaf, [&](journal::StoredMessage& stored) {
    hide_sources(stored.message, hidden);
    if (!user_only || stored.message.role == Role::user) {
      texts.push_back(as_plain_text(stored.message, max_listed_result_bytes));
    }
    return true;
  });
  return {.text = fmt::to_string(fmt::join(texts.rbegin(), texts.rend(), ""))};
}

class HistoryTool : public tools::ReplayableTool {
 public:
  HistoryTool(journal::Journal& journal, journal::TurnLog& log, std::size_t page_bytes)
      : ReplayableTool({std::string(history_tool_name),
                        "Reads earlier parts of this conversation that are no longer shown.",
                        parse_stored_json(input_schema).as_object()}),
        journal_(journal),
        log_(log),
        page_bytes_(page_bytes) {}

  Async<ToolOutput> run(json::object input, tools::CallContext /*context*/) override {
    const std::string id(string_at(input, "id"));
    const std::vector<std::string> hidden = log_.history().view.hidden_sources;
    auto output =
        co_await journal_.brain.read([id, hidden, leaf = log_.task().leaf.value()](brain::Database& reader) {
          journal::MessageStore store(reader);
          if (id == "user" || id == "all") {
            return std::optional(transcript(store, leaf, id == "user", hidden));
          }
          return id.starts_with("media_") ? find_media(store, leaf, id)
                                          : find_result(store, leaf, id, hidden);
        });
    if (!output) {
      co_return tool_failure(Reason::not_found,
                             "this conversation has no tool call or attachment with that id");
    }
    const auto offset = static_cast<std::size_t>(integer_at(input, "offset").value_or(0));
    output->text = tools::page_of(output->text, offset, page_bytes_);
    co_return *output;
  }

 private:
  journal::Journal& journal_;
  journal::TurnLog& log_;
  std::size_t page_bytes_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_history_tool(journal::Journal& journal, journal::TurnLog& log,
                                               std::size_t page_bytes) {
  return std::make_shared<HistoryTool>(journal, log, page_bytes);
}

}  // namespace engine::agent
