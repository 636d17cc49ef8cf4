#include "server/ai_sdk/translator.hpp"

#include <fmt/format.h>

#include "base/described_json.hpp"
#include "journal/event_json.hpp"

namespace engine::server::ai_sdk {
namespace {

using enum CallPart::State;

std::string_view finish_reason_for(std::string_view stop_reason) {
  if (stop_reason == "end_turn") {
    return "stop";
  }
  if (stop_reason == "max_tokens") {
    return "length";
  }
  return stop_reason == "refusal" ? "content-filter" : "other";
}

json::object finish_chunk(std::string_view reason) {
  return {{"type", "finish"}, {"finishReason", reason}};
}

json::object error_chunk(const Error& error) {
  return {{"type", "error"}, {"errorText", error.message}};
}

json::object metadata_chunk(json::object metadata) {
  return {{"type", "message-metadata"}, {"messageMetadata", std::move(metadata)}};
}

/// The protocol's error has only a text, so its code goes in the message's metadata.
json::object metadata_of(const Error& error) {
  json::object metadata;
  metadata["error"] = engine::to_json(error);
  return metadata;
}

}  // namespace

void Translator::add(const Envelope& envelope) {
  current_ = &envelope;
  std::visit([this](const auto& kind) { translate(kind); }, envelope.event);
}

void Translator::pause(const event::RequestRaised& /*request*/) {
  drop_unmade_calls();
  writer_.catch_up();
  // No chunk takes an output or an approval off a part.
  const CallPart* shown = find_call(request_.tool_call_id);
  const bool has_leftovers = shown != nullptr && (shown->approval || !shown->live_output.empty());
  const CallPart asked = writer_.step().ask(request_);
  if (writer_.step().hide_running_calls() || has_leftovers) {
    writer_.rewrite_step();
  } else {
    writer_.write(chunks_of(asked));
  }
  end({}, finish_chunk("tool-calls"));
}

std::string Translator::interruption(const Error& error) const {
  return chat::frame_of(metadata_chunk(metadata_of(error))) + chat::frame_of(error_chunk(error)) +
         std::string(last_frame);
}

void Translator::translate(const event::Failure& failure) {
  const Error error{failure.error, failure.message.value};
  end(metadata_of(error), error_chunk(error));
}

void Translator::translate(const event::TurnCompleted& completed) {
  settle_calls();
  json::object metadata = journal::members_of(*current_);
  for (const std::string_view name : {"type", "phase", "message_id"}) {
    metadata.erase(name);
  }
  end(std::move(metadata), finish_chunk(finish_reason_for(completed.stop_reason)));
}

void Translator::translate(const event::TurnCancelled& /*cancelled*/) {
  settle_calls();
  end({}, {{"type", "abort"}, {"reason", "The turn was cancelled."}});
}

void Translator::end(json::object metadata, json::object last_chunk) {
  close_text();
  metadata["usage"] = as_json(usage_);
  std::vector<json::object> chunks;
  chunks.push_back(metadata_chunk(std::move(metadata)));
  chunks.push_back(std::move(last_chunk));
  writer_.end(std::move(chunks));
}

void Translator::send_as_data() {
  writer_.write(json::object{{"type", fmt::format("data-{}", journal::type_of(current_->event))},
                             {"data", journal::to_json(*current_, task_id_)},
                             {"transient", true}});
}

void Translator::begin_reply(const std::string& reply_id) {
  if (reply_id == step_reply_) {
    return;
  }
  drop_unmade_calls();
  // A reply that left nothing to show has no step, as in the chat's history.
  if (!step_reply_.empty() && writer_.step().parts.size() > reply_start_) {
    writer_.begin_next_step();
  }
  step_reply_ = reply_id;
  reply_start_ = writer_.step().parts.size();
}

void Translator::translate(const event::ContentDiscarded& discarded) {
  streaming_reply_.clear();
  if (discarded.message_id == step_reply_) {
    step_reply_.clear();
    std::vector<Part>& parts = writer_.step().parts;
    parts.resize(std::min(reply_start_, parts.size()));
    writer_.rewrite_step();
  }
}

void Translator::translate(const event::ModelUsed& used) {
  usage_ += used;
  // This event comes between a reply's deltas and its calls, and a reply without deltas has shown no id.
  if (current_->parent_call_id.empty()) {
    completed_reply_ = streaming_reply_.empty() ? fmt::format("reply-{}", current_->id) : streaming_reply_;
    streaming_reply_.clear();
    close_text();
  }
}

void Translator::add_text(std::string_view type, const event::Delta& delta) {
  streaming_reply_ = delta.message_id;
  begin_reply(delta.message_id);
  if (TextPart* text = open_text(); text != nullptr && text->type == type) {
    text->text += delta.text.value;
    writer_.write(
        json::object{{"type", text->type + "-delta"}, {"id", text->id}, {"delta", delta.text.value}});
    return;
  }
  add_part(TextPart{std::string(type), fmt::format("{}-{}", type, current_->id), delta.text.value});
}

TextPart* Translator::open_text() {
  if (!writer_.has_step() || writer_.step().parts.empty()) {
    return nullptr;
  }
  auto* text = std::get_if<TextPart>(&writer_.step().parts.back());
  return text != nullptr && !text->is_done ? text : nullptr;
}

void Translator::close_text() {
  if (TextPart* text = open_text()) {
    text->is_done = true;
    writer_.write(json::object{{"type", text->type + "-end"}, {"id", text->id}});
  }
}

void Translator::add_part(Part part) {
  close_text();
  writer_.write(chunks_of(writer_.step().parts.emplace_back(std::move(part))));
}

void Translator::translate(const event::Steered& steered) {
  add_part(SteeringPart{steered.message_id, steered.message.value});
}

CallPart* Translator::find_call(std::string_view call_id) {
  return writer_.step().find_call(part_id_of(current_->parent_call_id, call_id));
}

void Translator::translate(const event::ToolInputDelta& delta) {
  streaming_reply_ = delta.message_id;
  begin_reply(delta.message_id);
  const std::string& text = delta.partial_json.value;
  if (CallPart* call = find_call(delta.tool_call_id)) {
    call->partial_input += text;
    writer_.write(
        json::object{{"type", "tool-input-delta"}, {"toolCallId", call->id}, {"inputTextDelta", text}});
  } else {
    add_part(CallPart{
        .id = delta.tool_call_id, .tool = delta.tool, .state = being_written, .partial_input = text});
  }
}

void Translator::translate(const event::ToolCalled& called) {
  const std::string& parent = current_->parent_call_id;
  CallPart made{
      .id = part_id_of(parent, called.tool_call_id), .tool = called.tool, .input = called.input.value};
  if (parent.empty()) {
    begin_reply(completed_reply_);
  } else {
    made.metadata["parent_tool_call_id"] = parent;
  }
  if (CallPart* streamed = find_call(called.tool_call_id)) {
    *streamed = std::move(made);
    writer_.write(input_chunk_of(*streamed));
  } else {
    add_part(std::move(made));
  }
}

void Translator::translate(const event::ToolOutputChunk& output) {
  CallPart* call = find_call(output.tool_call_id);
  if (call == nullptr || call->is_finished()) {
    return;
  }
  call->add_live_output(output.chunk.value);
  write_output(*call);
}

void Translator::write_output(CallPart& call) {
  if (call.was_refused() && call.state != denied) {
    // The call went on without what it asked for, and the SDK allows no output beside a refusal.
    call.approval.reset();
    writer_.rewrite_step();
  } else if (auto chunk = output_chunk_of(call)) {
    writer_.write(std::move(*chunk));
  }
}

void Translator::translate(const event::ToolFinished& result) {
  CallPart* call = find_call(result.tool_call_id);
  if (call == nullptr || call->is_finished()) {
    return;
  }
  call->finish(result.error ? result.error->value : "", result.output.value);
  if (result.diff) {
    call->metadata["diff"] = result.diff->value;
  }
  write_output(*call);
}

/// A request is shown only if the response ends at it, or once it has its answer.
void Translator::translate(const event::RequestRaised& request) {
  request_ = request;
  // A stored event has this only in its envelope.
  request_.parent_call_id = current_->parent_call_id;
  client_shows_answer_ = writer_.is_at_clients_step() && client_.answers(request_);
  if (!client_shows_answer_) {
    return;
  }
  // The last response ended here, so the client lacks only the calls that were hidden then.
  writer_.trust_clients_step();
  const CallPart* asking =
      has_own_part(request.kind, request.tool) ? nullptr : find_call(request.tool_call_id);
  for (const Part& part : writer_.step().parts) {
    if (const auto* call = std::get_if<CallPart>(&part);
        call != nullptr && call != asking && call->state == running) {
      writer_.write(chunks_of(part));
    }
  }
}

void Translator::translate(const event::RequestResolved& resolved) {
  if (has_own_part(request_.kind, request_.tool)) {
    CallPart question = part_for_question(request_);
    const bool is_answered = resolved.source == Answer::Source::person;
    question.finish(is_answered ? "" : "The question was not answered.",
                    is_answered ? resolved.answer.value : "");
    add_part(std::move(question));
  } else if (CallPart* call = find_call(request_.tool_call_id)) {
    if (request_.kind == QuestionKind::permission) {
      resolve_permission(*call, resolved);
    } else if (resolved.source == Answer::Source::person) {
      resolve_with_output(*call);
    } else {
      writer_.write(input_chunk_of(*call));
    }
  }
}

void Translator::resolve_permission(CallPart& call, const event::RequestResolved& resolved) {
  const bool had_output = !std::exchange(call.live_output, {}).empty();
  call.input = resolved.input ? resolved.input->value : request_.input.value;
  call.approval.reset();
  if (resolved.source != Answer::Source::person) {
    writer_.rewrite_step();
    return;
  }
  const bool is_approved = resolved.answer.value == "yes";
  call.approval = approval_for(request_);
  call.approval->is_approved = is_approved;
  // The request may have been answered differently through another route.
  if (client_shows_answer_ && !resolved.input &&
      client_.approvals.at(request_.request_id).is_approved == is_approved) {
    return;
  }
  if (had_output || client_shows_answer_) {
    writer_.rewrite_step();
  } else {
    writer_.write(chunks_of(call));
  }
}

/// The call becomes the provider's again, or else the SDK would keep posting the same answer. A secret leaves
/// the client's messages that way too.
void Translator::resolve_with_output(CallPart& call) {
  const CallOutput* own = request_.kind == QuestionKind::client_tool ? client_.output_for(request_) : nullptr;
  if (own == nullptr) {
    writer_.write(input_chunk_of(call));
    return;
  }
  // The application keeps its output as it made it, and not as the masked text that the event has.
  call.state = own->is_error ? failed : succeeded;
  call.output = own->value;
  write_output(call);
}

void Translator::drop_unmade_calls() {
  const auto is_unmade = [](const Part& part) {
    const auto* call = std::get_if<CallPart>(&part);
    return call != nullptr && call->state == being_written;
  };
  if (writer_.has_step() && std::erase_if(writer_.step().parts, is_unmade) > 0) {
    writer_.rewrite_step();
  }
}

void Translator::settle_calls() {
  if (!writer_.has_step()) {
    return;
  }
  drop_unmade_calls();
  for (Part& part : writer_.step().parts) {
    if (auto* call = std::get_if<CallPart>(&part); call != nullptr && !call->is_finished()) {
      call->finish("The turn ended before this call did.", "");
      write_output(*call);
    }
  }
}

}  // namespace engine::server::ai_sdk
