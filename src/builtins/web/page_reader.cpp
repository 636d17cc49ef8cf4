#include "builtins/web/page_reader.hpp"

#include <csignal>
#include <iostream>
#include <sstream>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/text.hpp"
#include "builtins/web/html_text.hpp"
#include "net/child_process.hpp"
#include "net/pipe.hpp"

namespace engine::builtins {
namespace {

constexpr int max_processes = 2;
constexpr rlim_t max_cpu_seconds = 5;
constexpr rlim_t max_memory_mib = 512;
/// Short relative links can grow into far more text than the page has bytes.
constexpr std::size_t max_text_bytes = std::size_t{16} << 20;

void limit(int resource, rlim_t value) {
  const rlimit both{value, value};
  setrlimit(resource, &both);
}

}  // namespace

Async<Result<std::string>> PageReader::read(std::string html, net::Url address, std::stop_token stop) {
  while (running_ >= max_processes && !stop.stop_requested()) {
    co_await process_ended_.wait(stop);
  }
  ++running_;
  auto text = co_await run_process(address.text + "\n" + html, stop);
  --running_;
  process_ended_.notify_all();
  co_return text;
}

Async<Result<std::string>> PageReader::run_process(std::string input, std::stop_token stop) {
  auto to_child = CO_TRY(net::make_pipe());
  auto from_child = CO_TRY(net::make_pipe());
  net::ProcessSpec spec{.arguments = {"/proc/self/exe", command}};
  spec.descriptors.push_back(std::move(to_child.read));
  spec.descriptors.push_back(std::move(from_child.write));
  spec.descriptors.emplace_back(open("/dev/null", O_WRONLY | O_CLOEXEC));
  auto process = CO_TRY(net::ChildProcess::start(executor_, std::move(spec)));
  net::Pipe feed(executor_, std::move(to_child.write));
  co_await feed.write(std::move(input), stop);
  feed.close();

  net::Pipe output(executor_, std::move(from_child.read));
  std::string text;
  for (std::string chunk = co_await output.read(stop); !chunk.empty(); chunk = co_await output.read(stop)) {
    text += chunk;
  }
  if (co_await process.wait(stop) == 0) {
    co_return text;
  }
  process.send_signal(SIGKILL);
  co_return fail(ErrorCode::too_large,
                 fmt::format("the page's HTML is too tangled to be read within {} seconds and {} MiB",
                             max_cpu_seconds, max_memory_mib));
}

void PageReader::serve_command() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  limit(RLIMIT_CORE, 0);
  limit(RLIMIT_CPU, max_cpu_seconds);
#if !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)  // which map terabytes
  limit(RLIMIT_DATA, max_memory_mib << 20);
#endif
  std::ios::sync_with_stdio(false);
  std::string address;
  std::getline(std::cin, address);
  std::ostringstream html;
  html << std::cin.rdbuf();
  const std::string text = html_to_text(html.view(), net::Url::parse_web(address).value());
  std::cout << head_of(text, max_text_bytes) << std::flush;
}

}  // namespace engine::builtins
