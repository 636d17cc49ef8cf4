#include "cli/terminal/console.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "base/text.hpp"

namespace engine::cli::terminal {
namespace {

Destination destination_of_output() {
  if (isatty(STDOUT_FILENO) == 1) {
    return Destination::terminal;
  }
  struct stat status{};
  return fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode) ? Destination::file
                                                                       : Destination::pipe;
}

std::string coloured(const Output& output) {
  switch (output.style) {
    case Style::added:
      return "\x1B[32m" + output.text + "\x1B[39m";
    case Style::removed:
      return "\x1B[31m" + output.text + "\x1B[39m";
    case Style::hunk:
      return "\x1B[36m" + output.text + "\x1B[39m";
    default:
      return output.channel == Channel::note ? "\x1B[2m" + output.text + "\x1B[22m" : output.text;
  }
}

}  // namespace

namespace asio = boost::asio;

struct Console::Sources {
  explicit Sources(const Executor& executor)
      : input_watch(executor, epoll_create1(EPOLL_CLOEXEC)), signals(executor, SIGINT) {
    epoll_event interest{.events = EPOLLIN};
    input_can_block = epoll_ctl(input_watch.native_handle(), EPOLL_CTL_ADD, STDIN_FILENO, &interest) == 0;
  }

  /// Asio makes what it watches non-blocking, which would change the user's terminal for the shell too. So it
  /// watches an epoll set that holds standard input.
  asio::posix::stream_descriptor input_watch;
  /// False for a file or /dev/null, which epoll refuses.
  bool input_can_block = false;
  asio::signal_set signals;
};

Console::Console(const Executor& executor)
    : sources_(std::make_unique<Sources>(executor)),
      input_is_terminal_(isatty(STDIN_FILENO) == 1),
      destination_(destination_of_output()),
      can_redraw_(isatty(STDERR_FILENO) == 1),
      has_colours_(can_redraw_ && std::getenv("NO_COLOR") == nullptr) {}

Console::~Console() = default;

void Console::print(const Output& output) {
  std::FILE* stream = output.channel == Channel::answer ? stdout : stderr;
  std::string text = has_colours_ ? coloured(output) : output.text;
  if (output.style == Style::redrawn) {
    text.insert(0, can_redraw_ ? "\r\x1B[K" : "\n");
  }
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    lost_output_ = lost_output_ || stream == stdout;
  }
}

Async<> Console::wait_for_input(std::stop_token stop) {
  auto& watch = sources_->input_watch;
  const std::stop_callback on_stop(stop, [&] { watch.cancel(); });
  epoll_event ready{};
  while (sources_->input_can_block && !stop.stop_requested() &&
         epoll_wait(watch.native_handle(), &ready, 1, 0) < 1) {
    boost::system::error_code cancelled;
    co_await watch.async_wait(asio::posix::stream_descriptor::wait_read,
                              asio::redirect_error(asio::use_awaitable, cancelled));
  }
}

Async<std::optional<std::string>> Console::read_line(std::stop_token stop) {
  std::size_t end = unread_.find('\n');
  while (end == std::string::npos && !input_ended_) {
    co_await wait_for_input(stop);
    if (stop.stop_requested()) {
      co_return std::nullopt;
    }
    std::array<char, 4096> bytes{};
    const auto size = read(STDIN_FILENO, bytes.data(), bytes.size());
    input_ended_ = size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN);
    const std::size_t searched = unread_.size();
    unread_.append(bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    end = unread_.find('\n', searched);
  }
  // Ctrl-D on a terminal ends one read and not the input.
  input_ended_ = input_ended_ && !input_is_terminal_;
  if (unread_.empty()) {
    co_return std::nullopt;
  }
  std::string line(without_bom(std::string_view(unread_).substr(0, end)));
  unread_.erase(0, end == std::string::npos ? end : end + 1);
  if (line.ends_with('\r')) {
    line.pop_back();
  }
  co_return line;
}

std::shared_ptr<void> Console::hide_typing() {
  termios before{};
  if (tcgetattr(STDIN_FILENO, &before) != 0) {
    return nullptr;
  }
  termios hidden = before;
  hidden.c_lflag &= ~static_cast<tcflag_t>(ECHO);
  tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
  return {nullptr, [before](void* /*nothing*/) { tcsetattr(STDIN_FILENO, TCSANOW, &before); }};
}

void Console::drop_typed_ahead() {
  if (input_is_terminal_) {
    tcflush(STDIN_FILENO, TCIFLUSH);
    unread_.clear();
  }
}

Async<bool> Console::interrupted(std::stop_token stop) {
  if (stop.stop_requested()) {
    co_return false;
  }
  const std::stop_callback on_stop(stop, [&] { sources_->signals.cancel(); });
  boost::system::error_code cancelled;
  co_await sources_->signals.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
  co_return !cancelled;
}

}  // namespace engine::cli::terminal
