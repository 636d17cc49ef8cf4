#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "builtins/web/charset.hpp"
#include "builtins/web/download.hpp"
#include "builtins/web/web_tools.hpp"
#include "security/unicode.hpp"
#include "tools/page_of.hpp"

namespace engine::builtins {
namespace {

constexpr const char* web_fetch_description =
    "Read a URL: a web page as text with links, or text, JSON, a PDF or an image.";

constexpr std::string_view web_fetch_schema = R"({
  "type": "object",
  "properties": {
    "url": {"type": "string"},
    "offset": {"type": "integer", "minimum": 0, "description": "To read on in a long page"}
  },
  "required": ["url"]
})";

constexpr std::size_t page_bytes = 40'000;

ToolOutput as_media(const WebContent& file) {
  const std::string type = net::media_type_of(file.headers);
  return {.text = fmt::format("{}, {} bytes", type, file.body.size()),
          .media = {{.kind = file.kind == ContentKind::pdf ? MediaKind::document : MediaKind::image,
                     .media_type = type,
                     .base64 = std::make_shared<std::string>(to_base64(file.body))}}};
}

Result<std::string> decoded(const WebContent& page) {
  auto text = decode_body(page.body, net::header_value(page.headers, "Content-Type"));
  if (!text || page.kind == ContentKind::html) {
    return text;
  }
  if (text->contains('\0')) {
    return fail(ErrorCode::validation_failed, "the content is binary, not text");
  }
  return security::strip_invisible(*text);
}

class WebFetchTool : public tools::Tool {
 public:
  explicit WebFetchTool(WebServices& services)
      : tools::Tool({"web_fetch", web_fetch_description, parse_stored_json(web_fetch_schema).as_object()}),
        services_(services) {}

  [[nodiscard]] tools::CallReview review(const json::object& input,
                                         const Workspace& /*workspace*/) const override {
    return {.replayable = true, .targets = {.url = net::Url::parse_web(string_at(input, "url"))}};
  }

  /// Permission depends on the task and on redirects, so `run` asks for it.
  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    const auto url = net::Url::parse_web(string_at(input, "url"));
    if (!url) {
      co_return tool_failure(Reason::invalid_input,
                             "`url` must be a whole http or https URL, without a user name or password");
    }
    const auto page = co_await download(services_, *url, context);
    if (!page) {
      co_return page.error();
    }
    ToolOutput output;
    if (page->kind == ContentKind::image || page->kind == ContentKind::pdf) {
      output = co_await services_.workers.run([&] { return as_media(*page); });
    } else {
      const auto offset = static_cast<std::size_t>(integer_at(input, "offset").value_or(0));
      output = co_await as_text(*page, offset, context.stop);
    }
    if (page->url.text != url->text) {
      output.text.insert(0, fmt::format("[Redirected to {}]\n", page->url.text));
    }
    co_return output;
  }

 private:
  Async<ToolOutput> as_text(const WebContent& page, std::size_t offset, std::stop_token stop) {
    auto text = co_await services_.workers.run([&] { return decoded(page); });
    if (text && page.kind == ContentKind::html) {
      text = co_await services_.page_reader.read(std::move(*text), page.url, stop);
    }
    if (stop.stop_requested()) {
      co_return tool_failure(Reason::cancelled, "the fetch was stopped");
    }
    if (!text) {
      co_return tool_failure(Reason::unreadable, text.error().message);
    }
    if (trim(*text).empty()) {
      co_return ToolOutput{.text = "[The page has no text. Its scripts, if it has any, are not run.]"};
    }
    if (offset >= text->size()) {
      co_return tool_failure(Reason::invalid_input,
                             fmt::format("`offset` is past the end: there are {} bytes", text->size()));
    }
    if (page.is_cut) {
      *text += fmt::format("\n[Only the first {} MiB were downloaded.]", max_download_mib);
    }
    co_return ToolOutput{.text = tools::page_of(*text, offset, page_bytes)};
  }

  WebServices& services_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_web_fetch_tool(WebServices& services) {
  return std::make_shared<WebFetchTool>(services);
}

}  // namespace engine::builtins
