#pragma once

#include <optional>
#include <string_view>

#include "sandbox/command.hpp"
#include "sandbox/screen.hpp"

namespace engine::sandbox {

/// A folder in which long output can be saved.
struct SavePlace {
  fs::path on_host;
  fs::path inside;
};

/// Valid UTF-8 without NUL.
std::string as_text(std::string_view bytes);

/// `digits` are eight hexadecimal ones.
std::string saved_output_name(std::string_view digits);
bool is_saved_output_name(std::string_view name);
/// The names of the files that a result's text refers to for the rest of its output.
std::vector<std::string> saved_outputs_named_in(std::string_view text);

/// The file is not open if its name is taken.
FileDescriptor create_saved_output(const fs::path& path);

/// Keeps the head and tail of a stream in bounded memory. Once it is past the limit, its start is also saved.
class OutputCapture {
 public:
  static constexpr std::uint64_t max_saved_bytes = 16U << 20U;

  OutputCapture() = default;
  /// With a `display`, it keeps what a screen would show of the stream.
  OutputCapture(OutputLimit limit, std::optional<SavePlace> place,
                const std::optional<Display>& display = {});

  void add(std::string_view bytes);
  [[nodiscard]] bool is_past_limit() const { return total_ > limit_.head + limit_.tail; }
  /// Whether the part that is kept holds `text`.
  [[nodiscard]] bool contains(std::string_view text) const;
  /// Gives what has been added, and starts afresh.
  CapturedOutput take();
  /// See Screen. There is none without a display.
  std::string take_news() { return screen_ ? screen_->take_news() : ""; }

 private:
  void keep(std::string_view bytes);
  void start_saving();
  void save(std::string_view bytes);
  void trim_tail();

  OutputLimit limit_;
  std::optional<SavePlace> place_;
  std::optional<Screen> screen_;
  std::uint64_t total_ = 0;
  FileDescriptor file_;
  CapturedOutput captured_;
};

}  // namespace engine::sandbox
