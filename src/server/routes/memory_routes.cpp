#include "memory/item_json.hpp"
#include "memory/memory.hpp"
#include "memory/profile.hpp"
#include "recall/forgetting/eraser.hpp"
#include "server/redacted_response.hpp"
#include "server/request_fields.hpp"
#include "server/routes/erasure.hpp"
#include "server/routes/routes.hpp"

namespace engine::server {
namespace {

constexpr std::uint64_t max_bundle_bytes = std::uint64_t{4} << 30U;

Result<memory::MemoryQuery> read_memory_query(const json::value& body, memory::Store store) {
  Fields fields(body);
  memory::MemoryQuery query{.text = fields.required_string("query"),
                            .as_of = memory::time_from(fields, "as_of"),
                            .scope = read_scope(fields)};
  const auto limit = static_cast<std::size_t>(fields.integer("limit", 1, 100).value_or(20));
  query.episodes = store == memory::Store::episodes ? limit : 0;
  query.facts = store == memory::Store::knowledge ? limit : 0;
  query.people = store == memory::Store::social ? limit : 0;
  if (const auto mode = fields.one_of("mode", {"hybrid", "keyword", "vector"}); mode && mode != "hybrid") {
    query.mode = mode == "keyword" ? memory::SearchMode::keyword : memory::SearchMode::vector;
  }
  query.explain = fields.flag("explain").value_or(false);
  return fields.result(std::move(query));
}

Async<Result<Response>> search(memory::Store store, memory::Memory& memory,
                               const security::Redactor& redactor, Request& request) {
  auto query = CO_TRY(
      co_await request.read_body([&](const json::value& body) { return read_memory_query(body, store); }));
  const memory::SearchResults found = co_await memory.search(std::move(query));
  Response response = redacted_response(to_json(found, store, memory.now()), redactor.for_memory());
  // The body is a bare list, which has no place for this.
  if (found.degraded) {
    response.headers.emplace_back("X-Memory-Degraded", "true");
  }
  co_return response;
}

Async<Result<Response>> forget(std::vector<memory::ItemKind> kinds, recall::Eraser& eraser,
                               Request& request) {
  const std::string& id = request.parameters["id"];
  const auto is_dry_run = CO_TRY(read_dry_run(request));
  recall::ForgetRequest wanted{.ids = {id}, .kinds = std::move(kinds), .is_dry_run = is_dry_run};
  recall::Changes changes = CO_TRY(co_await eraser.forget(std::move(wanted)));
  co_return co_await erasure_response(std::move(changes), "id", id, is_dry_run);
}

Result<std::string> scope_in_query(const Request& request) {
  const json::value parameters = json::value_from(request.parameters);
  Fields fields(parameters);
  std::string scope = read_scope(fields);
  return fields.result(std::move(scope));
}

json::object soul_json(memory::Memory& memory, std::string_view scope) {
  return memory::with_profile(to_json(memory.soul().current(scope)), memory.profile().entries(scope));
}

Async<Result<Response>> get_soul(bool is_full, memory::Memory& memory, const security::Redactor& redactor,
                                 Request& request) {
  const std::string scope = CO_TRY(scope_in_query(request));
  json::value soul = is_full ? memory.full_soul(scope) : soul_json(memory, scope);
  co_return redacted_response(std::move(soul), redactor.for_memory());
}

/// The parts are put together with the stored soul only once the body has been read, since that may change
/// meanwhile.
Result<json::value> take_soul_parts(const json::value& body) {
  if (object_or_empty(body).contains("scope")) {
    return invalid_field("scope", "belongs in the query, as in ?scope=work");
  }
  TRY(memory::check_soul_size(body));
  Fields fields(body);
  json::object given;
  for (const std::string_view part : {"identity", "values", "patterns", "profile"}) {
    if (const json::value* value = fields.find(part)) {
      given[part] = *value;
    }
  }
  return fields.result(json::value(std::move(given)));
}

Async<Result<Response>> put_soul(memory::Memory& memory, Request& request) {
  const json::value body = CO_TRY(co_await request.read_body(take_soul_parts));
  const std::string scope = CO_TRY(scope_in_query(request));
  co_await memory.pass_gate();
  const memory::Soul soul = CO_TRY(memory::soul_from_json(body, memory.soul().current(scope)));
  auto profile = CO_TRY(memory::wanted_profile_from(body));
  CO_TRY(memory.profile().replace_with_soul(soul, std::move(profile), scope));
  co_return json_response(soul_json(memory, scope));
}

Async<Result<Response>> get_status(memory::Memory& memory, const security::Redactor& redactor,
                                   Request& /*request*/) {
  json::value embedding;
  if (const auto status = memory.embedding_status()) {
    embedding = {
        {"model", status->model},
        {"pending", status->pending},
        {"problem", status->problem ? json::value(redactor.redact(*status->problem)) : json::value()}};
  }
  co_return json_response(json::object{{"embedding", std::move(embedding)}});
}

Async<std::string> next_chunk(std::FILE* file, std::stop_token /*client_gone*/) {
  co_return (co_await memory::read_chunk(file)).value();
}

Async<Result<Response>> export_bundle(memory::Memory& memory, Request& /*request*/) {
  auto bundle = CO_TRY(co_await memory.export_bundle());
  const std::shared_ptr<std::FILE> file = std::move(bundle);
  co_return Response{
      .headers = {{"Content-Type", "application/json"}},
      .stream = [file](std::stop_token stop) { return next_chunk(file.get(), std::move(stop)); },
      .file = file};
}

Async<Result<Response>> import_bundle(memory::Memory& memory, Request& request) {
  auto imported = co_await memory.import_bundle([&] { return request.client->read_some(max_bundle_bytes); });
  const memory::ImportReport report = CO_TRY(std::move(imported));
  co_return json_response(to_json(report));
}

}  // namespace

void add_memory_routes(Routes& routes, memory::Memory& memory, recall::Eraser& eraser,
                       const security::Redactor& redactor) {
  const auto searching = [&](memory::Store store) {
    return with(std::bind_front(search, store), memory, redactor);
  };
  const auto forgetting = [&](std::vector<memory::ItemKind> kinds) {
    return with(std::bind_front(forget, std::move(kinds)), eraser);
  };
  routes.insert(
      routes.end(),
      {
          {"POST", "/memory/episodes/search", searching(memory::Store::episodes)},
          {"POST", "/memory/knowledge/search", searching(memory::Store::knowledge)},
          {"POST", "/memory/social/search", searching(memory::Store::social)},
          {"DELETE", "/memory/episodes/{id}", forgetting({memory::ItemKind::episode})},
          {"DELETE", "/memory/knowledge/{id}", forgetting({memory::ItemKind::fact})},
          {"DELETE", "/memory/social/{id}",
           forgetting({memory::ItemKind::person, memory::ItemKind::alias, memory::ItemKind::relationship})},
          {"DELETE", "/memory/soul/{id}", forgetting({memory::ItemKind::soul_change})},
          {"GET", "/memory/soul", with(std::bind_front(get_soul, false), memory, redactor)},
          {"GET", "/memory/soul/full", with(std::bind_front(get_soul, true), memory, redactor)},
          {"PUT", "/memory/soul", with(put_soul, memory)},
          {"GET", "/memory/status", with(get_status, memory, redactor)},
          {"GET", "/memory/export", with(export_bundle, memory)},
          {"POST", "/memory/import", with(import_bundle, memory)},
      });
}

}  // namespace engine::server
