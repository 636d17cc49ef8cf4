#pragma once

#include "hooks/hook_reply.hpp"

namespace engine::hooks {

/// One question to an `http` handler, and its answer.
struct HttpExchange {
  std::string event;
  /// The handler's host, and the digest of its definition.
  std::string host;
  std::string handler;
  /// The call that it was about, and the one that started that call's sub-agent. Either may be empty.
  std::string call_id;
  std::string parent_call_id;
  /// The body of the response, or else why there was none.
  std::string response;
  std::string error;
};
BOOST_DESCRIBE_STRUCT(HttpExchange, (), (event, host, handler, call_id, parent_call_id, response, error))

/// Answers in place of the servers of `http` handlers.
class HttpStandIn {
 public:
  virtual ~HttpStandIn() = default;

  /// `question` has neither a response nor an error.
  virtual Result<HookReply> answer_hook(const HttpExchange& question) = 0;
};

}  // namespace engine::hooks
