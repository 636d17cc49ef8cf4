#include "llm/endpoints.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>

#include "base/text.hpp"
#include "net/base_url.hpp"

namespace engine::llm {
namespace {

/// Ends a stream that keeps itself alive and never finishes.
constexpr std::chrono::hours max_call_time(1);
/// From this version on, Anthropic's own API takes its key as a bearer token.
constexpr std::string_view second_anthropic_version = "2026-10-21";

ProviderAccess access_to(const LlmSettings& settings, Provider provider) {
  const auto found = settings.access.find(provider);
  return found == settings.access.end() ? ProviderAccess{} : found->second;
}

std::string path_segment(std::string_view text) {
  // Vertex writes a model's version after an "@".
  constexpr auto plain = boost::urls::unreserved_chars + '@';
  return boost::urls::encode(text, plain);
}

/// Bedrock has two hosts. Inference profiles, such as "us.anthropic...", and ARNs are on the older one.
bool uses_bedrock_runtime(const std::string& base_url, std::string_view model) {
  if (base_url.contains("//bedrock-") || base_url.contains(".bedrock-")) {
    return base_url.contains("bedrock-runtime");
  }
  return model.contains(".anthropic.") || model.contains(':');
}

std::string vertex_address(const std::string& location) {
  if (location == "global") {
    return "https://aiplatform.googleapis.com";
  }
  const bool is_multi_region = location == "us" || location == "eu";
  return is_multi_region ? fmt::format("https://aiplatform.{}.rep.googleapis.com", location)
                         : fmt::format("https://{}-aiplatform.googleapis.com", location);
}

std::string default_base_url(const CloudSettings& clouds, const Model& model, Wire wire) {
  switch (model.provider) {
    case Provider::anthropic:
      return "https://api.anthropic.com";
    case Provider::gemini:
      return "https://generativelanguage.googleapis.com";
    case Provider::bedrock:
      return uses_bedrock_runtime("", model.facts.name)
                 ? fmt::format("https://bedrock-runtime.{}.amazonaws.com", clouds.aws_region)
                 : fmt::format("https://bedrock-mantle.{}.api.aws", clouds.aws_region);
    case Provider::vertex:
      return vertex_address(clouds.google_location);
    case Provider::azure:
      return fmt::format("https://{}.{}.azure.com", clouds.azure_resource,
                         wire == Wire::anthropic ? "services.ai" : "openai");
    default:
      return "https://api.openai.com/v1";
  }
}

/// Returns "/VERSION", or nothing if the address already names a version.
std::string version_path(const std::string& base_path, std::string_view version) {
  const std::string_view last = split(base_path, '/').back();
  return last.starts_with("v1") || base_path.contains("/projects/") ? "" : fmt::format("/{}", version);
}

std::string google_url(const LlmSettings& settings, const Model& model, Wire wire, const std::string& base) {
  const std::string base_path = net::path_of_url(base);
  std::string path;
  if (model.provider == Provider::gemini) {
    path = version_path(base_path, settings.gemini_version);
  } else {
    path = version_path(base_path, "v1");
    if (!base_path.contains("/projects/")) {
      path += fmt::format("/projects/{}/locations/{}", path_segment(settings.clouds.google_project),
                          settings.clouds.google_location);
    }
    path += wire == Wire::anthropic ? "/publishers/anthropic" : "/publishers/google";
  }
  constexpr std::string_view folder = "models/";
  const std::string& name = model.facts.name;
  path += "/models/" + path_segment(name.starts_with(folder) ? name.substr(folder.size()) : name);
  return wire == Wire::anthropic ? net::join_url(base, path + ":streamRawPredict")
                                 : net::join_url(base, path + ":streamGenerateContent", "alt=sse");
}

std::string url_of(const LlmSettings& settings, const Model& model, Wire wire) {
  const std::string given = access_to(settings, model.provider).base_url;
  const std::string base = given.empty() ? default_base_url(settings.clouds, model, wire) : given;
  if (model.provider == Provider::gemini || model.provider == Provider::vertex) {
    return google_url(settings, model, wire, base);
  }
  // A cloud serves several makers' formats from one host.
  const bool is_bare_cloud_host =
      (model.provider == Provider::bedrock || model.provider == Provider::azure) &&
      net::path_of_url(base).empty();
  if (wire == Wire::anthropic) {
    return net::join_url(base, is_bare_cloud_host ? "/anthropic/v1/messages" : "/v1/messages");
  }
  return net::join_url(base, fmt::format("{}/{}", is_bare_cloud_host ? "/openai/v1" : "",
                                         wire == Wire::responses ? "responses" : "chat/completions"));
}

net::HttpHeader key_header(const LlmSettings& settings, Provider provider, Wire wire,
                           const std::string& key) {
  if (provider == Provider::gemini) {
    return {"x-goog-api-key", key};
  }
  if (provider == Provider::azure) {
    return {wire == Wire::anthropic ? "x-api-key" : "api-key", key};
  }
  if (provider == Provider::anthropic && anthropic_version(settings, provider) < second_anthropic_version) {
    return {"x-api-key", key};
  }
  return {"Authorization", "Bearer " + key};
}

void authenticate(net::HttpRequest& request, const LlmSettings& settings, const Model& model, Wire wire,
                  const std::string& token) {
  const ProviderAccess access = access_to(settings, model.provider);
  const CloudSettings& clouds = settings.clouds;
  if (!token.empty()) {
    request.headers.push_back({"Authorization", "Bearer " + token});
  } else if (!access.api_key.empty()) {
    request.headers.push_back(key_header(settings, model.provider, wire, access.api_key));
  } else if (model.provider == Provider::bedrock && !clouds.aws_access_key_id.empty()) {
    request.aws_signing = {
        .region = clouds.aws_region,
        .service = uses_bedrock_runtime(access.base_url, model.facts.name) ? "bedrock" : "bedrock-mantle",
        .access_key_id = clouds.aws_access_key_id,
        .secret_access_key = clouds.aws_secret_access_key};
    if (!clouds.aws_session_token.empty()) {
      request.headers.push_back({"x-amz-security-token", clouds.aws_session_token});
    }
  }
}

std::string missing_credentials(const LlmSettings& settings, Provider provider) {
  const bool is_main = provider == settings.provider;
  const std::string key =
      fmt::format("{}{}", is_main ? "LLM_API_KEY or " : "", setting_names_of(provider).api_key);
  const auto or_command = [&](std::string_view example) {
    return is_main ? fmt::format(", or LLM_TOKEN_COMMAND to a command such as `{}`", example) : "";
  };
  switch (provider) {
    case Provider::bedrock:
      return fmt::format("credentials: set {}, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", key);
    case Provider::vertex:
      return fmt::format("a token: set {}{}", key, or_command("gcloud auth print-access-token"));
    case Provider::azure:
      return fmt::format("a key: set {}{}", key,
                         or_command("az account get-access-token --resource "
                                    "https://cognitiveservices.azure.com --query accessToken -o tsv"));
    default:
      return "a key: set " + key;
  }
}

}  // namespace

std::vector<std::string> missing_access(const LlmSettings& settings, Provider provider) {
  const ProviderAccess access = access_to(settings, provider);
  const CloudSettings& clouds = settings.clouds;
  const bool is_main = provider == settings.provider;
  const bool has_address = !access.base_url.empty();
  const std::string address =
      fmt::format("{}{}", is_main ? "LLM_BASE_URL or " : "", setting_names_of(provider).base_url);
  const bool has_key = !access.api_key.empty() || (is_main && !settings.token_command.empty());
  const bool signs = provider == Provider::bedrock && !has_key && !clouds.aws_access_key_id.empty();

  std::vector<std::string> missing;
  const auto require = [&](bool is_there, std::string_view what) {
    if (!is_there) {
      missing.push_back(fmt::format("{} needs {}", name_of(provider), what));
    }
  };
  if (provider == Provider::openai_compatible) {
    require(has_address, "an http:// or https:// address in " + address);
    return missing;
  }
  // A gateway at another address may add the credentials itself.
  require(has_key || signs || has_address, missing_credentials(settings, provider));
  if (provider == Provider::bedrock) {
    require(!clouds.aws_region.empty() || (has_address && !signs), "a region: set AWS_REGION");
    require(!signs || !clouds.aws_secret_access_key.empty(),
            "AWS_SECRET_ACCESS_KEY beside AWS_ACCESS_KEY_ID");
  } else if (provider == Provider::vertex && !access.base_url.contains("/projects/")) {
    require(!clouds.google_project.empty(), "a project: set GOOGLE_CLOUD_PROJECT");
    require(!clouds.google_location.empty(),
            "a location: set GOOGLE_CLOUD_LOCATION to a region or to global");
  } else if (provider == Provider::azure) {
    require(has_address || !clouds.azure_resource.empty(), "a resource: set AZURE_RESOURCE, or " + address);
  }
  return missing;
}

bool azure_address_is_anthropics(const LlmSettings& settings) {
  const std::string base = access_to(settings, Provider::azure).base_url;
  return !base.empty() && net::path_of_url(base).contains("/anthropic");
}

std::string anthropic_version(const LlmSettings& settings, Provider provider) {
  if (!settings.anthropic_version.empty()) {
    return settings.anthropic_version;
  }
  // The clouds get what Anthropic's SDKs send them.
  return std::string(provider == Provider::anthropic ? "2023-06-01" : second_anthropic_version);
}

net::HttpRequest http_request(const LlmSettings& settings, const Model& model, Wire wire,
                              const std::string& token) {
  net::HttpRequest request{
      .method = "POST",
      .url = url_of(settings, model, wire),
      .headers = {{"Content-Type", "application/json"}, {"Accept", "text/event-stream"}},
      .idle_timeout = settings.idle_timeout,
      .total_timeout = max_call_time,
  };
  if (wire == Wire::anthropic && model.provider != Provider::vertex) {
    request.headers.push_back({"anthropic-version", anthropic_version(settings, model.provider)});
  }
  if (model.provider == Provider::anthropic && !settings.anthropic_workspace.empty()) {
    request.headers.push_back({"anthropic-workspace-id", settings.anthropic_workspace});
  }
  authenticate(request, settings, model, wire, token);
  if (model.provider == settings.provider) {
    for (const net::HttpHeader& extra : settings.extra_headers) {
      std::erase_if(request.headers,
                    [&](const net::HttpHeader& own) { return equals_ignoring_case(own.name, extra.name); });
      request.headers.push_back(extra);
    }
  }
  return request;
}

}  // namespace engine::llm
