#include "cli/terminal/turn_view.hpp"

#include <limits>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/terminal/requests.hpp"

namespace engine::cli::terminal {
namespace {

constexpr std::size_t max_result_diff_lines = 60;

std::string_view indent_of(const json::object& event) {
  return string_at(event, "parent_tool_call_id").empty() ? "" : "    ";
}

Style style_of(std::string_view diff_line) {
  if (diff_line.starts_with("@@")) {
    return Style::hunk;
  }
  if (diff_line.starts_with('+')) {
    return Style::added;
  }
  return diff_line.starts_with('-') ? Style::removed : Style::plain;
}

}  // namespace

void TurnView::show(const json::object& event) {
  const std::string_view type = string_at(event, "type");
  if (type == "text_delta") {
    reply_has_text_ = true;
    add_to_answer(answer_.push(string_at(event, "text")));
  } else if (type == "thinking_delta") {
    write(Channel::note, thinking_.push(string_at(event, "text")));
  } else if (type == "content_block_stop") {
    end_block();
  } else if (type == "content_discarded") {
    discard_reply();
  } else if (type == "usage") {
    end_reply();
  } else if (type == "tool_call" || type == "tool_result") {
    show_tool_event(type, event);
  } else if (type == "tool_output") {
    show_output(event);
  } else if (type == "hitl_request") {
    request_ = event;
  } else if (type == "hitl_resolved") {
    request_.reset();
  } else if (type == "hook_result" || type == "outcome_result") {
    show_verdict(event);
  } else if (type == "llm_retry") {
    say(Channel::note, fmt::format("[asking the model again: {}]", string_at(event, "reason")));
  } else if (type == "compaction_event") {
    say(Channel::note, "[the conversation was shortened to fit the model]");
  } else if (type == "input_omitted") {
    const std::string part = fmt::format("{} {}", string_at(event, "kind"), string_at(event, "name"));
    say(Channel::note, fmt::format("[left out of the request: {}, since {}]", trim(part),
                                   in_brief(string_at(event, "reason"))));
  } else if (type == "thread_lifecycle") {
    show_lifecycle(event);
  } else if (type == "error") {
    give_up(Ending::failed, fmt::format("{} ({})", string_at(event, "message"), string_at(event, "error")));
  }
}

void TurnView::show_lifecycle(const json::object& event) {
  const std::string_view phase = string_at(event, "phase");
  if (phase == "resumed") {
    say(Channel::note, "[the Engine restarted and resumed the turn]");
  } else if (phase == "cancelled") {
    end_reply();
    give_up(Ending::cancelled, "the turn was cancelled");
  } else if (phase == "completed") {
    end_reply();
    ending_ = Ending::completed;
    const std::string_view reason = string_at(event, "stop_reason");
    if (reason == "max_tokens") {
      say(Channel::alert, "[the answer was cut short at the output limit]");
    } else if (reason == "refusal") {
      const std::string_view cause = string_at(object_at(event, "stop_details"), "explanation");
      say(Channel::alert,
          fmt::format("[the model declined to answer{}{}]", cause.empty() ? "" : ": ", cause));
    } else if (reason == "hook_stopped" || reason == "stop_hook_limit" || reason == "max_iterations") {
      say(Channel::alert, fmt::format("[the turn ended before its work was accepted: {}]", reason));
    }
  }
}

void TurnView::show_verdict(const json::object& event) {
  end_reply();
  if (event.contains("result")) {
    say(Channel::note, fmt::format("[outcome: {}] {}", string_at(event, "result"),
                                   in_brief(string_at(event, "explanation"))));
  } else if (const std::string_view reason = string_at(event, "reason"); !reason.empty()) {
    say(Channel::note, fmt::format("[{} hook: {}] {}", string_at(event, "hook_event"),
                                   string_at(event, "decision"), in_brief(reason)));
  }
  if (const std::string_view message = string_at(event, "system_message"); !message.empty()) {
    say(Channel::alert, fmt::format("[{}]", message));
  }
}

void TurnView::show_tool_event(std::string_view type, const json::object& event) {
  end_reply();
  const std::string_view indent = indent_of(event);
  const std::string_view error = string_at(event, "error");
  if (type == "tool_call") {
    say(Channel::note, fmt::format("{}* {} {}", indent, in_brief(string_at(event, "tool")),
                                   in_brief(subject_of(object_at(event, "input")))));
  } else if (error.empty()) {
    const std::string output = in_brief(string_at(event, "output"));
    say(Channel::note, fmt::format("{}  -> {}", indent, output.empty() ? "done" : output));
  } else {
    say(Channel::note, fmt::format("{}  -> failed: {}", indent, in_brief(error)));
  }
  show_diff(Channel::note, string_at(event, "diff"), max_result_diff_lines);
}

/// Every line gets a margin, so that a command cannot imitate a prompt of the client's.
void TurnView::show_output(const json::object& event) {
  const std::string source =
      fmt::format("{} {}", string_at(event, "tool_call_id"), string_at(event, "stream"));
  const std::string margin = fmt::format("{}  | ", indent_of(event));
  if (open_output_ != source) {
    end_line();
  }
  std::string_view rest = string_at(event, "chunk");
  while (!rest.empty()) {
    const std::size_t line_end = rest.find('\n');
    std::string_view line = rest.substr(0, line_end);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const bool is_redrawn = open_line_ && line.contains('\r');
    line.remove_prefix(line.rfind('\r') + 1);
    write(Channel::note,
          fmt::format("{}{}{}", !open_line_ || is_redrawn ? margin : "", in_full(line, ""),
                      line_end == std::string_view::npos ? "" : "\n"),
          is_redrawn ? Style::redrawn : Style::plain);
  }
  open_output_ = source;
  if (flag_at(event, "truncated")) {
    say(Channel::note, "[the rest of this output is not shown]");
  }
}

void TurnView::show_diff_of(const json::object& request) {
  show_diff(Channel::alert, string_at(request, "diff"), std::numeric_limits<std::size_t>::max());
}

void TurnView::show_diff(Channel channel, std::string_view diff, std::size_t max_lines) {
  if (diff.empty()) {
    return;
  }
  end_line();
  const std::string safe = in_full(diff, "");
  std::vector<std::string_view> lines = split(safe, '\n');
  if (lines.back().empty()) {
    lines.pop_back();
  }
  for (std::size_t index = 0; index < std::min(lines.size(), max_lines); ++index) {
    write(channel, fmt::format("    {}\n", lines[index]), style_of(lines[index]));
  }
  if (lines.size() > max_lines) {
    say(channel, fmt::format("    [{} more lines]", lines.size() - max_lines));
  }
}

void TurnView::say(Channel channel, std::string_view text) {
  end_line();
  write(channel, in_full(text, "  ") + '\n');
}

void TurnView::prompt(std::string text) {
  end_line();
  write(Channel::alert, std::move(text));
}

void TurnView::echo(std::string_view answer) {
  write(Channel::alert, in_brief(answer) + '\n');
}

void TurnView::give_up(Ending ending, std::string_view why) {
  say(Channel::alert, fmt::format("engine: {}", why));
  ending_ = ending;
}

std::vector<Output> TurnView::take() {
  return std::exchange(output_, {});
}

void TurnView::add_to_answer(std::string text) {
  if (live_) {
    write(Channel::answer, std::move(text));
  } else {
    unprinted_reply_ += text;
  }
}

void TurnView::end_block() {
  write(Channel::note, thinking_.finish());
  add_to_answer(answer_.finish());
}

void TurnView::end_reply() {
  end_block();
  write(Channel::answer, std::exchange(unprinted_reply_, {}));
  reply_has_text_ = false;
  if (open_line_ != Channel::alert) {
    end_line();
  }
}

void TurnView::discard_reply() {
  answer_.finish();
  thinking_.finish();
  unprinted_reply_.clear();
  if (std::exchange(reply_has_text_, false) && live_) {
    say(Channel::alert, "[the unfinished reply above was withdrawn]");
  }
}

void TurnView::write(Channel channel, std::string text, Style style) {
  if (text.empty()) {
    return;
  }
  if (open_line_ != channel) {
    end_line();
  }
  open_line_ = text.ends_with('\n') ? std::nullopt : std::optional(channel);
  open_output_.clear();
  output_.push_back({channel, std::move(text), style});
}

void TurnView::end_line() {
  if (const auto channel = std::exchange(open_line_, std::nullopt)) {
    output_.push_back({*channel, "\n"});
  }
}

}  // namespace engine::cli::terminal
