#pragma once

// `engine memory setup` and `engine memory encode`. They need no brain, and throw BootFailure.

#include <string>

#include "app/settings/dot_env.hpp"

namespace engine::cli {

struct EncoderSetupOptions {
  /// A folder with the published files, in place of a download.
  std::string from;
  /// Does and says nothing if another embedder is chosen, or if the encoder is there already.
  bool if_needed = false;
};

void set_up_encoder(const app::Variables& environment, const EncoderSetupOptions& options);

struct EncodeOptions {
  /// Empty means the fastest.
  std::string instruction_set;
  bool with_words = false;
};

/// Answers each JSON string on standard input with a line of JSON.
void encode_lines(const app::Variables& environment, const EncodeOptions& options);

}  // namespace engine::cli
