#include "encoder/setup/download.hpp"

#include <fmt/format.h>

#include "encoder/setup/output_file.hpp"
#include "net/base_url.hpp"
#include "net/url.hpp"

namespace engine::encoder {
namespace {

constexpr int max_redirects = 10;

class Download {
 public:
  Download(net::HttpClient& http, const Hub& hub, const Source& source, OutputFile& file,
           const DownloadProgress& progress)
      : http_(http), hub_(hub), source_(source), file_(file), progress_(progress) {}

  /// After an interruption it asks again, as long as each attempt gets further than the last.
  Async<Result<>> complete() {
    while (file_.size() < source_.size) {
      const std::size_t before = file_.size();
      const Result<> fetched = co_await fetch_rest();
      if (!fetched && (fetched.error().code != interrupted || file_.size() <= before)) {
        co_return fetched;
      }
    }
    co_return Result<>();
  }

 private:
  /// Tells a fault of the network or the hub from one of the disk.
  static constexpr ErrorCode interrupted = ErrorCode::llm_provider_error;

  [[nodiscard]] std::unexpected<Error> failure(std::string_view cause) const {
    return fail(interrupted, fmt::format("cannot download {}: {}", source_.name, cause));
  }

  /// Hugging Face redirects to its storage. Any host will do, since the digest decides what is accepted.
  Async<Result<net::HttpStream>> request_rest() {
    net::HttpRequest request{
        .url = net::join_url(hub_.url, fmt::format("/{}/resolve/{}/{}", repository, revision, source_.name)),
        .idle_timeout = hub_.timeout};
    if (file_.size() > 0) {
      request.headers.push_back({"Range", fmt::format("bytes={}-", file_.size())});
    }
    for (int redirects = 0; redirects <= max_redirects; ++redirects) {
      auto response = co_await http_.open(request);
      if (!response) {
        co_return failure(response.error().message);
      }
      if (response->status() == 200 || response->status() == 206) {
        co_return std::move(*response);
      }
      const std::string_view location = net::header_value(response->headers(), "Location");
      if (response->status() / 100 != 3 || location.empty()) {
        co_return failure(fmt::format(
            "{} answered {}", net::Url::parse(request.url).value_or(net::Url()).site(), response->status()));
      }
      request.url = net::resolve_url(request.url, location).value_or("");
    }
    co_return failure("there are too many redirects");
  }

  Async<Result<>> fetch_rest() {
    net::HttpStream response = CO_TRY(co_await request_rest());
    if (response.status() == 200) {
      // The server ignored the range, if there was one.
      CO_TRY(file_.clear());
    }
    while (file_.size() < source_.size) {
      const auto bytes = co_await response.read();
      if (!bytes) {
        co_return failure(bytes.error().message);
      }
      if (bytes->empty()) {
        co_return failure(fmt::format("it ended after {} of {} bytes", file_.size(), source_.size));
      }
      CO_TRY(file_.append(*bytes));
      progress_(source_, std::min(file_.size(), source_.size));
    }
    co_return Result<>();
  }

  net::HttpClient& http_;
  const Hub& hub_;
  const Source& source_;
  OutputFile& file_;
  const DownloadProgress& progress_;
};

}  // namespace

Async<Result<>> download(net::HttpClient& http, const Hub& hub, const Source& source, const fs::path& folder,
                         const DownloadProgress& progress) {
  OutputFile file = CO_TRY(OutputFile::open(folder / source.name));
  // A wrong digest may be the fault of what an earlier attempt left, so that gets one fresh start.
  for (bool is_fresh = file.size() == 0;; is_fresh = true) {
    CO_TRY(co_await Download(http, hub, source, file, progress).complete());
    const auto checked = open_source(folder, source);
    if (checked) {
      co_return Result<>();
    }
    CO_TRY(file.clear());
    if (is_fresh) {
      co_return fail(checked.error().code, "the download was discarded: " + checked.error().message);
    }
  }
}

}  // namespace engine::encoder
