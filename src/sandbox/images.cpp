#include "sandbox/images.hpp"

#include <array>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/log.hpp"
#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "sandbox/sandbox.hpp"

namespace engine::sandbox {
namespace {

/// Anthropic refuses a longer side in a request with more than 20 images.
constexpr std::int64_t max_side = 2000;
constexpr std::size_t max_bytes = 1'000'000;
constexpr std::size_t max_output_bytes = std::size_t{16} << 20;

struct Encoding {
  std::int64_t side;
  int quality;
};
/// The first that is small enough is taken.
constexpr std::array encodings{Encoding{max_side, 85}, Encoding{1568, 75}, Encoding{1024, 70}};

/// The format's name, which GraphicsMagick and the media type share. Empty if it is not supported.
std::string_view format_of(const MediaBlock& media) {
  const std::string start = from_base64(std::string_view(*media.base64).substr(0, 16)).value_or("");
  if (start.starts_with("\x89PNG\r\n\x1A\n")) {
    return "png";
  }
  if (start.starts_with("\xFF\xD8\xFF")) {
    return "jpeg";
  }
  if (start.starts_with("GIF8")) {
    return "gif";
  }
  return start.starts_with("RIFF") && start.ends_with("WEBP") ? "webp" : "";
}

/// Runs `gm` on one image. Naming the format keeps it from choosing another decoder by the content.
class Magick {
 public:
  Magick(Sandbox& sandbox, std::string task_id, std::stop_token stop)
      : sandbox_(sandbox), task_id_(std::move(task_id)), stop_(std::move(stop)) {}

  /// Returns text such as "4000x3000".
  Async<Result<std::string>> size_of(std::string_view format, const std::string& bytes) {
    return run({"gm", "identify", "-ping", "-format", "%wx%h", fmt::format("{}:-[0]", format)}, bytes);
  }

  Async<Result<std::string>> scaled(std::string_view format, const std::string& bytes, Encoding encoding) {
    const std::string box = fmt::format("{0}x{0}>", encoding.side);
    return run({"gm",          "convert",     "-limit",
                "pixels",      "250M",        "-limit",
                "disk",        "0",           fmt::format("{}:-[0]", format),
                "-resize",     box,           "-auto-orient",
                "-background", "white",       "-extent",
                "0x0",         "-colorspace", "RGB",
                "-strip",      "-quality",    std::to_string(encoding.quality),
                "jpeg:-"},
               bytes);
  }

 private:
  Async<Result<std::string>> run(std::vector<std::string> arguments, std::string input) {
    Command command{.launch = {.arguments = std::move(arguments), .task_id = task_id_, .grant_roots = false},
                    .input = std::move(input),
                    .timeout = std::chrono::minutes(1),
                    .limit = {.head = max_output_bytes, .tail = 0},
                    .end_when_full = true};
    auto result = CO_TRY(co_await sandbox_.run(std::move(command), stop_));
    if (result.ending != Ending::exited || result.exit_code != 0) {
      co_return fail(ErrorCode::validation_failed, std::string(trim(result.errors.text())));
    }
    co_return std::move(result.output.head);
  }

  Sandbox& sandbox_;
  std::string task_id_;
  std::stop_token stop_;
};

bool exceeds_max_side(std::string_view size) {
  return std::ranges::any_of(split(trim(size), 'x'),
                             [](std::string_view side) { return parse_integer(side) > max_side; });
}

/// Gives `prepared` a smaller copy of `original`, if it needs one.
Async<Result<>> scale_down(Magick& magick, std::string_view format, const std::string& original,
                           MediaBlock& prepared) {
  const auto size = CO_TRY(co_await magick.size_of(format, original));
  if (original.size() <= max_bytes && !exceeds_max_side(size)) {
    co_return Result<>();
  }
  std::string copy;
  for (const Encoding& encoding : encodings) {
    auto scaled = CO_TRY(co_await magick.scaled(format, original, encoding));
    copy = std::move(scaled);
    if (copy.size() <= max_bytes) {
      break;
    }
  }
  const auto new_size = CO_TRY(co_await magick.size_of("jpeg", copy));
  prepared.media_type = "image/jpeg";
  prepared.base64 = std::make_shared<std::string>(to_base64(copy));
  if (new_size != size) {
    prepared.note =
        fmt::format("[That image is shown at {} pixels. The original has {}.]", trim(new_size), trim(size));
  }
  co_return Result<>();
}

}  // namespace

bool is_scalable_image(const MediaBlock& media) {
  return media.kind == MediaKind::image && media.base64 && !format_of(media).empty();
}

Async<MediaBlock> prepare_image(Sandbox& sandbox, MediaBlock image, std::string task_id,
                                std::stop_token stop) {
  const std::string_view format = format_of(image);
  const std::string original =
      co_await off_loop(image.base64->size(), [&] { return from_base64(*image.base64).value_or(""); });
  MediaBlock prepared{.media_type = fmt::format("image/{}", format), .digest = image.digest};
  Magick magick(sandbox, std::move(task_id), stop);
  if (const auto done = co_await scale_down(magick, format, original, prepared);
      !done && !stop.stop_requested()) {
    log::warning("sandbox", "an image could not be read, so it is sent as it is",
                 {.extra = {{"cause", done.error().message}}});
  }
  co_return prepared;
}

}  // namespace engine::sandbox
