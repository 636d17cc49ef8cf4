#include "agent/context/compaction_plan.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "agent/context/shown_history.hpp"
#include "agent/context/token_estimate.hpp"

namespace engine::agent {
namespace {

// Shares of the budget. Ending far below it makes compactions rare, and each one empties the provider's
// cache.
constexpr double enough_share = 0.6;
constexpr double recent_share = 0.25;
constexpr double worth_summarising_share = 0.15;
constexpr double requests_share = 0.16;
constexpr double summary_share = 0.12;
constexpr double files_share = 0.05;
constexpr double attachments_share = 0.5;

constexpr std::size_t min_section_bytes = 1000;
constexpr std::size_t max_summary_bytes = 12'000;
constexpr std::int64_t min_clip_bytes = 200;

std::int64_t share_of(std::int64_t budget, double share) {
  return static_cast<std::int64_t>(static_cast<double>(budget) * share);
}

std::size_t section_bytes(std::int64_t budget, double share) {
  return std::max(min_section_bytes, static_cast<std::size_t>(share_of(budget, share) * bytes_per_token));
}

std::size_t total_bytes(const std::vector<std::string>& texts) {
  return std::transform_reduce(texts.begin(), texts.end(), std::size_t{0}, std::plus(),
                               [](const std::string& text) { return text.size(); });
}

std::int64_t tokens_between(const journal::History& history, const journal::ContextView& view,
                            std::int64_t first, std::int64_t end) {
  std::int64_t tokens = 0;
  for (std::int64_t position = first; position < end; ++position) {
    tokens += estimate_tokens(*shown_message(history, view, position));
  }
  return tokens;
}

std::int64_t summary_tokens(const journal::ContextView& view) {
  return view.first_kept > 0 ? estimate_tokens(summary_message(view)) : 0;
}

/// Where the part that stays begins: as many whole rounds as fit in `tokens`, and at least one.
std::int64_t start_of_recent(const journal::History& history, std::int64_t tokens) {
  std::int64_t start = history.end();
  for (std::int64_t position = history.end() - 1; position >= history.view.first_kept; --position) {
    tokens -= estimate_tokens(*shown_message(history, history.view, position));
    if (tokens < 0 && start < history.end()) {
      break;
    }
    if (history.at(position).message->role != Role::tool) {
      start = position;
    }
  }
  return start;
}

void clear_old_results(const journal::History& history, journal::ContextView& view, std::int64_t recent) {
  journal::ContextView cleared = view;
  cleared.cleared_before = std::max(view.cleared_before, recent);
  if (tokens_between(history, cleared, view.first_kept, recent) <
      tokens_between(history, view, view.first_kept, recent)) {
    view = std::move(cleared);
  }
}

void clip_recent_results(const journal::History& history, journal::ContextView& view, std::int64_t recent,
                         std::int64_t tokens) {
  const auto size_under = [&](const journal::ContextView& tried) {
    return tokens_between(history, tried, recent, history.end());
  };
  const std::int64_t before = size_under(view);
  if (before <= tokens) {
    return;
  }
  journal::ContextView clipped = view;
  clipped.clipped_before = history.end();
  clipped.clip_bytes = std::max(min_clip_bytes, tokens * bytes_per_token);
  while (clipped.clip_bytes > min_clip_bytes && size_under(clipped) > tokens) {
    clipped.clip_bytes = std::max(min_clip_bytes, clipped.clip_bytes * 3 / 4);
  }
  if (size_under(clipped) < before) {
    view = std::move(clipped);
  }
}

/// The first request sets the task and the last is the one being served, so those between are cut first.
void fit_requests(std::vector<std::string>& requests, std::size_t bytes) {
  constexpr std::string_view note = "[...]";
  if (total_bytes(requests) <= bytes) {
    return;
  }
  for (std::size_t index = 1; index + 1 < requests.size(); ++index) {
    requests[index] = with_middle_cut(requests[index], bytes / 4, note);
  }
  std::size_t total = total_bytes(requests);
  auto kept = requests.begin() + 1;
  for (; total > bytes && kept < requests.end() - 1; ++kept) {
    total -= kept->size();
  }
  requests.erase(requests.begin() + 1, kept);
  if (total > bytes) {
    for (std::string& request : requests) {
      request = with_middle_cut(request, bytes / requests.size(), note);
    }
  }
}

void note_files(std::vector<std::string>& files, const Message& reply, std::size_t bytes) {
  for (const ToolCall* call : blocks_of<ToolCall>(reply)) {
    if (const std::string_view path = string_at(call->input, "path"); !path.empty() && path.size() <= bytes) {
      std::erase(files, path);
      files.emplace_back(path);
    }
  }
  while (total_bytes(files) > bytes) {
    files.erase(files.begin());
  }
}

/// The ids let the model read an attachment again.
std::string request_text(const Message& message) {
  std::string text = text_of(message);
  for (const MediaBlock* media : blocks_of<MediaBlock>(message)) {
    text += fmt::format("\n[attached: {} {}]", name_of(media->kind), id_of(*media));
  }
  return text;
}

/// Keeps the request's attachments that are still shown, or the newest of them if all would take too much
/// room.
void carry_attachments(const journal::History& history, journal::ContextView& view, std::int64_t recent,
                       std::int64_t budget, const CurrentRequest& request) {
  Message carried;
  const auto carry = [&](const Message& message) {
    for (const MediaBlock* media : blocks_of<MediaBlock>(message)) {
      carried.content.emplace_back(*media);
    }
  };
  if (view.attachments_turn == request.turn_id) {
    carry(summary_message(view));
  }
  for (std::int64_t position = std::max(view.first_kept, request.start); position < recent; ++position) {
    carry(*shown_message(history, view, position));
  }
  while (estimate_tokens(carried) > share_of(budget, attachments_share)) {
    carried.content.erase(carried.content.begin());
  }
  view.attachments.clear();
  for (const MediaBlock* media : blocks_of<MediaBlock>(carried)) {
    view.attachments.push_back(*media);
  }
  view.attachments_turn = request.turn_id;
}

void summarise_before(const journal::History& history, journal::ContextView& view, std::int64_t recent,
                      std::int64_t budget) {
  for (; view.first_kept < recent; ++view.first_kept) {
    const Message& message = *history.at(view.first_kept).message;
    if (message.role == Role::assistant) {
      note_files(view.files, message, section_bytes(budget, files_share));
    } else if (std::string text = request_text(message); !text.empty()) {
      view.requests.push_back(std::move(text));
    }
  }
  fit_requests(view.requests, section_bytes(budget, requests_share));
}

}  // namespace

ContextSize measure(const journal::History& history, std::int64_t prefix_tokens) {
  const journal::ContextView& view = history.view;
  std::int64_t estimated = 0;
  std::int64_t counted = 0;
  for (std::int64_t position = history.end() - 1; position >= view.first_kept; --position) {
    const std::int64_t reported = history.at(position).context_tokens;
    if (counted == 0 && reported > 0 && position >= view.rewritten_before) {
      counted = reported + estimated;
    }
    estimated += estimate_tokens(*shown_message(history, view, position));
  }
  estimated += summary_tokens(view);
  return {.estimated_messages = estimated, .tokens = std::max(counted, prefix_tokens + estimated)};
}

CompactionPlan plan_compaction(const journal::History& history, std::int64_t budget,
                               const CurrentRequest& request) {
  CompactionPlan plan{history.view, std::min(max_summary_bytes, section_bytes(budget, summary_share))};
  journal::ContextView& view = plan.view;
  const std::int64_t recent = start_of_recent(history, share_of(budget, recent_share));
  clear_old_results(history, view, recent);
  clip_recent_results(history, view, recent, share_of(budget, enough_share));

  const std::int64_t older = tokens_between(history, view, view.first_kept, recent);
  const std::int64_t total =
      summary_tokens(view) + older + tokens_between(history, view, recent, history.end());
  const bool would_help = older > share_of(budget, worth_summarising_share) || (older > 0 && total > budget);
  if (total > share_of(budget, enough_share) && would_help) {
    carry_attachments(history, view, recent, budget, request);
    summarise_before(history, view, recent, budget);
  }
  if (view != history.view) {
    view.rewritten_before = history.end();
  }
  return plan;
}

}  // namespace engine::agent
