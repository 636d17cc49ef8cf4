#include "sandbox/output_capture.hpp"

#include <algorithm>
#include <cctype>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace engine::sandbox {
namespace {

constexpr std::string_view name_pattern = "output-########.txt";
constexpr std::string_view after_name = "; read it with grep or sed in bash.";

std::string how_to_read_the_rest(const CapturedOutput& output) {
  if (output.saved_bytes == 0) {
    return "To read it all, send the output to a file.";
  }
  const bool is_whole = output.saved_bytes == output.head.size() + output.omitted + output.tail.size();
  return fmt::format(
      "{} in {}{}",
      is_whole ? "The whole output is" : fmt::format("The first {} bytes are", output.saved_bytes),
      output.saved_as.string(), after_name);
}

}  // namespace

std::string as_text(std::string_view bytes) {
  return fmt::format("{}", fmt::join(split(to_valid_utf8(bytes), '\0'), "\uFFFD"));
}

std::string saved_output_name(std::string_view digits) {
  return fmt::format("output-{}.txt", digits);
}

bool is_saved_output_name(std::string_view name) {
  return std::ranges::equal(name, name_pattern, [](unsigned char byte, unsigned char wanted) {
    return wanted == '#' ? std::isxdigit(byte) != 0 : byte == wanted;
  });
}

std::vector<std::string> saved_outputs_named_in(std::string_view text) {
  std::vector<std::string> names;
  for (auto end = text.find(after_name, name_pattern.size()); end != std::string_view::npos;
       end = text.find(after_name, end + 1)) {
    names.emplace_back(text.substr(end - name_pattern.size(), name_pattern.size()));
  }
  return names;
}

FileDescriptor create_saved_output(const fs::path& path) {
  // O_EXCL follows no link that the command may have put there.
  FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  // Override the umask, since commands may run as another user.
  fchmod(file.get(), 0644);
  return file;
}

std::string CapturedOutput::text() const {
  if (omitted == 0) {
    return as_text(head + tail);
  }
  // Asking for one byte less makes each cut fall between characters.
  const std::string_view start = head_of(head, head.size() - 1);
  const std::string_view end = tail_of(tail, tail.size() - 1);
  const std::uint64_t missing = omitted + (head.size() - start.size()) + (tail.size() - end.size());
  return fmt::format("{}\n[Output truncated: {} bytes omitted. {}]\n{}", as_text(start), missing,
                     how_to_read_the_rest(*this), as_text(end));
}

OutputCapture::OutputCapture(OutputLimit limit, std::optional<SavePlace> place,
                             const std::optional<Display>& display)
    : limit_(limit), place_(std::move(place)) {
  if (display) {
    screen_.emplace(display->holds_secret);
  }
}

void OutputCapture::add(std::string_view bytes) {
  if (screen_) {
    keep(screen_->take_scrolled());
    screen_->add(bytes);
  } else {
    keep(bytes);
  }
}

void OutputCapture::keep(std::string_view bytes) {
  const bool was_past_limit = is_past_limit();
  total_ += bytes.size();
  if (is_past_limit() && !was_past_limit && place_) {
    start_saving();
  }
  save(bytes);

  const std::string_view for_head = bytes.substr(0, limit_.head - captured_.head.size());
  captured_.head += for_head;
  captured_.tail += bytes.substr(for_head.size());
  if (captured_.tail.size() > 2 * limit_.tail) {
    trim_tail();
  }
}

bool OutputCapture::contains(std::string_view text) const {
  return (captured_.head + captured_.tail).append(screen_ ? screen_->text() : "").contains(text);
}

CapturedOutput OutputCapture::take() {
  if (screen_) {
    std::string rest = screen_->take_all();
    // Data with carriage returns, such as a column of a CRLF file, would otherwise be falsified in silence.
    if (screen_->take_has_lost_text()) {
      rest += rest.ends_with('\n') ? "" : "\n";
      rest += "[Some output was overwritten, as on a terminal; `cat -v` shows it all.]\n";
    }
    keep(rest);
  }
  trim_tail();
  total_ = 0;
  file_ = FileDescriptor();
  return std::exchange(captured_, {});
}

void OutputCapture::start_saving() {
  const std::string name = saved_output_name(to_hex(random_bytes(4)));
  file_ = create_saved_output(place_->on_host / name);
  captured_.saved_as = place_->inside / name;
  save(captured_.head);
  save(captured_.tail);
}

void OutputCapture::save(std::string_view bytes) {
  if (!file_.is_open()) {
    return;
  }
  const ssize_t count =
      write(file_.get(), bytes.data(), std::min(bytes.size(), max_saved_bytes - captured_.saved_bytes));
  captured_.saved_bytes += static_cast<std::uint64_t>(std::max<ssize_t>(count, 0));
  if (count != std::ssize(bytes)) {
    file_ = FileDescriptor();
  }
}

void OutputCapture::trim_tail() {
  const std::size_t excess = captured_.tail.size() - std::min(captured_.tail.size(), limit_.tail);
  captured_.tail.erase(0, excess);
  captured_.omitted += excess;
}

}  // namespace engine::sandbox
