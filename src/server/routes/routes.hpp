#pragma once

// Each function adds one group of routes to the table. The services must outlive the server.

#include "base/files.hpp"
#include "server/http.hpp"

// clang-format off
namespace engine { class EventSink; class WorkerPool; }
namespace engine::brain { class Brain; class DiskReserve; }
namespace engine::connectors { class Connectors; }
namespace engine::journal { struct Journal; }
namespace engine::learning { class LearningCentre; }
namespace engine::memory { class Memory; }
namespace engine::observability { class Metrics; class Telemetry; }
namespace engine::permissions { class Policy; }
namespace engine::recall { class Eraser; }
namespace engine::rewind { class Differ; }
namespace engine::sandbox { class Jobs; }
namespace engine::security { class Redactor; }
namespace engine::service { class CatalogReloader; class Service; class Status; }
namespace engine::skills { class CustomTools; class Rpc; class SkillLibrary; }
namespace engine::tools { class ToolRegistry; }
namespace engine::vault { class Vault; }
namespace engine::webhooks { class Webhooks; }
// clang-format on

namespace engine::server {

class ApiKey;
class Tokens;

/// /execute, with its replay, cancel and steer routes.
void add_turn_routes(Routes& routes, service::Service& service);
void add_ag_ui_route(Routes& routes, service::Service& service, WorkerPool& workers);
/// /ai-sdk/chat, with a chat's stream and its messages.
void add_ai_sdk_routes(Routes& routes, service::Service& service, WorkerPool& workers);
/// /hitl: approvals and questions.
void add_hitl_routes(Routes& routes, service::Service& service, const security::Redactor& redactor);
/// /permissions/rules.
void add_rule_routes(Routes& routes, service::Service& service, const security::Redactor& redactor);
void add_secret_routes(Routes& routes, vault::Vault& vault);
void add_webhook_routes(Routes& routes, webhooks::Webhooks& webhooks);
/// /tokens: making and revoking tokens for one task.
void add_token_routes(Routes& routes, Tokens& tokens, service::Service& service);
/// /tasks: reading, forking and deleting conversations.
void add_task_routes(Routes& routes, service::Service& service, const security::Redactor& redactor);
void add_rewind_route(Routes& routes, service::Service& service, const security::Redactor& redactor);
void add_context_route(Routes& routes, service::Service& service, const security::Redactor& redactor,
                       WorkerPool& workers);
void add_diff_route(Routes& routes, rewind::Differ& differ, WorkerPool& workers);

/// /memory: searching, forgetting, the soul, export and import.
void add_memory_routes(Routes& routes, memory::Memory& memory, recall::Eraser& eraser,
                       const security::Redactor& redactor);
/// /memory: adding, listing, reading and correcting items.
void add_memory_item_routes(Routes& routes, memory::Memory& memory, journal::Journal& journal);
/// /feedback and /admin/learning/run.
void add_learning_routes(Routes& routes, learning::LearningCentre& learning,
                         const security::Redactor& redactor);

/// /agents and /admin/reload-catalog.
void add_catalog_routes(Routes& routes, service::CatalogReloader& reloader);
void add_skill_routes(Routes& routes, skills::SkillLibrary& skills, const security::Redactor& redactor);
/// /tools and /rpc.
void add_tool_routes(Routes& routes, const tools::ToolRegistry& registry, skills::CustomTools& tools,
                     skills::Rpc& rpc, const security::Redactor& redactor);

inline constexpr std::string_view oauth_callback_path = "/assets/oauth/callback";
/// /assets: MCP servers, connections to them, and the OAuth callback.
void add_asset_routes(Routes& routes, connectors::Connectors& connectors);

void add_job_routes(Routes& routes, service::Service& service, const sandbox::Jobs& jobs,
                    const security::Redactor& redactor);
/// /files: storing, reading, listing and deleting in the allowed roots.
void add_file_routes(Routes& routes, const std::vector<fs::path>& roots, WorkerPool& workers,
                     permissions::Policy& policy, const security::Redactor& redactor);
void add_backup_route(Routes& routes, brain::Brain& brain, WorkerPool& workers, EventSink& sink);

/// The limits on how long a replaced key stays valid.
struct OverlapBounds {
  std::int64_t min_seconds;
  std::int64_t max_seconds;
};
/// /admin/rotate-key.
void add_key_route(Routes& routes, ApiKey& key, OverlapBounds bounds, brain::Brain& brain, EventSink& sink);

/// /health says `ok` whenever the Engine can answer at all. A supervisor would otherwise restart the Engine,
/// which does not fix a failing provider.
void add_health_route(Routes& routes, const service::Status& status);
/// /observability/query, /usage and /metrics.
void add_observability_routes(Routes& routes, observability::Telemetry& telemetry, brain::Brain& brain,
                              const security::Redactor& redactor, const service::Status& status);

// The rest act on the routes that are in the table already, so call them last.

/// /openapi.json describes each route from the files in openapi/. The document is built on request.
void add_openapi_route(Routes& routes, WorkerPool& workers);
/// Lets every DELETE route use the brain's reserve, so that it works on a full disk.
void open_reserve_for_deletes(Routes& routes, brain::DiskReserve& reserve);
/// Makes every route count its responses.
void count_requests(Routes& routes, observability::Metrics& metrics);

}  // namespace engine::server
