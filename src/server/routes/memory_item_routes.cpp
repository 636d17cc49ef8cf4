#include <limits>
#include <map>

#include <fmt/format.h>

#include "base/text.hpp"
#include "memory/item_json.hpp"
#include "memory/listing.hpp"
#include "memory/profile.hpp"
#include "recall/corrections/correction.hpp"
#include "server/redacted_response.hpp"
#include "server/request_fields.hpp"
#include "server/routes/routes.hpp"

namespace engine::server {
namespace {

constexpr std::int64_t default_item_page = 50;
constexpr std::int64_t max_item_page = 1000;

/// The stores check this too, but only after work that grows with the text.
void check_label(Fields& fields, std::string_view name, std::string_view label) {
  if (trim(label).size() > memory::max_memory_label_bytes) {
    fields.reject(name, fmt::format("is longer than {} bytes", memory::max_memory_label_bytes),
                  ErrorCode::too_large);
  }
}

/// An episode that names a task is stored as that task's own messages are.
Result<> follow_task(memory::Episode& episode, const MemoryAccess& of_task) {
  std::string& scope = episode.provenance.scope;
  if (!of_task.store) {
    return invalid_field("task_id", "names a task that has storing turned off", ErrorCode::conflict);
  }
  if (scope.empty()) {
    scope = of_task.scope;
  } else if (!of_task.scope.empty() && scope != of_task.scope) {
    return invalid_field("scope", fmt::format("must be that of the task, `{}`", of_task.scope),
                         ErrorCode::conflict);
  }
  return {};
}

Result<std::vector<memory::Episode>> read_episodes(const json::value& body) {
  const std::span<const json::value> given =
      body.is_array() ? std::span(body.get_array().data(), body.get_array().size()) : std::span(&body, 1);
  std::vector<memory::Episode> episodes;
  for (const json::value& value : given) {
    Fields fields(value, body.is_array() ? fmt::format("[{}]", episodes.size()) : "");
    episodes.push_back(memory::episode_from(fields));
    TRY(fields.check());
  }
  return episodes;
}

Async<Result<Response>> add_episodes(memory::Memory& memory, journal::Journal& journal, Request& request) {
  std::vector<memory::Episode> episodes = CO_TRY(co_await request.read_body(read_episodes));
  std::map<std::string, MemoryAccess> access_by_task{{"", {}}};
  TimeSlice slice;
  for (memory::Episode& episode : episodes) {
    const auto [access, is_new] = access_by_task.try_emplace(episode.task_id);
    if (const auto task = is_new ? journal.tasks.find(episode.task_id) : std::nullopt) {
      access->second = task->memory;
    }
    CO_TRY(follow_task(episode, access->second));
    co_await slice.yield_if_spent();
  }
  std::vector<std::string> ids = CO_TRY(co_await memory.add_episodes(std::move(episodes)));
  co_return co_await off_loop(ids.size() * sizeof(std::string), [&] {
    json::object body;
    body["ids"] = json::value_from(std::exchange(ids, {}));
    return json_response(std::move(body));
  });
}

memory::Fact read_new_fact(Fields& fields) {
  memory::Fact fact = memory::fact_from(fields);
  check_label(fields, "subject", fact.subject);
  check_label(fields, "attribute", fact.attribute);
  check_label(fields, "value", fact.value);
  return fact;
}

Async<Result<Response>> add_fact(memory::Memory& memory, Request& request) {
  memory::Fact fact = CO_TRY(co_await read_fields(request, read_new_fact));
  const auto prepared = co_await memory.prepare(memory::heading_of(fact), fact.content);
  co_await memory.pass_gate();
  const memory::StoredFact stored = CO_TRY(memory.knowledge().store(std::move(fact)));
  // A duplicate keeps the content that a model gave it.
  if (!stored.merged && memory.profile().awaits(stored.fact)) {
    memory.profile().add_content_of(stored.fact);
  }
  json::object item = memory::with_scope(to_json(stored.fact, memory.now()), stored.fact.provenance);
  item["merged"] = stored.merged;
  item["replaced"] = json::value_from(stored.replaced);
  co_return json_response(std::move(item));
}

Async<Result<Response>> reopen_fact(memory::Memory& memory, Request& request) {
  const std::string& id = request.parameters["id"];
  co_await memory.pass_gate();
  if (!memory.knowledge().reopen(id)) {
    co_return fail(ErrorCode::not_found, "there is no such fact: " + id);
  }
  const memory::Fact fact = memory.knowledge().find(id).value();
  co_return json_response(memory::with_scope(to_json(fact, memory.now()), fact.provenance));
}

Result<memory::Person> person_from(const json::value& body) {
  Fields fields(body);
  memory::Person person{.name = fields.required_string("name"), .provenance = {.scope = read_scope(fields)}};
  check_label(fields, "name", person.name);
  for (std::string& alias : fields.strings("aliases").value_or(std::vector<std::string>())) {
    check_label(fields, "aliases", alias);
    person.aliases.push_back({.name = std::move(alias)});
  }
  if (const json::array* relationships = fields.array("relationships")) {
    for (const json::value& value : *relationships) {
      Fields given(value, "relationships");
      person.relationships.push_back(
          {.relation = given.required_string("relation"), .other = given.required_string("other")});
      check_label(given, "other", person.relationships.back().other);
      fields.adopt(given);
    }
  }
  if (person.aliases.size() + person.relationships.size() > 100) {
    fields.reject("aliases", "and `relationships` must have at most 100 entries between them");
  }
  return fields.result(std::move(person));
}

Async<Result<Response>> add_person(memory::Memory& memory, Request& request) {
  const memory::Person person = CO_TRY(co_await request.read_body(person_from));
  co_await memory.pass_gate();
  const memory::Person stored = CO_TRY(memory.people().add_with_relationships(person));
  co_return json_response(memory::with_scope(to_json(stored), stored.provenance));
}

/// Calls `read` on a worker, and masks and encodes what it gives there too.
Async<Result<Response>> respond_with(journal::Journal& journal,
                                     std::function<Result<json::value>(brain::Database&)> read) {
  co_return co_await journal.brain.read([&](brain::Database& reader) -> Result<Response> {
    json::value body = TRY(read(reader));
    return redacted_response(std::move(body), journal.redactor.for_memory());
  });
}

Async<Result<Response>> list_items(memory::Store store, memory::Memory& memory, journal::Journal& journal,
                                   Request& request) {
  const auto limit = CO_TRY(request.integer_parameter("limit", 1, max_item_page));
  const auto cursor =
      CO_TRY(request.integer_parameter("cursor", 0, std::numeric_limits<std::int64_t>::max()));
  const json::value parameters = json::value_from(request.parameters);
  Fields fields(parameters);
  const memory::ListFilter filter = memory::read_list_filter(fields, store);
  CO_TRY(fields.check());
  const auto read = [&, now = memory.now()](brain::Database& reader) -> Result<json::value> {
    memory::ItemPage page = memory::list_items(
        reader, filter, static_cast<std::size_t>(limit.value_or(default_item_page)), cursor, now);
    json::object body;
    body["items"] = std::move(page.items);
    body["next_cursor"] = page.next ? json::value(std::to_string(*page.next)) : json::value();
    return json::value(std::move(body));
  };
  co_return co_await respond_with(journal, read);
}

/// The item that the path names, with the members of `more`.
Async<Result<Response>> show_item(memory::Store store, json::object more, memory::Memory& memory,
                                  journal::Journal& journal, Request& request) {
  const auto read = [&, now = memory.now()](brain::Database& reader) -> Result<json::value> {
    json::object item = TRY(memory::read_item(reader, store, request.parameters.at("id"), now));
    item.insert(more.begin(), more.end());
    return json::value(std::move(item));
  };
  co_return co_await respond_with(journal, read);
}

Result<json::value> take_patch(json::value& body) {
  // A fact has two texts, and escapes make them longer as JSON.
  if (dump(body).size() > 4 * memory::max_memory_text_bytes) {
    return fail(ErrorCode::too_large,
                "A text in memory may have at most 1 MiB, and a correction 4 MiB in all");
  }
  return std::move(body);
}

Async<Result<Response>> correct_item(memory::Store store, memory::Memory& memory, journal::Journal& journal,
                                     Request& request) {
  json::value body = CO_TRY(co_await request.read_body(take_patch));
  const recall::Correction correction = CO_TRY(
      co_await recall::correct_item(memory, journal, store, request.parameters.at("id"), std::move(body)));
  json::object more{{"changed", json::value_from(correction.changed)},
                    {"left", json::value_from(correction.left)}};
  co_return co_await show_item(store, std::move(more), memory, journal, request);
}

Async<Result<Response>> list_scopes(journal::Journal& journal, Request& /*request*/) {
  const auto read = [](brain::Database& reader) -> Result<json::value> {
    return json::value(memory::list_scopes(reader));
  };
  co_return co_await respond_with(journal, read);
}

}  // namespace

void add_memory_item_routes(Routes& routes, memory::Memory& memory, journal::Journal& journal) {
  using enum memory::Store;
  const auto listing = [&](memory::Store store) {
    return with(std::bind_front(list_items, store), memory, journal);
  };
  const auto showing = [&](memory::Store store) {
    return with(std::bind_front(show_item, store, json::object()), memory, journal);
  };
  const auto correcting = [&](memory::Store store) {
    return with(std::bind_front(correct_item, store), memory, journal);
  };
  routes.insert(routes.end(), {
                                  {"POST", "/memory/episodes", with(add_episodes, memory, journal)},
                                  {"POST", "/memory/knowledge", with(add_fact, memory)},
                                  {"POST", "/memory/knowledge/{id}/reopen", with(reopen_fact, memory)},
                                  {"POST", "/memory/social", with(add_person, memory)},
                                  {"GET", "/memory/scopes", with(list_scopes, journal)},
                                  {"GET", "/memory/episodes", listing(episodes)},
                                  {"GET", "/memory/knowledge", listing(knowledge)},
                                  {"GET", "/memory/social", listing(social)},
                                  {"GET", "/memory/episodes/{id}", showing(episodes)},
                                  {"GET", "/memory/knowledge/{id}", showing(knowledge)},
                                  {"GET", "/memory/social/{id}", showing(social)},
                                  {"PATCH", "/memory/episodes/{id}", correcting(episodes)},
                                  {"PATCH", "/memory/knowledge/{id}", correcting(knowledge)},
                                  {"PATCH", "/memory/social/{id}", correcting(social)},
                              });
}

}  // namespace engine::server
