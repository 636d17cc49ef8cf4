#include "server/download.hpp"

#include <limits>

#include <fmt/format.h>

#include "base/regex.hpp"
#include "base/text.hpp"

namespace engine::server {
namespace {

struct MediaType {
  std::string_view extensions;
  std::string_view name;
};

constexpr MediaType media_types[] = {
    {".txt .log .py .c .h .cpp .hpp .go .rs .java .rb .sh .sql .ts .tsx .toml .ini .diff .patch",
     "text/plain"},
    {".md", "text/markdown"},
    {".csv", "text/csv"},
    {".tsv", "text/tab-separated-values"},
    {".html .htm", "text/html"},
    {".css", "text/css"},
    {".js .mjs", "text/javascript"},
    {".json .ipynb", "application/json"},
    {".xml", "application/xml"},
    {".yaml .yml", "application/yaml"},
    {".pdf", "application/pdf"},
    {".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
    {".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
    {".pptx", "application/vnd.openxmlformats-officedocument.presentationml.presentation"},
    {".zip", "application/zip"},
    {".gz .tgz", "application/gzip"},
    {".png", "image/png"},
    {".jpg .jpeg", "image/jpeg"},
    {".gif", "image/gif"},
    {".webp", "image/webp"},
    {".svg", "image/svg+xml"},
    {".mp3", "audio/mpeg"},
    {".wav", "audio/wav"},
    {".mp4", "video/mp4"},
    {".webm", "video/webm"},
};

std::string media_type_of(const fs::path& path) {
  const std::string extension = ascii_lower(path.extension().native());
  for (const MediaType& type : media_types) {
    if (std::ranges::count(split(type.extensions, ' '), extension) > 0) {
      return std::string(type.name);
    }
  }
  return "application/octet-stream";
}

struct ByteRange {
  std::uint64_t first = 0;
  /// 0 if the range cannot be satisfied.
  std::uint64_t count = 0;
};

/// A number that is too large to read lies past the end of any file, as does one that is left out.
std::uint64_t position_in(std::string_view digits) {
  return static_cast<std::uint64_t>(parse_integer(digits).value_or(std::numeric_limits<std::int64_t>::max()));
}

/// Nothing for a header that may be ignored: another unit, several ranges, or bad syntax.
std::optional<ByteRange> range_in(std::string_view header, std::uint64_t size) {
  static const RE2 one_range(R"((?i)bytes= *(\d*)-(\d*) *)");
  std::string from;
  std::string to;
  if (!RE2::FullMatch(for_re2(header), one_range, &from, &to) || (from.empty() && to.empty())) {
    return std::nullopt;
  }
  const std::uint64_t last = position_in(to);
  if (from.empty()) {
    const std::uint64_t count = std::min(last, size);
    return size == 0 && last > 0 ? std::nullopt : std::optional(ByteRange{size - count, count});
  }
  const std::uint64_t first = position_in(from);
  if (last < first) {
    return std::nullopt;
  }
  return ByteRange{first, first < size ? std::min(last + 1, size) - first : 0};
}

Async<std::string> next_part(WorkerPool& workers, std::shared_ptr<workspace::Download> download,
                             std::stop_token /*stop*/) {
  co_return co_await workers.run([&] { return download->read_some(); });
}

}  // namespace

Response stream_of(std::shared_ptr<workspace::Download> download, WorkerPool& workers) {
  const std::uint64_t length = download->size();
  return {.stream = std::bind_front(next_part, std::ref(workers), download),
          .stream_length = length,
          .file = std::move(download)};
}

Response download_response(const Request& request, const fs::path& path,
                           std::shared_ptr<workspace::Download> download, WorkerPool& workers) {
  const std::uint64_t size = download->size();
  const std::string tag = fmt::format("\"{}\"", download->version());
  const bool takes_range = request.method == "GET" && request.header("if-range").value_or(tag) == tag;
  const auto range = takes_range ? range_in(request.header("range").value_or(""), size) : std::nullopt;
  if (range && range->count == 0) {
    Response refusal =
        error_response({ErrorCode::invalid_request,
                        fmt::format("The range lies outside the file, which has {} bytes", size)});
    refusal.status = 416;
    refusal.headers.emplace_back("Content-Range", fmt::format("bytes */{}", size));
    return refusal;
  }
  if (range) {
    download->narrow_to(range->first, range->count);
  }
  Response response = stream_of(std::move(download), workers);
  response.headers = {{"Content-Type", media_type_of(path)},
                      {"X-Content-Type-Options", "nosniff"},
                      // A page that an agent wrote must not run scripts in the origin that serves it.
                      {"Content-Security-Policy", "sandbox"},
                      {"Accept-Ranges", "bytes"},
                      {"ETag", tag}};
  if (range) {
    response.status = 206;
    response.headers.emplace_back(
        "Content-Range", fmt::format("bytes {}-{}/{}", range->first, range->first + range->count - 1, size));
  }
  return response;
}

}  // namespace engine::server
