#include "attachments/attachment_tool.hpp"

#include <fmt/format.h>

#include "agent/context/compaction.hpp"
#include "agent/context/shown_history.hpp"
#include "agent/context/token_estimate.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "documents/documents.hpp"

namespace engine::attachments {
namespace {

constexpr std::string_view input_schema = R"({
  "type": "object",
  "properties": {
    "id": {"type": "string", "description": "The document's id, which starts with media_."},
    "offset": {"type": "integer", "minimum": 0, "description": "The line to start at, to read on."}
  },
  "required": ["id"]
})";

ToolDefinition attachment_tool_definition() {
  ToolDefinition definition{
      std::string(attachment_tool_name),
      "Search a document that was attached to this conversation, or read a part of it. Its "
      "text comes under the labels of its pages, slides or sheets; cite those.",
      parse_stored_json(input_schema).as_object()};
  documents::add_selection_parameters(definition.input_schema);
  return definition;
}

/// The error lists the ids that there are.
std::expected<documents::Source, std::vector<std::string>> find_document(
    journal::MessageStore store, const std::vector<std::int64_t>& leaves, std::string_view id) {
  std::optional<MediaBlock> found;
  std::vector<std::string> others;
  const auto search = [&](const journal::StoredMessage& stored) {
    for (const MediaBlock* media : media_in(stored.message)) {
      if (media->kind == MediaKind::document && !media->digest.empty()) {
        others.push_back(agent::id_of(*media));
        found = others.back() == id ? *media : found;
      }
    }
    return !found;
  };
  for (const std::int64_t leaf : leaves) {
    store.walk_back(leaf, search);
  }
  if (found) {
    store.load_media(*found);
  }
  if (!found || !found->base64) {
    return std::unexpected(std::move(others));
  }
  return documents::Source{.bytes = from_base64(*found->base64).value_or(""),
                           .media_type = found->media_type};
}

class AttachmentTool : public tools::ReplayableTool {
 public:
  AttachmentTool(sandbox::Sandbox& sandbox, const agent::Turn& turn)
      : ReplayableTool(attachment_tool_definition()), sandbox_(sandbox), turn_(turn) {}

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    std::vector<std::int64_t> leaves;
    for (const agent::Turn* turn = &turn_; turn != nullptr; turn = turn->parent) {
      leaves.push_back(turn->log->task().leaf.value());
    }
    const std::string id(trim(string_at(input, "id")));
    auto source = co_await turn_.journal.brain.read(
        [&](brain::Database& reader) { return find_document(journal::MessageStore(reader), leaves, id); });
    if (!source) {
      co_return tool_failure(Reason::not_found,
                             fmt::format("this conversation has no document with that id. It has: [{}]",
                                         fmt::join(source.error(), ", ")));
    }
    documents::ExcerptRequest request{.selection = std::move(input)};
    // An excerpt takes at most about a sixth of the window.
    const auto room = static_cast<std::size_t>(agent::input_limit(turn_) * agent::bytes_per_token / 6);
    request.max_bytes = std::min(request.max_bytes, room);
    co_return documents::to_tool_output(
        co_await documents::read_excerpt(sandbox_, std::move(*source), std::move(request), context.stop));
  }

 private:
  sandbox::Sandbox& sandbox_;
  const agent::Turn& turn_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_attachment_tool(sandbox::Sandbox& sandbox, const agent::Turn& turn) {
  return std::make_shared<AttachmentTool>(sandbox, turn);
}

}  // namespace engine::attachments
