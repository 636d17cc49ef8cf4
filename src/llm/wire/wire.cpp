#include "llm/wire/wire.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "llm/wire/json_writer.hpp"
#include "llm/wire/schemas.hpp"
#include "llm/wire/stream_decoder.hpp"

namespace engine::llm {

std::int64_t Outgoing::max_tokens() const {
  const std::int64_t usual = uses_output_ceiling ? model.output_ceiling : model.allowance_for(request.effort);
  const std::int64_t wanted = request.max_tokens.value_or(usual);
  return std::min(
      {wanted, model.max_output_tokens.value_or(wanted), quirks.max_output_tokens.value_or(wanted)});
}

std::optional<Effort> Outgoing::effort() const {
  if (quirks.tools_need_no_effort && wire == Wire::chat && !request.tools.empty()) {
    return quirks.refused_efforts.contains(Effort::none) ? std::nullopt : std::optional(Effort::none);
  }
  std::optional<Effort> wanted = request.effort;
  const bool thinks_unasked = !wanted && model.thinking == ThinkingStyle::effort;
  if (caps_effort_at_low && (thinks_unasked || wanted > Effort::low)) {
    wanted = Effort::low;
  }
  const auto level = wanted ? nearest_effort(*wanted, model.efforts) : std::nullopt;
  return level && !quirks.refused_efforts.contains(*level) ? level : std::nullopt;
}

std::optional<std::string_view> Outgoing::temperature_obstacle() const {
  // Every model takes its default.
  if (!request.temperature || request.temperature == 1) {
    return std::nullopt;
  }
  if (!model.takes_temperature) {
    return "takes none but its default, 1";
  }
  if (model.is_claude && request.temperature > 1) {
    return "takes it from 0 to 1";
  }
  return model.is_claude && effort() > Effort::none ? std::optional("takes none while it thinks")
                                                    : std::nullopt;
}

std::optional<double> Outgoing::temperature() const {
  return model.takes_temperature && !temperature_obstacle() ? request.temperature : std::nullopt;
}

std::int64_t Outgoing::thinking_budget() const {
  // In the order of Effort.
  constexpr auto budgets =
      std::to_array<std::int64_t>({0, 1024, 2048, 6144, extra_thinking_tokens, 18'432, 24'576});
  return std::min(budgets.at(std::to_underlying(effort().value_or(Effort::none))), max_tokens() * 3 / 4);
}

const json::object* Outgoing::output_schema() const {
  const auto& schema = request.output_schema;
  return schema && model.native_output && can_enforce(wire, *schema) ? &*schema : nullptr;
}

std::string encode_request(const Outgoing& outgoing, const Conversation& conversation) {
  constexpr std::array encoders{encode_anthropic, encode_responses, encode_chat, encode_gemini};
  std::string body;
  JsonWriter out(body);
  {
    const auto root = out.object();
    encoders.at(std::to_underlying(outgoing.wire))(out, outgoing, conversation);
  }
  return body;
}

std::unique_ptr<StreamDecoder> make_decoder(Wire wire) {
  constexpr std::array makers{make_anthropic_decoder, make_responses_decoder, make_chat_decoder,
                              make_gemini_decoder};
  return makers.at(std::to_underlying(wire))();
}

}  // namespace engine::llm
