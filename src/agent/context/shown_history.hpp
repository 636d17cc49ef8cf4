#pragma once

// The conversation as the model sees it: a pure function of the stored messages and a view, so the same
// messages are shown in the same way until the view changes.

#include <memory>
#include <string>
#include <vector>

#include "journal/context_view.hpp"

namespace engine::agent {

/// The tool through which the model gets back what a view leaves out.
inline constexpr std::string_view history_tool_name = "read_history";

bool leaves_something_out(const journal::ContextView& view);

/// Leaves out what ContextView::hidden_sources names.
void hide_sources(Message& message, const std::vector<std::string>& sources);

/// The message that stands for all before `view.first_kept`. Its position is the last of theirs.
Message summary_message(const journal::ContextView& view);

/// The message at `position` under `view`.
std::shared_ptr<const Message> shown_message(const journal::History& history,
                                             const journal::ContextView& view, std::int64_t position);

/// The summary, if there is one, and the messages after it.
std::vector<std::shared_ptr<const Message>> shown_messages(const journal::History& history);

/// What the model and clients call a medium: `media_` and the start of its digest.
std::string id_of(const MediaBlock& media);

/// What names a medium in ContextView::rejected_media. It includes the message's position, so that the same
/// bytes can be attached again, perhaps for another model.
std::string identity_of(const MediaBlock& media, std::int64_t position);

/// At most about `bytes` of `text`: its start and its end around `note`.
std::string with_middle_cut(std::string_view text, std::size_t bytes, std::string_view note);

}  // namespace engine::agent
