#include "memory/vectors/embedding_wire.hpp"

#include <algorithm>
#include <cmath>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "net/base_url.hpp"

namespace engine::memory {
namespace {

constexpr std::int64_t max_counted_tokens = 1'000'000'000;

net::HttpRequest openai_request(const EmbeddingSettings& settings, std::span<const std::string> texts) {
  json::object body{{"model", settings.model},
                    {"input", json::array(texts.begin(), texts.end())},
                    {"encoding_format", "float"}};
  // Older models, and many compatible servers, refuse a request that has this.
  if (settings.dimensions && settings.model.contains("text-embedding-3")) {
    body["dimensions"] = *settings.dimensions;
  }
  net::HttpRequest request{.url = net::join_url(settings.base_url, "/embeddings"), .body = dump(body)};
  if (!settings.api_key.empty()) {
    request.headers.push_back({"Authorization", "Bearer " + settings.api_key});
  }
  return request;
}

net::HttpRequest gemini_request(const EmbeddingSettings& settings, std::span<const std::string> texts,
                                EmbeddingPurpose purpose) {
  const std::string model =
      settings.model.starts_with("models/") ? settings.model : "models/" + settings.model;
  json::array requests;
  for (const std::string& text : texts) {
    json::object one{
        {"model", model},
        {"taskType", purpose == EmbeddingPurpose::query ? "RETRIEVAL_QUERY" : "RETRIEVAL_DOCUMENT"}};
    one["content"].emplace_object()["parts"].emplace_array().push_back(json::object{{"text", text}});
    if (settings.dimensions) {
      one["outputDimensionality"] = *settings.dimensions;
    }
    requests.push_back(std::move(one));
  }
  return {.url = net::join_url(settings.base_url,
                               fmt::format("/v1beta/{}:batchEmbedContents",
                                           boost::urls::encode(model, boost::urls::unreserved_chars + '/'))),
          .headers = {{"x-goog-api-key", settings.api_key}},
          .body = dump(json::object{{"requests", std::move(requests)}})};
}

std::unexpected<Error> bad_response(std::string_view problem) {
  return fail(ErrorCode::llm_provider_error, fmt::format("the embedder {}", problem));
}

/// sqlite-vec would accept a NaN, and then rank it anywhere.
Result<Vector> unit_vector(const json::array& numbers) {
  double squares = 0;
  for (const json::value& number : numbers) {
    squares += number.is_number() ? std::pow(number.to_number<double>(), 2) : NAN;
  }
  if (numbers.empty() || numbers.size() > max_vector_width || !std::isfinite(squares)) {
    return bad_response(fmt::format("gave a vector that is not 1 to {} finite numbers", max_vector_width));
  }
  const double length = squares > 0 ? std::sqrt(squares) : 1;
  Vector vector;
  for (const json::value& number : numbers) {
    vector.push_back(static_cast<float>(number.to_number<double>() / length));
  }
  return vector;
}

}  // namespace

bool has_direction(const Vector& vector) {
  return std::ranges::any_of(vector, [](float number) { return number != 0; });
}

net::HttpRequest embedding_request(const EmbeddingSettings& settings, std::span<const std::string> texts,
                                   EmbeddingPurpose purpose) {
  net::HttpRequest request = settings.provider == EmbeddingProvider::gemini
                                 ? gemini_request(settings, texts, purpose)
                                 : openai_request(settings, texts);
  request.method = "POST";
  request.headers.push_back({"Content-Type", "application/json"});
  return request;
}

Result<EmbeddingAnswer> read_embeddings(EmbeddingProvider provider, const net::HttpResponse& response,
                                        std::size_t count) {
  const json::value parsed = parse_json(response.body).value_or(nullptr);
  const json::object& body = object_or_empty(parsed);
  if (response.status != 200) {
    const std::string_view message = head_of(string_at(object_at(body, "error"), "message"), 200);
    return bad_response(
        fmt::format("answered {}{}{}", response.status, message.empty() ? "" : ": ", message));
  }
  const bool is_gemini = provider == EmbeddingProvider::gemini;
  const json::array& entries = array_at(body, is_gemini ? "embeddings" : "data");
  if (entries.size() != count) {
    return bad_response(fmt::format("gave {} vectors for {} texts", entries.size(), count));
  }
  std::vector<Vector> vectors(count);
  std::size_t width = 0;
  for (std::size_t position = 0; position < count; ++position) {
    const json::object& entry = object_or_empty(entries[position]);
    const json::array& numbers = array_at(entry, is_gemini ? "values" : "embedding");
    const auto index = static_cast<std::size_t>(integer_at(entry, "index").value_or(position));
    auto vector = TRY(unit_vector(numbers));
    if (index >= count || !vectors[index].empty() || (position > 0 && numbers.size() != width)) {
      return bad_response("gave vectors of different widths, or with wrong indexes");
    }
    width = numbers.size();
    vectors[index] = std::move(vector);
  }
  const auto tokens = is_gemini ? integer_at(object_at(body, "usageMetadata"), "promptTokenCount")
                                : integer_at(object_at(body, "usage"), "prompt_tokens");
  return EmbeddingAnswer{std::move(vectors),
                         std::clamp<std::int64_t>(tokens.value_or(0), 0, max_counted_tokens)};
}

}  // namespace engine::memory
