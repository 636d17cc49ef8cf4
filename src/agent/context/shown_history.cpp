#include "agent/context/shown_history.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace engine::agent {
namespace {

constexpr std::size_t bulky_bytes = 300;
constexpr std::string_view rejected_media_note =
    "[An attachment is left out here: the provider rejected it.]";

std::string how_to_read(std::string_view what_happened, std::string_view id) {
  return fmt::format(R"([{} to save space. {} with {{"id": "{}"}} shows it.])", what_happened,
                     history_tool_name, id);
}

void shorten(ToolResult& result, const journal::ContextView& view, std::int64_t position) {
  ToolOutput& output = result.output;
  const auto cut_error = [&](std::size_t bytes, std::string_view note) {
    if (output.error) {
      output.error->message = with_middle_cut(output.error->message, bytes, note);
    }
  };
  if (position < view.cleared_before) {
    if (output.text.size() > bulky_bytes || !output.media.empty()) {
      output.text = how_to_read("This result was cleared", result.call_id);
      output.media.clear();
    }
    cut_error(bulky_bytes, "[...]");
  } else if (position < view.clipped_before) {
    const std::string note = how_to_read("The middle of this result was cut", result.call_id);
    output.text = with_middle_cut(output.text, static_cast<std::size_t>(view.clip_bytes), note);
    cut_error(static_cast<std::size_t>(view.clip_bytes), note);
  }
}

/// The note that stands in for a medium, if the view leaves it out.
std::optional<std::string> placeholder_for(const MediaBlock& media, const journal::ContextView& view,
                                           std::int64_t position) {
  if (std::ranges::count(view.rejected_media, identity_of(media, position)) > 0) {
    return std::string(rejected_media_note);
  }
  if (position < view.media_before) {
    return how_to_read(fmt::format("An earlier {} is left out here", name_of(media.kind)), id_of(media));
  }
  return std::nullopt;
}

void hide_media(Message& message, const journal::ContextView& view, std::int64_t position) {
  for (Block& block : message.content) {
    if (const auto* media = std::get_if<MediaBlock>(&block)) {
      if (auto note = placeholder_for(*media, view, position)) {
        block = ContextBlock{"media", std::move(*note)};
      }
    } else if (auto* result = std::get_if<ToolResult>(&block)) {
      for (MediaBlock& attached : std::exchange(result->output.media, {})) {
        if (const auto note = placeholder_for(attached, view, position)) {
          result->output.text += "\n" + *note;
        } else {
          result->output.media.push_back(std::move(attached));
        }
      }
    }
  }
}

/// A copy of a message whose results are to be cleared. It has only enough of their text to tell if they are
/// bulky, since a conversation may hold many times its window in such results.
Message without_bulk(const Message& stored) {
  Message copy{.id = stored.id, .role = stored.role, .created_at = stored.created_at};
  for (const Block& block : stored.content) {
    if (const auto* result = std::get_if<ToolResult>(&block)) {
      const ToolOutput& output = result->output;
      copy.content.emplace_back(ToolResult{
          result->call_id,
          {.text = output.text.substr(0, bulky_bytes + 1), .error = output.error, .media = output.media}});
    } else {
      copy.content.push_back(block);
    }
  }
  return copy;
}

}  // namespace

bool leaves_something_out(const journal::ContextView& view) {
  return view.first_kept > 0 || view.cleared_before > 0 || view.clipped_before > 0 || view.media_before > 0;
}

void hide_sources(Message& message, const std::vector<std::string>& sources) {
  for (const std::string& source : sources) {
    std::erase_if(message.content, [&](const Block& block) {
      const auto* context = std::get_if<ContextBlock>(&block);
      return context != nullptr && context->source == source;
    });
    for (Block& block : message.content) {
      auto* result = std::get_if<ToolResult>(&block);
      if (result != nullptr && result->output.text.starts_with(fmt::format("<{}>\n", source))) {
        result->output.text = fmt::format("[This result is left out, since {} is turned off.]", source);
      }
    }
  }
}

Message summary_message(const journal::ContextView& view) {
  std::string text = fmt::format(
      "The earlier part of this conversation was replaced by the notes below. Go on from them. {} shows any "
      "of it in full.\n\n<notes>\n{}\n</notes>\n",
      history_tool_name, view.summary);
  if (!view.requests.empty()) {
    text += "\nThe user's first and latest messages from that part, word for word:\n";
  }
  for (const std::string& request : view.requests) {
    text += fmt::format("<user_message>\n{}\n</user_message>\n", request);
  }
  if (!view.files.empty()) {
    text += fmt::format("\nThe files last worked on:\n{}\n", fmt::join(view.files, "\n"));
  }
  if (!view.attachments.empty()) {
    text += "\nWhat the user attached in that part follows.\n";
  }
  Message message{.role = Role::user, .content = {ContextBlock{"summary", std::move(text)}}};
  message.content.insert(message.content.end(), view.attachments.begin(), view.attachments.end());
  hide_media(message, view, view.first_kept - 1);
  return message;
}

std::shared_ptr<const Message> shown_message(const journal::History& history,
                                             const journal::ContextView& view, std::int64_t position) {
  const auto& stored = history.at(position).message;
  const bool may_be_shortened =
      stored->role == Role::tool && position < std::max(view.cleared_before, view.clipped_before);
  const bool may_hide_media =
      (position < view.media_before || !view.rejected_media.empty()) && !media_in(*stored).empty();
  if (!may_be_shortened && !may_hide_media && view.hidden_sources.empty()) {
    return stored;
  }
  const bool is_cleared = stored->role == Role::tool && position < view.cleared_before;
  auto shown = std::make_shared<Message>(is_cleared ? without_bulk(*stored) : *stored);
  hide_sources(*shown, view.hidden_sources);
  hide_media(*shown, view, position);
  for (Block& block : shown->content) {
    if (auto* result = std::get_if<ToolResult>(&block)) {
      shorten(*result, view, position);
    }
  }
  return shown;
}

std::vector<std::shared_ptr<const Message>> shown_messages(const journal::History& history) {
  std::vector<std::shared_ptr<const Message>> messages;
  if (history.view.first_kept > 0) {
    messages.push_back(std::make_shared<Message>(summary_message(history.view)));
  }
  for (std::int64_t position = history.view.first_kept; position < history.end(); ++position) {
    messages.push_back(shown_message(history, history.view, position));
  }
  return messages;
}

std::string id_of(const MediaBlock& media) {
  return "media_" + (media.digest.empty() ? to_hex(sha256(media.url)) : media.digest).substr(0, 16);
}

std::string identity_of(const MediaBlock& media, std::int64_t position) {
  return fmt::format("{} {}", position, media.digest.empty() ? media.url : media.digest);
}

std::string with_middle_cut(std::string_view text, std::size_t bytes, std::string_view note) {
  if (text.size() <= bytes + note.size()) {
    return std::string(text);
  }
  return fmt::format("{}\n{}\n{}", head_of(text, bytes / 2), note, tail_of(text, bytes / 2));
}

}  // namespace engine::agent
