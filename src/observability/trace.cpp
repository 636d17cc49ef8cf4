#include "observability/trace.hpp"

#include <span>

#include <fmt/format.h>

#include "base/clock.hpp"
#include "security/unicode.hpp"
#include "types/usage.hpp"

namespace engine::observability {
namespace {

constexpr std::int64_t bar_width = 20;

struct Activity {
  std::string_view kind;
  std::string_view name;
};

/// Where two activities overlap, as a sub-agent's model calls do with `delegate`, the time counts for the one
/// listed first.
constexpr auto activities = std::to_array<Activity>({{"request_resolved", "waiting"},
                                                     {"model_call", "model"},
                                                     {"memory_recall", "recall"},
                                                     {"tool_call", "tools"}});

/// An event is reported when what it describes has ended.
struct StoredSpan {
  explicit StoredSpan(const json::object& its_event)
      : event(&its_event),
        kind(string_at(its_event, "kind")),
        end(parse_iso(string_at(its_event, "timestamp")).value()),
        start(end - Duration(integer_at(its_event, "duration_ms").value_or(0))) {}

  [[nodiscard]] std::string_view text(std::string_view name) const { return string_at(*event, name); }

  const json::object* event;
  std::string_view kind;
  Time end;
  Time start;
};

std::string seconds(std::chrono::microseconds duration) {
  return fmt::format("{:.3f} s", std::chrono::duration<double>(duration).count());
}

Usage usage_of(const json::object& event) {
  const auto count = [&](std::string_view name) { return integer_at(event, name).value_or(0); };
  return {count("input_tokens"), count("output_tokens"), count("cache_hit_tokens"),
          count("cache_write_tokens"), number_at(event, "cost_usd")};
}

std::string describe(const Usage& usage) {
  return fmt::format("{} in ({} cached), {} out, {}", usage.input_tokens, usage.cache_hit_tokens,
                     usage.output_tokens,
                     usage.cost_usd ? fmt::format("${:.4f}", *usage.cost_usd) : "price unknown");
}

std::string describe(const StoredSpan& span) {
  if (span.kind == "model_call") {
    const std::string_view outcome = span.text("outcome");
    return fmt::format(
        "model {} ({}): {}", span.text("model"), span.text("purpose"),
        outcome == "ok" ? describe(usage_of(*span.event)) : fmt::format("failed, {}", outcome));
  }
  if (span.kind == "tool_call") {
    return fmt::format("tool {}{}", span.text("tool"), flag_at(*span.event, "failed") ? ": failed" : "");
  }
  if (span.kind == "sub_agent") {
    return fmt::format("sub-agent {}: {}", span.text("agent"), span.text("outcome"));
  }
  if (span.kind == "request_resolved") {
    return fmt::format("waiting for an answer to {}", span.text("tool"));
  }
  if (span.kind == "permission_decision" || span.kind == "network_decision") {
    // A host is the model's text, so it is not stored.
    return fmt::format("permission for {} {} ({})",
                       span.kind == "network_decision" ? "a host" : span.text("tool"),
                       flag_at(*span.event, "granted") ? "granted" : "denied", span.text("source"));
  }
  const std::string_view detail = span.text(span.text("message").empty() ? "error" : "message");
  return detail.empty() ? std::string(span.kind) : fmt::format("{}: {}", span.kind, detail);
}

std::string line_for(const StoredSpan& span) {
  std::string line = security::escape_invisible(describe(span));
  std::ranges::replace(line, '\n', ' ');
  return line;
}

std::string bar_for(const StoredSpan& span, Time start, Time end) {
  const std::int64_t whole = std::max<std::int64_t>((end - start).count(), 1);
  const auto cell_of = [&](Time time) {
    return std::clamp<std::int64_t>((time - start).count() * bar_width / whole, 0, bar_width - 1);
  };
  std::string bar(bar_width, ' ');
  std::fill(bar.begin() + cell_of(span.start), bar.begin() + cell_of(span.end) + 1, '#');
  return bar;
}

/// How long at least one of `counted` went on. The spans are in the order of their starts.
std::chrono::microseconds time_in(const std::vector<StoredSpan>& spans, std::span<const Activity> counted) {
  std::chrono::microseconds total{};
  Time reached;
  for (const StoredSpan& span : spans) {
    if (span.end > reached && std::ranges::count(counted, span.kind, &Activity::kind) > 0) {
      total += span.end - std::max(span.start, reached);
      reached = span.end;
    }
  }
  return total;
}

std::string summary_of(const std::vector<StoredSpan>& spans, std::chrono::microseconds whole) {
  std::string text = "  Time:   ";
  std::chrono::microseconds counted{};
  for (std::size_t index = 0; index < activities.size(); ++index) {
    const auto with_this = time_in(spans, std::span(activities).first(index + 1));
    text += fmt::format("{} {}, ", activities.at(index).name, seconds(with_this - counted));
    counted = with_this;
  }
  Usage usage;
  for (const StoredSpan& span : spans) {
    if (span.kind == "model_call") {
      usage += usage_of(*span.event);
    }
  }
  return text + fmt::format("other {}\n  Tokens: {}\n", seconds(whole - counted), describe(usage));
}

/// How many tool calls the span is within, which is how deep its sub-agent is. A call's permission and its
/// wait stay level with the call. `calls` has the calls and the sub-agents.
std::size_t depth_of(const StoredSpan& span, const std::map<std::string_view, const StoredSpan*>& calls) {
  std::size_t depth = 0;
  auto call = calls.find(span.text("parent_span_id"));
  for (std::size_t steps = 0; call != calls.end() && steps < calls.size(); ++steps) {
    depth += call->second->kind == "tool_call" ? 1 : 0;
    call = calls.find(call->second->text("parent_span_id"));
  }
  const bool is_part_of_call = span.kind == "permission_decision" || span.kind == "request_resolved";
  return depth - (is_part_of_call && calls.contains(span.text("parent_span_id")) ? 1 : 0);
}

/// `last` is the turn's `turn_ended`, or its newest event if it has not ended.
std::string render_turn(std::vector<StoredSpan> spans, const StoredSpan& last) {
  std::ranges::sort(spans, {}, [](const StoredSpan& span) { return std::pair(span.start, span.event); });
  Time start = last.start;
  Time end = last.end;
  std::map<std::string_view, const StoredSpan*> calls;
  for (const StoredSpan& span : spans) {
    if ((span.kind == "tool_call" || span.kind == "sub_agent") && !span.text("span_id").empty()) {
      calls[span.text("span_id")] = &span;
    }
    start = std::min(start, span.start);
    end = std::max(end, span.end);
  }
  std::string text = last.kind == "turn_ended"
                         ? fmt::format("{}  {}  {} after {}\n", to_iso(start), last.text("turn_id"),
                                       last.text("outcome"), seconds(end - start))
                         : fmt::format("{}  a turn that has not ended\n", to_iso(start));
  text += fmt::format("{:>12}{:>12}\n", "start", "took");
  for (const StoredSpan& span : spans) {
    text +=
        fmt::format("{:>12}{:>12}  |{}|  {}{}\n", seconds(span.start - start), seconds(span.end - span.start),
                    bar_for(span, start, end), std::string(2 * depth_of(span, calls), ' '), line_for(span));
  }
  return text + summary_of(spans, end - start);
}

bool is_learning(const StoredSpan& span) {
  return span.text("purpose") == "learning" || span.kind.starts_with("learning_") ||
         span.kind.starts_with("fact_");
}

}  // namespace

std::string render_trace(const json::array& events) {
  std::vector<std::string> sections;
  std::vector<StoredSpan> turn;
  std::string learning;
  for (const json::value& event : events) {
    const StoredSpan span(event.as_object());
    if (span.kind == "turn_ended") {
      sections.push_back(render_turn(std::exchange(turn, {}), span));
    } else if (is_learning(span)) {
      learning += fmt::format("  {}  {}\n", to_iso(span.start), line_for(span));
    } else if (span.kind != "slow_tool") {
      turn.push_back(span);
    }
  }
  if (!turn.empty()) {
    sections.push_back(render_turn(turn, turn.back()));
  }
  if (!learning.empty()) {
    sections.push_back("Learning\n" + learning);
  }
  return fmt::to_string(fmt::join(sections, "\n"));
}

}  // namespace engine::observability
