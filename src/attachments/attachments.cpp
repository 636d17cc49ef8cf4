#include "attachments/attachments.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "agent/context/shown_history.hpp"
#include "agent/context/token_estimate.hpp"
#include "agent/turn.hpp"
#include "attachments/attachment_tool.hpp"
#include "base/bytes.hpp"
#include "documents/documents.hpp"

namespace engine::attachments {
namespace {

constexpr std::int64_t max_documents = 100;
/// The documents of one message may take a quarter of the window.
constexpr std::int64_t window_share = 4;
constexpr std::int64_t max_preview_bytes = 4000;
/// A provider shows its model a picture of each page of a PDF, beside the text.
constexpr std::int64_t tokens_per_pdf_page = 1600;

bool needs_text(const MediaBlock& media) {
  return media.kind == MediaKind::document && media.base64 && media.note.empty();
}

/// The last line of a document's text names the tool if something is left to read with it.
bool refers_to_tool(const MediaBlock& media) {
  return std::string_view(media.note).substr(media.note.rfind('\n') + 1).contains(attachment_tool_name);
}

bool needs_tool(const Message& message) {
  return std::ranges::any_of(media_in(message),
                             [](const MediaBlock* media) { return refers_to_tool(*media); });
}

std::string as_shown(const std::string& id, const documents::Excerpt& excerpt) {
  const std::string text =
      fmt::format("[The attached document {}. {}]\n{}", id, excerpt.summary, excerpt.text);
  if (excerpt.next_offset > 0) {
    return fmt::format(
        R"({}[That is only its start. Search it, or read any part, with {} and {{"id": "{}"}}.])", text,
        attachment_tool_name, id);
  }
  if (excerpt.has_unshown_pictures) {
    return fmt::format("{}[End of the document. To see a scan or a plot, give {} `pages` and image=true.]",
                       text, attachment_tool_name);
  }
  return text + "[End of the document.]";
}

/// Looks at all of a conversation, including what a summary has replaced.
bool ever_needed_tool(brain::Database& reader, std::int64_t leaf) {
  bool is_found = false;
  journal::MessageStore(reader).walk_back(leaf, [&](const journal::StoredMessage& stored) {
    is_found = needs_tool(stored.message);
    return !is_found;
  });
  return is_found;
}

}  // namespace

Async<Result<>> Attachments::read_documents(agent::TurnRequest& request, std::string model) {
  if (std::ranges::count_if(request.media, needs_text) > max_documents) {
    co_return fail(ErrorCode::validation_failed, fmt::format("`media` may hold {} documents", max_documents),
                   {{"field", "media"}});
  }
  const Result<> added = co_await add_texts(request.media, std::move(model), {});
  co_return request.keeps_unreadable_documents ? Result<>() : added;
}

Async<> Attachments::prepare(agent::Turn& turn) {
  // A sub-agent may be asked about a document of an earlier turn, which its own messages do not have.
  if (turn.parent != nullptr && turn.parent->find_tool(attachment_tool_name) != nullptr) {
    offer_tool(turn);
  }
  if (turn.log->history().view.first_kept == 0 || !turn.journal.messages.has_media(turn.log->task().key)) {
    co_return;
  }
  const std::int64_t leaf = turn.log->task().leaf.value();
  if (co_await turn.journal.brain.read(
          [leaf](brain::Database& reader) { return ever_needed_tool(reader, leaf); })) {
    offer_tool(turn);
  }
}

Async<> Attachments::preview(agent::Turn& turn) {
  co_await prepare(turn);
  co_await before_model(turn);
}

Async<> Attachments::before_model(agent::Turn& turn) {
  const auto is_cause = [](const journal::HistoryEntry& entry) { return needs_tool(*entry.message); };
  if (std::ranges::any_of(turn.log->history().entries, is_cause)) {
    offer_tool(turn);
  }
  co_return;
}

Async<> Attachments::after_tool(agent::Turn& turn, agent::ToolUse& use, ToolOutput& output) {
  if (const Result<> added = co_await add_texts(output.media, turn.agent.model, use.stop); !added) {
    output.text += fmt::format("\n[{}]", added.error().message);
  }
}

Async<Result<>> Attachments::add_texts(std::vector<MediaBlock>& media, std::string model,
                                       std::stop_token stop) {
  Result<> first_fault;
  if (std::ranges::none_of(media, needs_text)) {
    co_return first_fault;
  }
  std::int64_t tokens = models_.facts(model).context_window / window_share;
  for (std::size_t index = 0; index < media.size(); ++index) {
    MediaBlock& document = media[index];
    if (!needs_text(document)) {
      continue;
    }
    const std::optional<ToolError> fault = co_await add_text(document, model, tokens, stop);
    if (!fault) {
      continue;
    }
    const std::string cause = secrets_.mask(fault->message);
    document.note = fmt::format("[An attached document cannot be read: {}]", cause);
    document.is_prepared = true;
    if (first_fault) {
      const bool is_ours =
          fault->reason == Reason::unavailable || fault->reason == Reason::sandbox_unavailable;
      first_fault = fail(is_ours ? ErrorCode::unavailable : ErrorCode::validation_failed,
                         fmt::format("The document in media[{}] cannot be read: {}", index, cause),
                         {{"field", fmt::format("media[{}]", index)}, {"reason", name_of(fault->reason)}});
    }
  }
  co_return first_fault;
}

Async<std::optional<ToolError>> Attachments::add_text(MediaBlock& document, std::string model,
                                                      std::int64_t& tokens, std::stop_token stop) {
  const std::int64_t window = models_.facts(model).context_window;
  const bool is_taken_as_pdf =
      document.media_type == "application/pdf" && models_.check_media(model, document);
  documents::Source source{.media_type = document.media_type};
  co_await workers_.run([&] {
    source.bytes = from_base64(*document.base64).value_or("");
    document.digest = to_hex(sha256(*document.base64));
  });
  // Tables of figures take more tokens for their bytes than prose does.
  const std::int64_t bytes = std::max<std::int64_t>(tokens * agent::bytes_per_token * 3 / 4, 1);
  documents::ExcerptRequest request{
      .max_bytes = static_cast<std::size_t>(bytes),
      .preview_bytes = static_cast<std::size_t>(std::min(bytes / 4 + 1, max_preview_bytes))};
  auto excerpt = co_await documents::read_excerpt(sandbox_, std::move(source), std::move(request), stop);
  if (!excerpt) {
    // The provider's own reader may succeed, and says so if it does not. None has the password.
    const bool leaves_it = is_taken_as_pdf && excerpt.error().reason != Reason::unsupported_type &&
                           excerpt.error().reason != Reason::too_large;
    co_return leaves_it ? std::nullopt : std::optional(std::move(excerpt.error()));
  }
  const std::int64_t text_tokens = agent::estimate_tokens(excerpt->text);
  const bool fits = excerpt->next_offset == 0 && excerpt->page_count * tokens_per_pdf_page <= window / 2;
  tokens -= text_tokens;
  const std::string text = as_shown(agent::id_of(document), *excerpt);
  const std::string clean = co_await workers_.run([&] { return agent::cleaned(text, secrets_); });
  document.note = co_await withholding_.mask(clean);
  // The bytes of a PDF cannot be masked.
  const bool has_secret = document.note != text && security::contains_mask(document.note);
  document.is_prepared = !is_taken_as_pdf || !fits || has_secret;
  co_return std::nullopt;
}

void Attachments::offer_tool(agent::Turn& turn) {
  if (turn.find_tool(attachment_tool_name) == nullptr) {
    turn.tools.push_back(make_attachment_tool(sandbox_, turn));
  }
}

}  // namespace engine::attachments
