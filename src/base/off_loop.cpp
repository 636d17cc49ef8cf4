#include "base/off_loop.hpp"

namespace engine {
namespace {

constexpr Duration slice_length{3};

void add_bounded_size(const boost::json::value& value, std::size_t& size);

void add_bounded_size(const boost::json::object& object, std::size_t& size) {
  for (const auto* member = object.begin(); member != object.end() && size < large_input_bytes; ++member) {
    size += member->key().size();
    add_bounded_size(member->value(), size);
  }
}

void add_bounded_size(const boost::json::value& value, std::size_t& size) {
  constexpr std::size_t bytes_per_value = 8;
  size += bytes_per_value;
  if (const auto* text = value.if_string()) {
    size += text->size();
  } else if (const auto* list = value.if_array()) {
    for (const auto* item = list->begin(); item != list->end() && size < large_input_bytes; ++item) {
      add_bounded_size(*item, size);
    }
  } else if (const auto* object = value.if_object()) {
    add_bounded_size(*object, size);
  }
}

}  // namespace

std::size_t bounded_size(const boost::json::value& value) {
  std::size_t size = 0;
  add_bounded_size(value, size);
  return size;
}

std::size_t bounded_size(const boost::json::object& object) {
  std::size_t size = 0;
  add_bounded_size(object, size);
  return size;
}

bool TimeSlice::is_spent() const {
  return std::chrono::steady_clock::now() - began_ >= slice_length;
}

Async<> TimeSlice::yield_if_spent() {
  if (is_spent()) {
    co_await yield_to_loop();
    began_ = std::chrono::steady_clock::now();
  }
}

}  // namespace engine
