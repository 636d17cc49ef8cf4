#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/async.hpp"
#include "encoder/encoder.hpp"
#include "encoder/setup/location.hpp"

namespace engine::encoder {

enum class Priority { foreground, background };

/// Runs the encoder off the event loop, on one thread for each priority. Nothing is started or mapped until
/// it is used.
class EncoderThreads {
 public:
  explicit EncoderThreads(Location location);
  /// Waits for the texts that are being read, and drops the others.
  ~EncoderThreads();

  /// Returns at once on `stop`. The background thread is niced, and takes no new text while the foreground
  /// has any.
  Async<Result<Encoding>> encode(std::string text, Priority priority, std::stop_token stop);

 private:
  class Thread;

  Async<Result<>> open_model(std::stop_token stop);

  Location location_;
  const Kernels& kernels_;
  std::shared_ptr<const ModelFile> model_;
  bool is_opening_ = false;
  Signal opening_ended_;
  std::unique_ptr<Thread> foreground_;
  std::unique_ptr<Thread> background_;
  std::size_t foreground_texts_ = 0;
  Signal foreground_idle_;
  std::optional<Alarm> trim_;
};

}  // namespace engine::encoder
