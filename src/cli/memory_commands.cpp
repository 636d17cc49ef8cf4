#include <fmt/format.h>
#include <unistd.h>

#include "app/boot_failure.hpp"
#include "app/memory_options.hpp"
#include "app/ranking_weights.hpp"
#include "base/event_loop.hpp"
#include "base/text.hpp"
#include "cli/brain_reader.hpp"
#include "cli/commands.hpp"
#include "memory/bundle/export.hpp"
#include "memory/item_json.hpp"
#include "memory/search/search.hpp"
#include "memory/vectors/embeddings.hpp"
#include "memory/vectors/word_vectors.hpp"
#include "net/http_client.hpp"
#include "observability/logging_sink.hpp"
#include "security/unicode.hpp"
#include "skills/stored_skills.hpp"
#include "types/memory_access.hpp"

namespace engine::cli {
namespace {

/// What every command needs.
struct CommandContext {
  explicit CommandContext(const app::Settings& settings) {
    for (const std::string& credential : settings.credentials) {
      secrets.add(credential);
    }
    api_key = settings.server.api_key.value_or(
        std::string(trim(read_whole_file(settings.places.api_key_file()).value_or(""))));
    secrets.add(api_key);
  }

  EventLoop loop;
  net::HttpClient http{loop.executor()};
  Clock clock;
  security::Secrets secrets;
  security::Redactor redactor = security::Redactor(secrets).for_memory();
  std::string api_key;
};

Async<Result<memory::QueryVector>> embed_query(brain::Database& database, memory::Embedder& embedder,
                                               std::string text) {
  const auto indexes = memory::vector_indexes(database);
  const auto index = std::ranges::find(indexes, embedder.model(), &memory::VectorIndex::model);
  if (index == indexes.end()) {
    co_return fail(ErrorCode::not_found, "the brain has no vectors of this model yet");
  }
  StopScope wait(co_await boost::asio::this_coro::executor, {});
  wait.stop_after(std::max<Duration>(embedder.deadline(), std::chrono::seconds(10)));
  auto embeddings = CO_TRY(co_await embedder.embed_with_words(std::vector(1, text),
                                                              memory::EmbeddingPurpose::query, wait.token()));
  const memory::Vector& vector = embeddings.front().vector;
  if (vector.size() != index->probe.size() || !memory::has_direction(vector)) {
    co_return fail(ErrorCode::conflict, "the embedder's vector does not fit the brain's");
  }
  co_return memory::to_query_vector(text, std::move(embeddings.front()), *index);
}

void print_lines(const memory::SearchResults& found, const security::Redactor& redactor) {
  const auto print = [&](const std::string& id, const std::string& text) {
    std::string line = security::escape_invisible(redactor.redact(fmt::format("{}  {}", id, text)));
    std::ranges::replace(line, '\n', ' ');
    fmt::print("{}\n", line);
  };
  for (const auto& hit : found.facts) {
    print(hit.item.id, fmt::format("{}: {}", hit.item.subject, hit.item.content));
  }
  for (const auto& hit : found.people) {
    std::string text = hit.item.name;
    for (const memory::Relationship& edge : hit.item.relationships) {
      text += fmt::format("; {} is {} of {}", edge.person, edge.relation, edge.other);
    }
    print(hit.item.id, text);
  }
  for (const auto& hit : found.episodes) {
    const memory::Episode& episode = hit.item;
    print(episode.id, fmt::format("{} {}{}{}", to_iso(*episode.occurred_at).substr(0, 10), episode.speaker,
                                  episode.speaker.empty() ? "" : ": ", episode.content));
  }
}

Async<Result<json::value>> import_through_engine(CommandContext& context, std::string address,
                                                 std::FILE* bundle) {
  net::HttpRequest request{.method = "POST",
                           .url = address + "/memory/import",
                           .headers = {{"X-Engine-Key", context.api_key}},
                           .idle_timeout = std::nullopt};
  for (std::size_t size = std::string::npos; size != request.body.size();) {
    size = request.body.size();
    request.body += app::value_or_throw(co_await memory::read_chunk(bundle));
  }
  const auto response = co_await context.http.fetch(std::move(request));
  if (!response) {
    co_return fail(ErrorCode::unavailable,
                   "cannot reach the Engine that has the brain: " + response.error().message);
  }
  auto body = parse_json(response->body);
  if (body && response->status != 200) {
    co_return fail(ErrorCode::invalid_request, fmt::format("the running Engine refused: {}",
                                                           string_at(object_or_empty(*body), "message")));
  }
  co_return body;
}

Result<json::value> import_bundle(const app::Settings& settings, std::FILE* bundle) {
  CommandContext context(settings);
  observability::LoggingSink sink;
  WorkerPool workers;
  const catalog::Catalog catalog =
      app::value_or_throw(catalog::load_catalog(settings.places.catalog, settings.places.roots));
  app::value_or_throw(app::create_folders(settings.places));
  const auto brain = brain::Brain::open(settings.places.brain, workers, sink);
  if (!brain) {
    const auto address = read_whole_file(settings.places.address_file());
    if (brain.error().code != ErrorCode::conflict || !address) {
      return std::unexpected(brain.error());
    }
    return context.loop.run(import_through_engine(context, *address, bundle));
  }
  // A stopped Engine's address file would mislead a second import that starts meanwhile.
  fs::remove(settings.places.address_file());
  memory::Memory memory(**brain, context.clock, context.redactor, sink,
                        app::memory_options({}, catalog, context.http));
  skills::StoredSkills skills((*brain)->database(), context.secrets);
  memory.add_bundle_section(skills);
  const auto read_chunk = [bundle] { return memory::read_chunk(bundle); };
  return to_json(TRY(context.loop.run(memory.import_bundle(read_chunk))));
}

}  // namespace

void search_memory_command(const app::Settings& settings, const std::string& text, std::size_t limit,
                           const std::optional<std::string>& scope, bool as_json) {
  const json::value options = json::object{{"scope", or_null(scope)}};
  Fields fields(options);
  const std::string scope_name = read_scope(fields);
  app::value_or_throw(fields.check());
  CommandContext context(settings);
  const auto database = open_for_reading(settings.places.brain);
  const memory::MemoryQuery query{
      .text = text, .episodes = limit, .facts = limit, .people = limit, .scope = scope_name};
  std::optional<memory::QueryVector> meaning;
  if (settings.memory.embedding && memory::could_find_anything(*database, query)) {
    const auto embedder = app::make_embedder(context.http, *settings.memory.embedding);
    if (auto vector = context.loop.run(
            embed_query(*database, *embedder, memory::text_to_embed(text, context.redactor)))) {
      meaning = std::move(*vector);
    } else {
      fmt::print(stderr, "engine: searching by keyword alone: {}\n",
                 security::Redactor(context.secrets).redact(vector.error().message));
    }
  }
  const Time now = context.clock.now();
  const memory::SearchResults found =
      memory::search_memory(*database, query, meaning, app::ranking_weights(settings.memory).get(), now);
  if (!as_json) {
    print_lines(found, context.redactor);
    return;
  }
  json::value hits{{"knowledge", to_json(found, memory::Store::knowledge, now)},
                   {"social", to_json(found, memory::Store::social, now)},
                   {"episodes", to_json(found, memory::Store::episodes, now)}};
  context.redactor.redact(hits);
  fmt::print("{}\n", dump(hits));
}

void export_memory_command(const app::Settings& settings, const fs::path& file) {
  const CommandContext context(settings);
  const auto database = open_for_reading(settings.places.brain);
  skills::StoredSkills skills(*database, context.secrets);
  if (file == "-") {
    app::value_or_throw(
        memory::write_bundle(*database, context.redactor, {&skills}, context.clock.now(), stdout));
    return;
  }
  if (fs::exists(file) && (!fs::is_regular_file(file) || fs::equivalent(file, settings.places.brain))) {
    throw app::BootFailure(file.string() + " is the brain, or not a plain file");
  }
  // An earlier export is replaced only once this one is complete.
  const fs::path target = fs::weakly_canonical(fs::absolute(file));
  const memory::DraftFile draft = app::value_or_throw(memory::create_draft_file(target.parent_path()));
  Result<> written =
      memory::write_bundle(*database, context.redactor, {&skills}, context.clock.now(), draft.file.get());
  if (written &&
      (fsync(fileno(draft.file.get())) != 0 || std::rename(draft.path.c_str(), target.c_str()) != 0)) {
    written = memory::bundle_file_failure("write");
  }
  fs::remove(draft.path);
  app::value_or_throw(written);
}

void import_memory_command(const app::Settings& settings, const fs::path& file) {
  const memory::OpenFile opened(file == "-" ? nullptr : std::fopen(file.c_str(), "re"));
  if (file != "-" && !opened) {
    throw app::BootFailure(
        fmt::format("{}: {}", file.string(), memory::bundle_file_failure("read").error().message));
  }
  fmt::print("{}\n", dump(app::value_or_throw(import_bundle(settings, opened ? opened.get() : stdin))));
}

}  // namespace engine::cli
