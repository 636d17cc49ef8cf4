#include "connectors/mcp/requests.hpp"

#include <set>

#include <fmt/format.h>

#include "base/off_loop.hpp"

namespace engine::connectors::mcp {

namespace {

Async<json::object> ask(json::object params, const CallOptions& options) {
  if (options.caller == nullptr || options.stop.stop_requested()) {
    co_return json::object{{"action", "cancel"}};
  }
  co_return co_await options.caller->elicit(std::move(params), options.stop);
}

/// Puts what an `input_required` result asks for into the next round's parameters.
Async<Outcome<>> supply_input(const json::object& result, json::object& params, const CallOptions& options) {
  json::object responses;
  for (const auto& [key, value] : object_at(result, "inputRequests")) {
    const json::object& request = object_or_empty(value);
    if (const std::string_view method = string_at(request, "method"); method != "elicitation/create") {
      co_return fault(FaultKind::rejected,
                      fmt::format("it needs {}, which the Engine does not offer", excerpt_of(method)));
    }
    json::object response = co_await ask(object_at(request, "params"), options);
    responses[key] = std::move(response);
  }
  params.erase("inputResponses");
  params.erase("requestState");
  if (!responses.empty()) {
    params["inputResponses"] = std::move(responses);
  }
  if (const json::value* state = result.if_contains("requestState"); state != nullptr && !state->is_null()) {
    params["requestState"] = *state;
  }
  co_return Outcome<>{};
}

/// Tries to remove the cause of a refusal, and returns whether the request should be sent again.
Async<bool> remedy(const Fault& refusal, const CallOptions& options) {
  if (refusal.code == rpc_code::unsupported_version) {
    co_return lists_version(array_at(refusal.data, "supported"), modern_version);
  }
  if (refusal.code != rpc_code::url_elicitation_required) {
    co_return false;
  }
  const json::array& visits = array_at(refusal.data, "elicitations");
  for (const json::value& visit : visits) {
    if (string_at(co_await ask(object_or_empty(visit), options), "action") != "accept") {
      co_return false;
    }
  }
  co_return !visits.empty();
}

}  // namespace

Async<Outcome<json::object>> complete_request(Session& session, std::string method, json::object params,
                                              CallOptions options) {
  bool remedied = false;
  for (int round = 0; round <= max_input_rounds; ++round) {
    if (options.stop.stop_requested()) {
      co_return fault(FaultKind::stopped, "the call was cancelled");
    }
    auto result = co_await session.request(method, params, options);
    if (!result) {
      if (std::exchange(remedied, true) || !co_await remedy(result.error(), options)) {
        co_return result;
      }
      continue;
    }
    const std::string_view type = string_at(*result, "resultType");
    if (type.empty() || type == "complete") {
      co_return result;
    }
    if (type != "input_required") {
      co_return fault(FaultKind::garbled,
                      fmt::format("its result is of the unknown type {}", excerpt_of(type)), true);
    }
    CO_TRY(co_await supply_input(*result, params, options));
  }
  co_return fault(FaultKind::rejected,
                  fmt::format("it still wanted input after {} rounds", max_input_rounds));
}

Async<Outcome<json::array>> list_all(Session& session, std::string method, std::string key,
                                     CallOptions options) {
  json::array items;
  json::object params;
  std::set<std::string> cursors;
  std::size_t bytes = 0;
  for (int page = 0; page < max_pages && bytes <= max_message_bytes; ++page) {
    json::object result = CO_TRY(co_await complete_request(session, method, params, options));
    json::value found = std::move(result[key]);
    const json::value* cursor = result.if_contains("nextCursor");
    const bool is_last = cursor == nullptr || cursor->is_null();
    if (!is_last) {
      bytes +=
          co_await off_loop(bounded_size(found), [&] { return dump(found).size() + dump(result).size(); });
    }
    if (json::array* listed = found.if_array()) {
      std::ranges::move(*listed, std::back_inserter(items));
    }
    if (is_last) {
      co_return items;
    }
    if (!cursors.insert(dump(*cursor)).second) {
      co_return fault(FaultKind::garbled,
                      fmt::format("its {} repeats a cursor, so it would never end", method));
    }
    params["cursor"] = *cursor;
  }
  co_return fault(FaultKind::garbled, fmt::format("its {} has more than {} pages or {} MiB", method,
                                                  max_pages, max_message_bytes >> 20));
}

Async<> listen_for_changes(std::shared_ptr<Session> session) {
  using namespace std::chrono_literals;
  const json::object params{{"notifications", json::object{{"toolsListChanged", true}}}};
  for (Duration pause = 1s; pause <= 16s; pause *= 2) {
    const auto started = std::chrono::steady_clock::now();
    const auto ended = co_await session->request("subscriptions/listen", params, {.timeout = std::nullopt});
    if (!session->is_open() || (!ended && ended.error().kind != FaultKind::connection)) {
      co_return;
    }
    if (std::chrono::steady_clock::now() - started > 30s) {
      pause = 1s;
    }
    co_await sleep_for(pause);
    if (session->is_open() && session->on_notice) {
      session->on_notice("notifications/tools/list_changed");
    }
  }
}

}  // namespace engine::connectors::mcp
