#include "base/text.hpp"
#include "server/redacted_response.hpp"
#include "server/request_fields.hpp"
#include "server/routes/routes.hpp"
#include "service/service.hpp"

namespace engine::server {
namespace {

json::object describe(const permissions::StoredRule& stored) {
  return {{"id", stored.id},
          {"effect", name_of(stored.effect)},
          {"rule", stored.rule},
          {"task_id", or_null(stored.task_id)},
          {"created_at", to_iso(stored.created_at)}};
}

Async<Result<Response>> list_rules(service::Service& service, const security::Redactor& redactor,
                                   Request& request) {
  const auto task_id = request.parameter("task_id");
  json::array rules;
  for (const permissions::StoredRule& stored : service.stored_rules()) {
    if (!task_id || !stored.task_id || stored.task_id == task_id) {
      rules.push_back(describe(stored));
    }
  }
  co_return payload_response(std::move(rules), redactor);
}

struct WantedRule {
  permissions::Effect effect;
  std::string rule;
  std::optional<std::string> task_id;
};

Result<WantedRule> read_wanted_rule(const json::value& body) {
  Fields fields(body);
  fields.required_string("effect");
  const auto effect =
      fields.one_of("effect", {"allow", "ask", "deny"}).and_then(enum_named<permissions::Effect>);
  const std::string rule(trim(fields.required_string("rule")));
  const auto task_id = read_id(fields, "task_id");
  TRY(fields.check());
  if (const auto parsed = permissions::parse_rule(effect.value(), rule, ""); !parsed) {
    return fail(ErrorCode::validation_failed, "`rule`: " + parsed.error().message, {{"field", "rule"}});
  }
  return WantedRule{effect.value(), rule, task_id};
}

Async<Result<Response>> add_rule(service::Service& service, Request& request) {
  const auto [effect, rule, task_id] = CO_TRY(co_await request.read_body(read_wanted_rule));
  co_return json_response(describe(CO_TRY(service.store_rule(effect, rule, task_id))));
}

Async<Result<Response>> delete_rule(service::Service& service, Request& request) {
  const std::string& id = request.parameters.at("id");
  CO_TRY(service.revoke_rule(id));
  co_return json_response({{"status", "deleted"}, {"id", id}});
}

}  // namespace

void add_rule_routes(Routes& routes, service::Service& service, const security::Redactor& redactor) {
  routes.push_back({"GET", "/permissions/rules", with(list_rules, service, redactor)});
  routes.push_back({"POST", "/permissions/rules", with(add_rule, service)});
  routes.push_back({"DELETE", "/permissions/rules/{id}", with(delete_rule, service)});
}

}  // namespace engine::server
