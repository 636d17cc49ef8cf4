#pragma once

// types/ exists to define the values and small interfaces that modules exchange, such as messages, events and
// spans, so that those modules need not depend on each other.

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.hpp"
#include "base/json.hpp"
#include "types/tool_error.hpp"
#include "types/usage.hpp"

namespace engine {

// `opaque` members hold what a provider needs back verbatim, such as signatures and encrypted reasoning. Only
// llm/ looks inside, and sends them only to the model named in the message's `origin`.

struct TextBlock {
  std::string text;
  json::object opaque;
};

struct ThinkingBlock {
  std::string text;
  json::object opaque;
};

/// Text that the Engine adds to a user message, such as recalled memory. The model reads it as text; clients
/// do not see it, and it is never evidence of what the user said.
struct ContextBlock {
  std::string source;
  std::string text;
};

BOOST_DEFINE_ENUM_CLASS(MediaKind, image, document, audio, video)

/// Has `base64` or `url`.
struct MediaBlock {
  MediaKind kind = MediaKind::image;
  std::string media_type;
  std::shared_ptr<const std::string> base64;
  std::string url;
  /// Names the stored copy of `base64`; the journal sets it.
  std::string digest;
  /// Whether an image is ready for a model: it was within the limits, or `base64` is now a smaller copy.
  /// For a document, whether every model gets `note` in place of the bytes.
  bool is_prepared = false;
  /// Tells the model how a smaller copy differs from the original. For a document it is the text, which a
  /// model gets if it does not take the bytes.
  std::string note;

  /// Whether it is a document that every model gets as text.
  [[nodiscard]] bool is_text_only() const { return kind == MediaKind::document && is_prepared; }

  bool operator==(const MediaBlock&) const = default;
};

struct ToolCall {
  std::string id;
  std::string name;
  json::object input;
  /// Why the arguments are unusable (cut off, or not a JSON object). Such a call is answered with this, never
  /// run.
  std::string defect;
  json::object opaque;
  /// The client acts on the input, so it is shown exactly as it was written.
  bool is_payload = false;
  /// The model made the call through `use_tool`, and is shown it in that form.
  bool is_wrapped = false;
};

/// What a call means for a model that makes it again and gets the same result.
enum class Progress {
  /// Nothing changed, so the model is going round in circles.
  none,
  /// It may have had effects that the Engine cannot see.
  unknown,
  /// It changed something, or waited for something that is under way.
  made,
};

struct ToolOutput {
  std::string text;
  std::optional<ToolError> error;
  std::vector<MediaBlock> media;
  /// Not stored with the message.
  Progress progress = Progress::none;
  /// Remarks on the call, such as a hook's. A turn adds them to the text, and /rpc keeps them apart.
  std::vector<std::string> notes;
  /// What the call changed, as a unified diff in valid UTF-8. It goes to clients, and not into the message.
  std::string diff;

  /// Empty on success.
  [[nodiscard]] std::string error_text() const { return error ? to_string(*error) : ""; }
};

struct ToolResult {
  std::string call_id;
  ToolOutput output;
};

using Block = std::variant<TextBlock, ThinkingBlock, ContextBlock, MediaBlock, ToolCall, ToolResult>;

/// An assistant message with calls is followed by one `tool` message per call, in the order of the calls.
BOOST_DEFINE_ENUM_CLASS(Role, user, assistant, tool)

struct Message {
  std::string id;
  Role role = Role::user;
  std::vector<Block> content;
  /// For an assistant message, the "provider:model" that wrote it.
  std::string origin;
  Time created_at;
  /// For an assistant message, what its model call consumed, if that is known.
  std::optional<Usage> usage;
};

ToolOutput tool_failure(Reason reason, std::string_view explanation);
/// The result of a call that had not started when its turn ended.
ToolOutput not_run();

/// The message's text blocks, joined by blank lines.
std::string text_of(const Message& message);

/// The message's blocks of one type, in order.
template <class Kind>
std::vector<const Kind*> blocks_of(const Message& message) {
  std::vector<const Kind*> found;
  for (const Block& block : message.content) {
    if (const auto* wanted = std::get_if<Kind>(&block)) {
      found.push_back(wanted);
    }
  }
  return found;
}

/// The media blocks of a message, including those in its tool results. The message may be const.
auto media_in(auto& message) {
  std::vector<decltype(std::get_if<MediaBlock>(message.content.data()))> found;
  for (auto& block : message.content) {
    if (auto* media = std::get_if<MediaBlock>(&block)) {
      found.push_back(media);
    } else if (auto* result = std::get_if<ToolResult>(&block)) {
      for (auto& attached : result->output.media) {
        found.push_back(&attached);
      }
    }
  }
  return found;
}

}  // namespace engine
