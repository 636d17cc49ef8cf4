#include "skills/http_tool.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "vault/vault.hpp"

namespace engine::skills {
namespace {

constexpr std::size_t max_response_bytes = 100'000;
constexpr std::chrono::minutes time_limit(2);

std::string in_url(const json::value& value) {
  return net::percent_encoded(value.is_string() ? std::string(value.get_string()) : dump(value));
}

/// Takes the members that the address names out of `input`.
std::expected<std::string, ToolOutput> fill_address(const std::string& address, json::object& input) {
  static const RE2 parameter(R"((.*?)\{(\w+)\})");
  re2::StringPiece rest(address);
  std::string filled;
  std::string before;
  std::string name;
  const json::object given = input;
  while (RE2::Consume(&rest, parameter, &before, &name)) {
    const std::string value = given.contains(name) ? in_url(given.at(name)) : "";
    // Any of these would lead to another path of the API.
    if (value.empty() || value == "." || value == "..") {
      return std::unexpected(
          tool_failure(Reason::invalid_input,
                       fmt::format("`{}` is part of the address, and must not be empty, . or ..", name)));
    }
    filled += before + value;
    input.erase(name);
  }
  return filled.append(rest.data(), rest.size());
}

std::string with_query(std::string address, const json::object& input) {
  for (const auto& [name, value] : input) {
    for (const json::value& item : value.is_array() ? value.get_array() : json::array(1, value)) {
      address +=
          fmt::format("{}{}={}", address.contains('?') ? '&' : '?', net::percent_encoded(name), in_url(item));
    }
  }
  return address;
}

ToolOutput failure_of(const net::HttpError& error, bool has_effects) {
  const std::string message = to_valid_utf8(error.message);
  if (error.kind == net::HttpFailure::blocked) {
    return tool_failure(Reason::permission_denied, message);
  }
  if (has_effects && error.may_have_arrived) {
    return tool_failure(Reason::outcome_unknown,
                        message + ". It may have taken effect: check before you repeat it.");
  }
  return tool_failure(error.kind == net::HttpFailure::stopped ? Reason::cancelled : Reason::fetch_failed,
                      message);
}

class HttpTool : public tools::Tool {
 public:
  HttpTool(const catalog::CustomTool& custom, catalog::implementation::Http http, sandbox::Gateway& gateway)
      : tools::Tool(custom.definition, {.requires_permission = custom.requires_permission}),
        http_(std::move(http)),
        url_(net::Url::parse_web(http_.url).value()),
        gateway_(gateway) {}

  [[nodiscard]] tools::CallReview review(const json::object& /*input*/,
                                         const Workspace& /*workspace*/) const override {
    return {.replayable = !has_effects(), .targets = {.url = url_}, .irreversible = has_effects()};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    auto request = request_for(std::move(input), context.idempotency_key);
    if (!request) {
      co_return std::move(request.error());
    }
    sandbox::SecretSwap secrets(gateway_.secrets.bound(), url_);
    auto response = co_await gateway_.http.open(std::move(*request), context.stop);
    if (!response) {
      co_return failure_of(response.error(), has_effects());
    }
    std::string body;
    for (bool is_whole = false; !is_whole && body.size() <= max_response_bytes;) {
      const auto piece = co_await response->read();
      if (!piece) {
        co_return failure_of(piece.error(), has_effects());
      }
      body += secrets.mask_piece(*piece);
      is_whole = piece->empty();
    }
    co_return output_of(response->status(), body);
  }

 private:
  [[nodiscard]] bool has_effects() const { return http_.method != "GET"; }

  [[nodiscard]] std::expected<net::HttpRequest, ToolOutput> request_for(json::object input,
                                                                        const std::string& key) const {
    auto headers = vault::fill_headers(http_.headers, gateway_.secrets.bound(), url_);
    if (!headers) {
      const bool is_missing = headers.error().code == ErrorCode::not_found;
      return std::unexpected(tool_failure(is_missing ? Reason::unavailable : Reason::permission_denied,
                                          headers.error().message));
    }
    const std::string address = TRY(fill_address(http_.url, input));
    const bool has_body = http_.method != "GET" && http_.method != "DELETE";
    const auto url = net::Url::parse_web(has_body ? address : with_query(address, input));
    if (!url || url->origin() != url_.origin()) {
      return std::unexpected(tool_failure(Reason::invalid_input, "the input makes no valid address"));
    }
    net::HttpRequest request{.method = http_.method,
                             .url = url->text,
                             .headers = std::move(*headers),
                             .body = has_body ? dump(input) : "",
                             .idle_timeout = std::nullopt,
                             .total_timeout = time_limit,
                             .at_most_once = has_effects(),
                             .policy = gateway_.policy};
    request.headers.insert(request.headers.end(), {{"Idempotency-Key", key}, {"Accept-Encoding", "gzip"}});
    if (has_body && net::media_type_of(request.headers).empty()) {
      request.headers.push_back({"Content-Type", "application/json"});
    }
    return request;
  }

  static ToolOutput output_of(int status, std::string_view body) {
    ToolOutput output;
    if (status / 100 != 2) {
      output = tool_failure(Reason::http_error,
                            fmt::format("the API answered HTTP {}{}", status,
                                        status / 100 == 3 ? ", and redirects are not followed" : ""));
    }
    output.text = to_valid_utf8(head_of(body, max_response_bytes));
    std::erase(output.text, '\0');
    if (body.size() > max_response_bytes) {
      output.text +=
          fmt::format("\n[The response goes on, and only its first {} bytes were read.]", max_response_bytes);
    } else if (body.empty() && !output.error) {
      output.text = fmt::format("[HTTP {}, with no content.]", status);
    }
    return output;
  }

  catalog::implementation::Http http_;
  net::Url url_;
  sandbox::Gateway& gateway_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_http_tool(const catalog::CustomTool& custom,
                                            catalog::implementation::Http http, sandbox::Gateway& gateway) {
  return std::make_shared<HttpTool>(custom, std::move(http), gateway);
}

}  // namespace engine::skills
