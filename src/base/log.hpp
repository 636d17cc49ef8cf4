#pragma once

#include <functional>
#include <string_view>

#include "base/json.hpp"

namespace engine::log {

BOOST_DEFINE_ENUM_CLASS(Level, debug, info, warning, error)

struct Context {
  std::string_view request_id;
  std::string_view task_id;
  json::object extra;
};

/// Sends lines of at least `level` to standard output: JSON, or readable text on a terminal. `redact` sees
/// each entry before it is written, on whichever thread logs. Until this is called, nothing is logged.
void start(Level level, std::function<void(json::value&)> redact);

/// `logger` names the module that writes the entry.
void write(Level level, std::string_view logger, std::string_view message, Context context);

inline void debug(std::string_view logger, std::string_view message, Context context = {}) {
  write(Level::debug, logger, message, std::move(context));
}
inline void info(std::string_view logger, std::string_view message, Context context = {}) {
  write(Level::info, logger, message, std::move(context));
}
inline void warning(std::string_view logger, std::string_view message, Context context = {}) {
  write(Level::warning, logger, message, std::move(context));
}
inline void error(std::string_view logger, std::string_view message, Context context = {}) {
  write(Level::error, logger, message, std::move(context));
}

/// While a Tap exists, its listener gets every warning and error that the same thread logs, unredacted and
/// whatever the log's level. A thread has one at most.
class Tap {
 public:
  using Listener =
      std::function<void(Level level, std::string_view logger, std::string_view message, const Context&)>;

  explicit Tap(Listener listener);
  Tap(const Tap&) = delete;
  Tap& operator=(const Tap&) = delete;
  ~Tap();

 private:
  Listener listener_;
};

}  // namespace engine::log
