#include "learning/trajectory.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace engine::learning {
namespace {

constexpr std::size_t tool_bytes = 400;
constexpr std::size_t step_overhead_bytes = 60;

std::string shortened(std::string_view text, std::size_t bytes) {
  return text.size() <= bytes
             ? std::string(text)
             : fmt::format("{} [...] {}", head_of(text, bytes / 2), tail_of(text, bytes / 2));
}

class PartBuilder {
 public:
  PartBuilder(std::size_t bytes, memory::Memory& memory, const security::Redactor& redactor)
      : bytes_(bytes), memory_(memory), redactor_(redactor) {}

  /// Each of these is false, and adds nothing, once the part is full.
  bool add(const journal::StoredMessage& stored) {
    const Message& message = stored.message;
    if (message.role == Role::assistant) {
      reply_id_ = message.id;
    }
    const bool is_withdrawn = memory_.forgetting().is_withdrawn(message.id);
    if (!is_withdrawn && !take(steps_of(message))) {
      return false;
    }
    part.messages.push_back({stored.key, message.id, is_withdrawn});
    return true;
  }

  bool add(const Feedback& feedback) {
    const auto about = memory_.episodes().said_in(feedback.message_id);
    if (!take({{Step::Kind::feedback, feedback.id, feedback.given_at, shortened(feedback.comment, bytes_),
                feedback.signal, about ? shortened(about->content, 2 * tool_bytes) : ""}})) {
      return false;
    }
    part.feedback.push_back(feedback);
    return true;
  }

  TrajectoryPart part;

 private:
  std::vector<Step> steps_of(const Message& message) {
    std::vector<Step> steps;
    const auto episode = memory_.episodes().said_in(message.id);
    const bool is_outdated = episode && episode->outdated_at;
    if (message.role == Role::user && episode) {
      is_request_outdated_ = is_outdated;
    }
    // It would teach again what the owner has corrected.
    if (is_outdated || is_request_outdated_) {
      return steps;
    }
    if (episode) {
      const bool is_from_user = message.role == Role::user;
      steps.push_back({is_from_user ? Step::Kind::user : Step::Kind::assistant, message.id,
                       message.created_at, shortened(episode->content, is_from_user ? bytes_ : bytes_ / 4)});
    }
    for (const ToolCall* call : blocks_of<ToolCall>(message)) {
      steps.push_back(
          {Step::Kind::call, message.id, message.created_at, excerpt(call->name + " " + dump(call->input))});
    }
    for (const ToolResult* result : blocks_of<ToolResult>(message)) {
      if (result->output.error) {
        steps.push_back({Step::Kind::failure, reply_id_.empty() ? message.id : reply_id_, message.created_at,
                         excerpt(result->output.error_text() + "\n" + result->output.text)});
      }
    }
    return steps;
  }

  /// The first cut bounds the redactor's work. The second drops a secret that the first cut in two.
  [[nodiscard]] std::string excerpt(std::string_view text) const {
    return shortened(redactor_.redact(shortened(text, 20 * tool_bytes)), tool_bytes);
  }

  bool take(std::vector<Step> steps) {
    for (const Step& step : steps) {
      used_ += step.text.size() + step.about.size() + step_overhead_bytes;
    }
    if (used_ > bytes_ && !part.steps.empty()) {
      return false;
    }
    std::ranges::move(steps, std::back_inserter(part.steps));
    return true;
  }

  std::size_t bytes_;
  memory::Memory& memory_;
  const security::Redactor& redactor_;
  std::size_t used_ = 0;
  std::string reply_id_;
  bool is_request_outdated_ = false;
};

}  // namespace

TrajectoryPart make_part(std::string task_id, const std::vector<journal::StoredMessage>& messages,
                         const std::vector<Feedback>& feedback, std::size_t bytes, memory::Memory& memory,
                         const security::Redactor& redactor) {
  PartBuilder builder(bytes, memory, redactor);
  builder.part.task_id = std::move(task_id);
  const auto fits = [&](const auto& next) { return builder.add(next); };
  std::ignore = std::ranges::all_of(messages, fits) && std::ranges::all_of(feedback, fits);
  return std::move(builder.part);
}

std::string describe(const TrajectoryPart& part, const std::vector<memory::Fact>& known,
                     const std::vector<memory::SoulChange>& profile) {
  std::string text = "Known:\n";
  for (const memory::Fact& fact : known) {
    text += dump(json::object{{"id", fact.id},
                              {"type", name_of(fact.type)},
                              {"subject", fact.subject},
                              {"attribute", fact.attribute},
                              {"content", shortened(fact.content, tool_bytes)}}) +
            "\n";
  }
  text += profile.empty() ? "" : "\nProfile:\n";
  for (const memory::SoulChange& entry : profile) {
    json::object line{{"text", shortened(entry.text, tool_bytes)}};
    if (!entry.provenance.origins.empty()) {
      line["id"] = entry.provenance.origins.front();
    }
    text += dump(line) + "\n";
  }
  text += "\nConversation:\n";
  for (const Step& step : part.steps) {
    json::object entry{{"role", name_of(step.kind)}, {"text", step.text}};
    if (step.is_from_user()) {
      entry["date"] = to_iso(step.at).substr(0, 10);
    }
    if (step.kind == Step::Kind::feedback) {
      entry["signal"] = step.signal;
      entry["about"] = step.about;
    }
    text += dump(entry) + "\n";
  }
  return text;
}

}  // namespace engine::learning
