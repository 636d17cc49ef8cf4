#pragma once

#include "base/files.hpp"
#include "replay/recording.hpp"

namespace engine::replay {

/// The temporary folder of one replay, which is removed with this object. Each root is in it at the whole
/// path that it had, so that rules for absolute paths still apply.
class Scratch {
 public:
  /// Creates it with the recording's files.
  static Result<std::unique_ptr<Scratch>> create(const Recording& recording);

  Scratch(fs::path folder, std::vector<std::string> recorded_roots)
      : folder_(std::move(folder)), recorded_roots_(std::move(recorded_roots)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] fs::path data_folder() const { return folder_ / "data"; }
  /// What stands before each recorded path.
  [[nodiscard]] fs::path mirror() const { return folder_ / "fs"; }
  [[nodiscard]] fs::path path_of(const std::string& recorded) const;
  [[nodiscard]] std::vector<fs::path> roots() const;

  /// Recorded text as the replay uses it. Paths lead into this folder, and masks are plain words, since the
  /// Engine refuses to write a mask.
  [[nodiscard]] std::string moved_in(std::string_view recorded) const;
  [[nodiscard]] json::value with_all_moved_in(json::value recorded) const;
  /// The replay's text with the paths that the recording has.
  [[nodiscard]] std::string moved_out(std::string text) const;

 private:
  Result<> add(const RecordedFile& file) const;

  fs::path folder_;
  std::vector<std::string> recorded_roots_;
};

}  // namespace engine::replay
