#pragma once

// The four formats in which providers take requests and stream replies. Nothing in this folder does I/O.

#include <memory>
#include <set>
#include <string>

#include "llm/model_call.hpp"
#include "types/model_facts.hpp"

namespace engine::llm {

enum class Wire { anthropic, responses, chat, gemini };

/// Ways in which a server departs from the usual request, learned from its refusals.
struct Quirks {
  bool lacks_responses = false;
  bool needs_responses = false;
  bool wants_max_completion_tokens = false;
  bool wants_reasoning_content = false;
  bool refuses_stream_options = false;
  bool refuses_cache_control = false;
  bool refuses_reasoning_summary = false;
  /// Over Chat Completions, a request with tools must turn reasoning off.
  bool tools_need_no_effort = false;
  std::set<Effort> refused_efforts;
  std::optional<std::int64_t> max_output_tokens;
};

/// The tokens that a request for thinking adds to the output allowance.
inline constexpr std::int64_t extra_thinking_tokens = 12288;

inline constexpr std::int64_t min_responses_output = 16;

/// One request as it goes to one model.
struct Outgoing {
  const ModelRequest& request;
  const ModelFacts& model;
  Wire wire;
  Quirks quirks;
  /// Replays no signed reasoning at all.
  bool without_reasoning = false;
  /// Gemini's token for going on with a reply.
  std::string continuation;
  /// Set only for Vertex, where the address names the model and Claude's body names this version of the API.
  std::string vertex_version;
  /// These three apply to the single retry after a reply with no answer in it.
  bool follows_empty_reply = false;
  bool uses_output_ceiling = false;
  bool caps_effort_at_low = false;

  [[nodiscard]] std::int64_t max_tokens() const;
  /// The level that is sent, if any.
  [[nodiscard]] std::optional<Effort> effort() const;
  /// Why the model refuses the request's temperature, as in "takes none". Empty if it does not.
  [[nodiscard]] std::optional<std::string_view> temperature_obstacle() const;
  /// The request's, unless this model refuses it.
  [[nodiscard]] std::optional<double> temperature() const;
  /// For models that think by a number of tokens.
  [[nodiscard]] std::int64_t thinking_budget() const;
  /// The request's output schema, unless this model cannot be held to it.
  [[nodiscard]] const json::object* output_schema() const;
};

class Conversation;
class JsonWriter;
class StreamDecoder;

/// The JSON body, written in one pass.
std::string encode_request(const Outgoing& outgoing, const Conversation& conversation);
std::unique_ptr<StreamDecoder> make_decoder(Wire wire);

// Each writes the members of the body.
void encode_anthropic(JsonWriter& out, const Outgoing& outgoing, const Conversation& conversation);
void encode_responses(JsonWriter& out, const Outgoing& outgoing, const Conversation& conversation);
void encode_chat(JsonWriter& out, const Outgoing& outgoing, const Conversation& conversation);
void encode_gemini(JsonWriter& out, const Outgoing& outgoing, const Conversation& conversation);

std::unique_ptr<StreamDecoder> make_anthropic_decoder();
std::unique_ptr<StreamDecoder> make_responses_decoder();
std::unique_ptr<StreamDecoder> make_chat_decoder();
std::unique_ptr<StreamDecoder> make_gemini_decoder();

}  // namespace engine::llm
