#include "sandbox/screen.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.hpp"

namespace engine::sandbox {
namespace {

constexpr auto none = std::string::npos;
constexpr std::size_t height = 50;
constexpr std::size_t max_overhang = 256;
constexpr std::size_t reachable_bytes = 16U << 10U;
constexpr std::size_t max_parameter_bytes = 32;

constexpr char escape = '\x1B';

/// Other control bytes are kept, since they are data more often than commands.
bool is_command(char byte) {
  return byte == '\r' || byte == escape || byte == '\b' || byte == '\a';
}

bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
}

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

/// A progress bar changes only numbers and symbols.
bool changes_letters(std::string_view before, std::string_view after) {
  for (std::size_t at = 0; at < std::min(before.size(), after.size()); ++at) {
    const auto is_letter = [](unsigned char byte) { return std::isalpha(byte) != 0; };
    if (before[at] != after[at] && (is_letter(before[at]) || is_letter(after[at]))) {
      return true;
    }
  }
  return false;
}

std::size_t number_in(std::string_view parameter) {
  return static_cast<std::size_t>(std::max<std::int64_t>(parse_integer(parameter).value_or(0), 0));
}

}  // namespace

void Screen::add(std::string_view bytes) {
  while (!bytes.empty()) {
    // At the end of the text, whole lines are appended at once.
    const bool takes_lines = cursor_ == text_.size() && unchecked_.empty() && overhang_ == 0;
    std::size_t size = 0;
    while (state_ == State::text && size < bytes.size() && !is_command(bytes[size]) &&
           (takes_lines || bytes[size] != '\n')) {
      ++size;
    }
    if (size > 0) {
      write(bytes.substr(0, size));
    } else if (state_ == State::text) {
      read_control(bytes.front());
    } else {
      read_escaped(bytes.front());
    }
    bytes.remove_prefix(std::max<std::size_t>(size, 1));
  }
  clear_remnant_if_secret();
}

std::string Screen::take_scrolled() {
  if (text_.size() < 2 * reachable_bytes) {
    return "";
  }
  const std::size_t excess = head_of(text_, text_.size() - reachable_bytes).size();
  const std::size_t whole_lines = line_start(excess);
  return take_front(whole_lines > excess / 2 ? whole_lines : std::max(excess, reachable_bytes / 2));
}

std::string Screen::take_news() {
  const std::size_t changed = std::exchange(changed_from_, none);
  const std::size_t reported = std::exchange(reported_, text_.size());
  return changed < reported ? '\r' + text_.substr(line_start(changed)) : text_.substr(reported);
}

void Screen::read_control(char byte) {
  if (byte == escape) {
    state_ = State::escape;
    return;
  }
  clear_remnant_if_secret();
  if (byte == '\n') {
    new_line();
  } else if (byte == '\r') {
    move_to(line_start(cursor_));
  } else if (byte == '\b') {
    move_left(1);
  }
}

void Screen::read_escaped(char byte) {
  const State state = std::exchange(state_, State::text);
  // A line break ends any sequence, so that a stray escape cannot swallow the rest of the output.
  if (byte == '\n' || is_command(byte)) {
    read_control(byte);
  } else if (state == State::control_string) {
    state_ = state;
  } else if (byte < ' ' || byte > '~') {
    write({&byte, 1});
  } else if (state == State::sequence && byte < '@') {
    parameters_.append(parameters_.size() < max_parameter_bytes ? 1 : 0, byte);
    state_ = state;
  } else if (state == State::sequence) {
    run_sequence(byte);
  } else if (byte < '0') {
    state_ = State::intermediate;
  } else if (state == State::intermediate) {
    return;
  } else if (byte == '[') {
    parameters_.clear();
    state_ = State::sequence;
  } else if (std::string_view("]PX^_").contains(byte)) {
    state_ = State::control_string;
  } else if (byte == '7' || byte == '8') {
    parameters_.clear();
    run_sequence(byte == '7' ? 's' : 'u');
  } else if (byte == 'M') {
    parameters_.clear();
    run_sequence('A');
  } else if (byte == 'c') {
    parameters_ = "2";
    run_sequence('J');
  }
}

void Screen::run_sequence(char command) {
  if (command == 'm' || parameters_.find_first_not_of("0123456789;") != none) {
    return;
  }
  const std::vector<std::string_view> parameters = split(parameters_, ';');
  const std::size_t mode = number_in(parameters.front());
  const std::size_t count = std::max<std::size_t>(mode, 1);
  if (command != 'K' || mode != 0) {
    clear_remnant_if_secret();
  }
  switch (command) {
    case 'A':
    case 'F':
      move_in_line(line_above(cursor_, count), command == 'A' ? column() : 0);
      break;
    case 'B':
    case 'E':
      move_in_line(line_below(cursor_, count), command == 'B' ? column() : 0);
      break;
    case 'C':
      move_in_line(cursor_, overhang_ + count);
      break;
    case 'D':
      move_left(count);
      break;
    case 'G':
      move_in_line(line_start(cursor_), count - 1);
      break;
    case 'H':
    case 'f':
      move_to_row(count - 1,
                  parameters.size() > 1 ? std::max<std::size_t>(number_in(parameters[1]), 1) - 1 : 0);
      break;
    case 'J':
      erase_in_screen(mode);
      break;
    case 'K':
      erase_in_line(mode);
      break;
    case 's':
      saved_cursor_ = cursor_;
      break;
    case 'u':
      move_to(head_of(text_, std::max(saved_cursor_, cleared_at_)).size());
      break;
    default:
      break;
  }
}

void Screen::write(std::string_view run) {
  if (!unchecked_.empty() && cursor_ < line_end(cursor_)) {
    if (cursor_ == line_start(cursor_)) {
      // A progress bar covers all of its old line, which then needs no check.
      overwritten_.swap(unchecked_);
      unchecked_.clear();
    }
    clear_line_if_secret();
  }
  if (overhang_ > 0) {
    replace(cursor_, cursor_, std::string(overhang_, ' '));
    cursor_ += std::exchange(overhang_, 0);
  }
  const std::size_t end = cursor_ == text_.size() ? cursor_ : after_columns(cursor_, width_of(run));
  has_lost_text_ = has_lost_text_ || changes_letters(text().substr(cursor_, end - cursor_), run);
  replace(cursor_, end, run);
  cursor_ += run.size();
}

void Screen::new_line() {
  const std::size_t end = line_end(cursor_);
  if (end == text_.size()) {
    text_ += '\n';
  }
  run_start_ = cursor_ = end + 1;
  overhang_ = 0;
  unchecked_.clear();
}

void Screen::erase_in_line(std::size_t mode) {
  if (mode == 2 || (mode == 0 && cursor_ == line_start(cursor_))) {
    clear_line();
  } else if (mode == 0 && cursor_ < line_end(cursor_)) {
    clear_line_if_secret();
    replace(cursor_, line_end(cursor_), "");
  } else if (mode == 1) {
    const std::size_t columns = column();
    move_to(line_start(cursor_));
    write(std::string(columns + 1, ' '));
    move_left(1);
  }
}

void Screen::erase_in_screen(std::size_t mode) {
  if (mode == 0) {
    erase_in_line(0);
    replace(cursor_, text_.size(), "");
  } else if (mode == 2) {
    cleared_at_ = top();
    has_lost_text_ = has_lost_text_ || cleared_at_ < text_.size();
    move_to(cleared_at_);
    replace(cleared_at_, text_.size(), "");
  }
}

void Screen::clear_line() {
  const std::size_t columns = column();
  const std::size_t start = line_start(cursor_);
  replace(start, line_end(cursor_), "");
  run_start_ = cursor_ = start;
  overhang_ = std::min(columns, max_overhang);
  unchecked_.clear();
}

/// What is left of a secret that is partly overwritten could no longer be found and masked.
void Screen::clear_line_if_secret() {
  if (!unchecked_.empty() && holds_secret_(unchecked_)) {
    clear_line();
  }
  unchecked_.clear();
}

void Screen::clear_remnant_if_secret() {
  if (!overwritten_.empty() && cursor_ < line_end(cursor_) && holds_secret_(overwritten_)) {
    replace(cursor_, line_end(cursor_), "");
  }
  overwritten_.clear();
}

void Screen::replace(std::size_t begin, std::size_t end, std::string_view text) {
  if (std::string_view(text_).substr(begin, end - begin) != text) {
    text_.replace(begin, end - begin, text);
    changed_from_ = std::min(changed_from_, begin);
  }
}

std::string Screen::take_front(std::size_t size) {
  if (reported_ < size) {
    // Nobody is watching. Whoever begins to must not start in the middle of a line, which may be a secret.
    reported_ = line_start(text_.size());
    changed_from_ = none;
  }
  std::string front = text_.substr(0, size);
  text_.erase(0, size);
  for (std::size_t* offset :
       {&cursor_, &saved_cursor_, &cleared_at_, &run_start_, &reported_, &changed_from_}) {
    *offset -= *offset == none ? 0 : std::min(*offset, size);
  }
  return front;
}

void Screen::move_to(std::size_t offset) {
  if (holds_secret_ && run_start_ < cursor_ && unchecked_.size() < reachable_bytes) {
    const std::size_t start = std::max(run_start_, line_start(cursor_));
    unchecked_.append(text_, start, cursor_ - start);
  }
  run_start_ = cursor_ = offset;
  overhang_ = 0;
}

void Screen::move_in_line(std::size_t start, std::size_t column) {
  move_to(after_columns(start, column));
  const std::size_t reached = width_of(std::string_view(text_).substr(start, cursor_ - start));
  overhang_ = std::min(column - reached, max_overhang);
}

void Screen::move_left(std::size_t columns) {
  const std::size_t overhang = overhang_ - std::min(columns, overhang_);
  columns -= overhang_ - overhang;
  std::size_t offset = cursor_;
  while (columns > 0 && offset > 0 && text_[offset - 1] != '\n') {
    columns -= starts_character(text_[--offset]) ? 1 : 0;
  }
  move_to(offset);
  overhang_ = overhang;
}

void Screen::move_to_row(std::size_t row, std::size_t column) {
  move_to(top());
  for (std::size_t count = std::min(row, height - 1); count > 0; --count) {
    new_line();
  }
  move_in_line(cursor_, column);
}

std::size_t Screen::line_start(std::size_t offset) const {
  const void* found = memrchr(text_.data(), '\n', offset);
  return found == nullptr ? 0 : static_cast<std::size_t>(static_cast<const char*>(found) - text_.data()) + 1;
}

std::size_t Screen::line_end(std::size_t offset) const {
  return std::min(text_.find('\n', offset), text_.size());
}

std::size_t Screen::line_above(std::size_t offset, std::size_t rows) const {
  std::size_t start = line_start(offset);
  for (; rows > 0 && start > cleared_at_; --rows) {
    start = line_start(start - 1);
  }
  return start;
}

std::size_t Screen::line_below(std::size_t offset, std::size_t rows) const {
  std::size_t start = line_start(offset);
  for (; rows > 0 && line_end(start) < text_.size(); --rows) {
    start = line_end(start) + 1;
  }
  return start;
}

/// It stops at the end of the line.
std::size_t Screen::after_columns(std::size_t offset, std::size_t columns) const {
  for (; columns > 0 && offset < text_.size() && text_[offset] != '\n'; --columns) {
    do {
      ++offset;
    } while (offset < text_.size() && !starts_character(text_[offset]));
  }
  return offset;
}

std::size_t Screen::top() const {
  return line_above(text_.size(), height - 1);
}

std::size_t Screen::column() const {
  const std::size_t start = line_start(cursor_);
  return width_of(std::string_view(text_).substr(start, cursor_ - start)) + overhang_;
}

}  // namespace engine::sandbox
