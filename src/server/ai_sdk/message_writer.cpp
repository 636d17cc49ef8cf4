#include "server/ai_sdk/message_writer.hpp"

#include "server/chat/stream.hpp"

namespace engine::server::ai_sdk {

MessageWriter::MessageWriter(std::string_view message_id, std::size_t client_steps)
    : client_steps_(client_steps) {
  write(json::object{{"type", "start"}, {"messageId", message_id}});
  is_silent_ = client_steps > 0;
}

Step& MessageWriter::step() {
  if (!has_step()) {
    begin_next_step();
  }
  return step_;
}

void MessageWriter::begin_next_step() {
  if (is_at_clients_step()) {
    catch_up();
  }
  if (has_step()) {
    write_type("finish-step");
  }
  write_type("start-step");
  step_ = Step();
  ++steps_;
}

void MessageWriter::rewrite_step() {
  if (is_silent_ || !has_step()) {
    return;
  }
  write_type("reset-step");
  for (const Part& part : step_.parts) {
    write(chunks_of(part));
  }
}

void MessageWriter::catch_up() {
  if (std::exchange(is_silent_, false)) {
    rewrite_step();
  }
}

void MessageWriter::write(json::object chunk) {
  if (!is_silent_ && !merge(chunk)) {
    chunks_.push_back(std::move(chunk));
  }
}

void MessageWriter::write(std::vector<json::object> chunks) {
  for (json::object& chunk : chunks) {
    write(std::move(chunk));
  }
}

void MessageWriter::end(std::vector<json::object> chunks) {
  catch_up();
  if (has_step()) {
    write_type("finish-step");
  }
  write(std::move(chunks));
  has_ended_ = true;
}

std::string MessageWriter::take() {
  if (is_at_clients_step()) {
    catch_up();
  }
  std::string frames;
  for (const json::object& chunk : std::exchange(chunks_, {})) {
    frames += chat::frame_of(chunk);
  }
  if (has_ended_ && !frames.empty()) {
    frames += last_frame;
  }
  return frames;
}

bool MessageWriter::merge(json::object& chunk) {
  if (chunks_.empty()) {
    return false;
  }
  json::object& last = chunks_.back();
  for (const std::string_view name : {"type", "id", "toolCallId"}) {
    if (string_at(last, name) != string_at(chunk, name)) {
      return false;
    }
  }
  if (flag_at(last, "preliminary")) {
    last = std::move(chunk);
    return true;
  }
  for (const std::string_view name : {"delta", "inputTextDelta"}) {
    if (json::value* text = last.if_contains(name)) {
      text->as_string().append(string_at(chunk, name));
      return true;
    }
  }
  return false;
}

void MessageWriter::write_type(std::string_view type) {
  json::object chunk;
  chunk["type"] = type;
  write(std::move(chunk));
}

}  // namespace engine::server::ai_sdk
