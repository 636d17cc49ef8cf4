#pragma once

#include <string>

#include "hooks/hook_file.hpp"

namespace engine::hooks {

/// What a handler gave back, if it did not fail.
struct HookReply {
  /// Standard output, or the body of the response.
  std::string output;
  std::string errors;
  /// The command's exit code was 2.
  bool blocks = false;
};

struct HookAnswer {
  /// Its `input` is spelled as the hook wrote it.
  Verdict verdict;
  /// For the person.
  std::string system_message;
};

/// An error is a failure to run the handler, with the cause.
HookAnswer read_reply(const Hook& hook, const Result<HookReply>& reply);

}  // namespace engine::hooks
