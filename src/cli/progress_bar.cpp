#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace engine::cli {

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(std::string_view name, std::size_t bytes, std::size_t total) {
  constexpr std::size_t bar_width = 30;
  constexpr double megabyte = 1e6;
  const std::size_t step = bytes * (is_terminal_ ? 500 : 10) / total;
  if (name != name_) {
    finish();
  } else if (step == step_) {
    return;
  }
  name_ = name;
  step_ = step;
  const std::string line =
      fmt::format("{:18} [{:{}}] {:3}%  {:.0f} of {:.0f} MB", name,
                  std::string(bytes * bar_width / total, '#'), bar_width, bytes * 100 / total,
                  static_cast<double>(bytes) / megabyte, static_cast<double>(total) / megabyte);
  std::fputs((is_terminal_ ? "\r" + line : line + "\n").c_str(), stderr);
}

void ProgressBar::finish() {
  if (is_terminal_ && !name_.empty()) {
    std::fputs("\n", stderr);
  }
  name_.clear();
}

}  // namespace engine::cli
