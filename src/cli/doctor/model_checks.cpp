#include <map>
#include <set>

#include <fmt/format.h>

#include "app/memory_options.hpp"
#include "base/event_loop.hpp"
#include "brain/migrations.hpp"
#include "cli/doctor/checks.hpp"
#include "encoder/encoder.hpp"
#include "encoder/kernels/instruction_sets.hpp"
#include "encoder/setup/sources.hpp"
#include "llm/model_client.hpp"
#include "memory/search/snowball.hpp"
#include "memory/vectors/embedder.hpp"
#include "memory/vectors/vector_index.hpp"
#include "net/http_client.hpp"
#include "observability/logging_sink.hpp"

namespace engine::cli::doctor {
namespace {

constexpr std::chrono::seconds call_timeout(60);
/// OpenAI accepts no lower limit.
constexpr std::int64_t max_reply_tokens = 16;

/// What a call needs, with an in-memory brain for its usage records.
struct CallEnvironment {
  CallEnvironment() { brain::migrate(database, {}, 0, brain::stock_migrations()); }

  EventLoop loop;
  net::HttpClient http{loop.executor()};
  brain::Database database{":memory:", brain::Database::Access::read_write};
  Clock clock;
  observability::LoggingSink sink;
  security::Secrets secrets;
};

std::string_view model_remedy(const Error& failure) {
  constexpr std::string_view address = "Check LLM_BASE_URL, and that this machine can reach it.";
  constexpr std::string_view wait =
      "The provider is busy or down: try again later, and consider FALLBACK_MODEL.";
  const std::map<std::string_view, std::string_view> remedies{
      {"auth",
       "Set LLM_API_KEY, or the provider's own key, to a valid key that may use this model. On a cloud, also "
       "check the region, the role's permissions and LLM_TOKEN_COMMAND."},
      {"quota", "Add credit to the provider's account, or raise its spending limit."},
      {"not_found",
       "Check the model's name, that a cloud offers it in your region, and LLM_BASE_URL, which ends in /v1 "
       "for OpenAI and compatible servers."},
      {"tls", "Install ca-certificates, and add the server's authority to them if it is a private one."},
      {"network", address},
      {"timeout", address},
      {"stopped", address},
      {"rate_limited", wait},
      {"overloaded", wait},
      {"server", wait}};
  const auto found = remedies.find(string_at(failure.details, "reason"));
  return found != remedies.end()
             ? found->second
             : "Check that LLM_PROVIDER, LLM_BASE_URL and the model's name belong together.";
}

Async<> check_model(llm::ModelClient& model_client, const security::Secrets& secrets, std::string model,
                    Findings& findings) {
  StopScope wait(co_await boost::asio::this_coro::executor, {});
  wait.stop_after(call_timeout);
  llm::ModelRequest request{
      .model = std::move(model),
      .system = "This is a connection test.",
      .messages = {std::make_shared<Message>(Message{.role = Role::user, .content = {TextBlock{"Say ok."}}})},
      .max_tokens = max_reply_tokens};
  const std::string origin = model_client.facts(request.model).origin;
  const auto reply = co_await model_client.complete(std::move(request), nullptr, wait.token());
  // A model that thinks first needs more than a few tokens, but has shown that it can be reached.
  if (reply || string_at(reply.error().details, "reason") == "output_limit") {
    findings.ok("provider", origin + " answers");
  } else {
    findings.fail(
        "provider",
        wait.timed_out() ? origin + " did not answer in a minute" : secrets.mask(reply.error().message),
        model_remedy(reply.error()));
  }
}

Async<> check_embedding(memory::Embedder& embedder, Findings& findings) {
  StopScope wait(co_await boost::asio::this_coro::executor, {});
  wait.stop_after(call_timeout);
  std::vector<std::string> texts{"This is a connection test."};
  const auto vectors =
      co_await embedder.embed(std::move(texts), memory::EmbeddingPurpose::query, wait.token());
  if (vectors) {
    findings.ok("embedder",
                fmt::format("{} answers with {} dimensions", embedder.model(), vectors->front().size()));
  } else {
    findings.fail("embedder", wait.timed_out() ? "it did not answer in a minute" : vectors.error().message,
                  "Check EMBEDDING_BASE_URL, EMBEDDING_API_KEY and EMBEDDING_MODEL; or set "
                  "EMBEDDING_PROVIDER=none to search by keyword.");
  }
}

/// Reads the whole model file, or the published files if it has yet to be made of them. It writes nothing.
Result<std::string> describe_encoder(const memory::EmbeddingSettings& settings) {
  auto opened = encoder::ModelFile::open(settings.model_dir);
  if (!opened && settings.snapshot_dir) {
    for (const encoder::Source& source : encoder::sources) {
      TRY(encoder::open_source(*settings.snapshot_dir, source));
    }
    return fmt::format("the built-in encoder will be prepared from {} on first use",
                       settings.snapshot_dir->string());
  }
  const encoder::ModelFile model = TRY(std::move(opened));
  TRY(model.verify());
  const encoder::InstructionSet fastest = encoder::supported_instruction_sets().front();
  TRY(encoder::encode(model, *fastest.kernels, "This is a test."));
  return fmt::format("the built-in encoder in {} is intact, and runs with {} instructions",
                     settings.model_dir.string(), fastest.name);
}

/// The Engine loads the library only when a text needs it, so it starts without it.
void check_stemmer(Findings& findings) {
  try {
    memory::snowball_stem("german", "wörter");
  } catch (const std::runtime_error& failure) {
    findings.fail("memory", failure.what(),
                  "Memory cannot store or search some texts until it is installed.");
  }
}

void check_encoder(const memory::EmbeddingSettings& settings, Findings& findings) {
  if (const auto description = describe_encoder(settings)) {
    findings.ok("embedder", *description);
  } else {
    findings.fail("embedder", description.error().message + ", so memory is searched by keyword",
                  "Run `engine memory setup`, or correct EMBEDDING_MODEL_DIR.");
  }
}

}  // namespace

void check_provider(const app::Settings& settings, const ModelTable& models, bool offline,
                    Findings& findings) {
  if (settings.lacks_provider) {
    return findings.fail(
        "provider", "none is configured",
        "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY; or LLM_PROVIDER=openai_compatible "
        "with LLM_BASE_URL and LLM_MODEL.");
  }
  CallEnvironment environment;
  const llm::ModelClient::Services services{environment.http, environment.database, environment.clock,
                                            environment.sink, environment.secrets};
  if (const auto as_configured = llm::ModelClient::create(settings.llm, models, services); !as_configured) {
    return findings.fail("provider", as_configured.error().message,
                         "Correct that; docs/reference/providers.md has examples.");
  }
  // A retry or the fallback would hide a fault, and the cap is measured in a brain that is not the real one.
  llm::LlmSettings plain = settings.llm;
  plain.max_retries = 0;
  plain.fallback_model.clear();
  plain.max_usd_per_day.reset();
  const auto model_client = llm::ModelClient::create(plain, models, services).value();

  std::set<std::string> checked;
  for (const std::string& model :
       {plain.model, plain.planner_model, plain.light_model, settings.llm.fallback_model}) {
    const std::string origin = model_client->facts(model).origin;
    if (!checked.insert(origin).second) {
      continue;
    }
    if (origin.starts_with("scripted:")) {
      findings.warn("provider", "it is the scripted one, so no model answers",
                    "Set LLM_PROVIDER to a real one.");
    } else if (offline) {
      findings.ok("provider", origin + " is configured; it was not called");
    } else {
      environment.loop.run(check_model(*model_client, environment.secrets, model, findings));
    }
  }
}

void check_embedder(const app::Settings& settings, bool offline, Findings& findings) {
  check_stemmer(findings);
  for (const std::string& warning : settings.memory.warnings) {
    findings.warn("embedder", warning, "docs/reference/recall.md says which embedder is used.");
  }
  if (!settings.memory.embedding && settings.memory.encoder.is_wanted) {
    return findings.warn("embedder", "the built-in encoder is not set up, so memory is searched by keyword",
                         "Run `engine memory setup` to search by meaning, or set EMBEDDING_PROVIDER=none.");
  }
  if (!settings.memory.embedding) {
    return findings.ok("embedder", "there is none, so memory is searched by keyword");
  }
  CallEnvironment environment;
  const auto embedder = app::make_embedder(environment.http, *settings.memory.embedding);
  try {
    memory::create_vector_index(environment.database, embedder->model(), memory::Vector{1});
  } catch (const brain::StorageError& failure) {
    findings.fail("embedder", failure.what(),
                  "Install the Engine again: lib/engine must stay beside its bin folder.");
  }
  if (settings.memory.embedding->provider == memory::EmbeddingProvider::local) {
    check_encoder(*settings.memory.embedding, findings);
  } else if (offline) {
    findings.ok("embedder", embedder->model() + " is configured; it was not called");
  } else {
    environment.loop.run(check_embedding(*embedder, findings));
  }
}

}  // namespace engine::cli::doctor
