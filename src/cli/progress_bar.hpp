#pragma once

#include <string>
#include <string_view>

namespace engine::cli {

/// Shows a download on standard error: a bar on a terminal, and elsewhere a line for each tenth.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar() { finish(); }

  void show(std::string_view name, std::size_t bytes, std::size_t total);
  /// Ends the bar's line, so that other text can follow.
  void finish();

 private:
  bool is_terminal_;
  /// The file that is being shown, if any, and how far it had got.
  std::string name_;
  std::size_t step_ = 0;
};

}  // namespace engine::cli
