#include "replay/recorder.hpp"

#include <fmt/format.h>

#include "connectors/connection_store.hpp"
#include "connectors/entry_credentials.hpp"
#include "permissions/rule_store.hpp"
#include "replay/recorded_files.hpp"
#include "withholding/restricted_files.hpp"
#include "workspace/checkpoint_store.hpp"

namespace engine::replay {
namespace {

using Names = std::set<std::string, std::less<>>;

/// The name of the tool that a wrapper runs. Empty for any other tool.
std::string wrapped_by(const catalog::CustomTool& tool) {
  if (const auto* skill = std::get_if<catalog::implementation::Skill>(&tool.implementation)) {
    return catalog::skill_tool_name(skill->name);
  }
  const auto* action = std::get_if<catalog::implementation::Mcp>(&tool.implementation);
  return action != nullptr ? action->server + "." + action->action : "";
}

Names called_tools(const Recording& recording) {
  Names names;
  for (const RecordedTurn& turn : recording.turns) {
    for_each_call(turn.replies, [&](const RecordedCall& call) {
      if (parse_tool_error(call.result.error).reason != Reason::unknown_tool) {
        names.insert(call.name);
      }
    });
  }
  return names;
}

/// The catalog's agents that the task's turns name or delegate to.
std::vector<RecordedAgent> agents_of(const Recording& recording, const catalog::Catalog& catalog) {
  Names names;
  for (const RecordedTurn& turn : recording.turns) {
    names.emplace(string_at(turn.request, "agent"));
    for_each_call(turn.replies, [&](const RecordedCall& call) {
      if (call.name == "delegate") {
        names.emplace(call.input.contains("agent") ? string_at(call.input, "agent") : catalog::default_agent);
      }
    });
  }
  std::vector<RecordedAgent> agents;
  for (const auto& [name, agent] : catalog.agents) {
    if (names.contains(name)) {
      agents.push_back({name, agent.model, prompt_digest(agent.system_prompt)});
    }
  }
  return agents;
}

/// Takes the stored definitions of the tools that are `used`, and adds to those the tools that they run.
void read_definitions(brain::Database& database, Recording& recording, Names& used) {
  recording.tools.clear();
  recording.skills.clear();
  for (brain::Rows rows = database.query("SELECT name, definition FROM custom_tools ORDER BY name");
       rows.next();) {
    if (used.contains(rows.view(0))) {
      recording.tools.push_back(parse_stored_json(rows.view(1)));
      used.insert(
          wrapped_by(catalog::parse_custom_tool(recording.tools.back()).value_or(catalog::CustomTool())));
    }
  }
  for (brain::Rows rows = database.query("SELECT name, definition FROM custom_skills ORDER BY name");
       rows.next();) {
    if (used.contains(catalog::skill_tool_name(rows.view(0)))) {
      recording.skills.push_back(parse_stored_json(rows.view(1)));
    }
  }
}

/// A variable that it names may be unset here. The credentials that are written into it still count then.
connectors::ServerEntry entry_of(const connectors::ConnectionRecord& connection,
                                 const sandbox::Environment& variables) {
  auto expanded = connectors::parse_server_entry(connection.entry, "", &variables);
  return expanded ? std::move(*expanded)
                  : connectors::parse_server_entry(connection.entry, "", nullptr)
                        .value_or(connectors::ServerEntry());
}

/// Also holds the credentials of every connection.
void read_connectors(const RecordedEngine& engine, Recording& recording, const Names& used) {
  const Clock clock;
  const connectors::ConnectionStore store(engine.database, clock, engine.fernet);
  for (const connectors::ConnectionRecord& connection : store.read_all()) {
    const connectors::ServerEntry entry = entry_of(connection, engine.variables);
    for (const auto& values :
         {connectors::credentials_in(entry), connectors::credentials_in(connection.account)}) {
      std::ranges::for_each(values, std::bind_front(&security::Secrets::add, &engine.secrets));
    }
    const connectors::Offer offer = store.load_offer(connection.ref_id).value_or(connectors::Offer());
    const std::string prefix = connection.server_name + ".";
    for (auto name = used.lower_bound(prefix); name != used.end() && name->starts_with(prefix); ++name) {
      // The tools for a server's resources and prompts are not in its own list, and only read.
      RecordedConnectorTool tool{.server = connection.server_name,
                                 .name = name->substr(prefix.size()),
                                 .input_schema = {{"type", "object"}},
                                 .declared_read_only = true,
                                 .read_only = true,
                                 .in_catalog = engine.catalog.mcp_servers.contains(connection.server_name)};
      if (const auto remote = std::ranges::find(offer.tools, tool.name, &connectors::RemoteTool::name);
          remote != offer.tools.end()) {
        tool.input_schema = remote->input_schema;
        tool.declared_read_only = remote->read_only;
        tool.read_only = remote->read_only && entry.trusted;
      }
      recording.connector_tools.push_back(std::move(tool));
    }
  }
}

/// A secret that cannot be read cannot be masked either.
Result<> hold_stored_secrets(const RecordedEngine& engine) {
  constexpr std::string_view signing_prefix = "whsec_";
  for (brain::Rows rows = engine.database.query(R"(
      SELECT name, sealed FROM secrets UNION ALL SELECT id, sealed FROM webhooks
      UNION ALL SELECT server_name, sealed FROM connections)");
       rows.next();) {
    const auto value = engine.fernet.decrypt(rows.view(1));
    if (!value) {
      return fail(
          ErrorCode::validation_failed,
          fmt::format("the encryption key does not open the stored credentials of {}, so they could not be "
                      "masked: set AD_ENCRYPTION_KEY as the Engine has it",
                      rows.view(0)));
    }
    engine.secrets.add(*value);
    if (value->starts_with(signing_prefix)) {
      engine.secrets.add(value->substr(signing_prefix.size()));
    }
  }
  return {};
}

Result<Recording> masked(const Recording& recording, const security::Redactor& redactor) {
  json::value document = to_json(recording);
  redactor.redact(document);
  redactor.secrets().mask_disguised(document);
  return parse_recording(dump(document));
}

}  // namespace

Result<Recording> record(const RecordedEngine& engine, const std::string& task_id,
                         std::vector<fs::path> included, Notes& notes) {
  // While this query is open, all others see the same state of the brain, although the Engine may be writing.
  brain::Rows snapshot = engine.database.query("SELECT 1 FROM tasks");
  snapshot.next();
  const auto task = journal::TaskStore(engine.database).find(task_id);
  if (!task) {
    return journal::no_such_task(task_id);
  }
  Recording recording{.version = recording_version,
                      .task_id = task_id,
                      .task_created_at = to_iso(task->created_at),
                      .recorded_at = to_iso(Clock().now()),
                      .roots = {engine.roots.begin(), engine.roots.end()},
                      .turns = read_turns(engine.database, *task, notes)};
  if (recording.turns.empty()) {
    return fail(ErrorCode::conflict, "the task has no turn that has ended");
  }
  recording.agents = agents_of(recording, engine.catalog);
  Names used = called_tools(recording);
  for (const auto& [name, tool] : engine.catalog.tools) {
    if (used.contains(name)) {
      used.insert(wrapped_by(*tool));
    }
  }
  read_definitions(engine.database, recording, used);
  TRY(hold_stored_secrets(engine));
  read_connectors(engine, recording, used);
  withholding::RestrictedFiles(engine.roots, engine.secrets).refresh();

  const security::Redactor redactor(engine.secrets);
  add_files(recording,
            {workspace::CheckpointStore(engine.database).in_range({.task = task->key}), engine.checkpoints,
             std::move(included)},
            redactor, notes);
  return masked(recording, redactor);
}

bool has_changed_since(const fs::path& catalog, const Recording& recording) {
  const Time start = parse_iso(recording.turns.front().started_at).value_or(Time());
  const auto is_newer = [&](const fs::path& path) {
    std::error_code unreadable;
    const auto written = fs::last_write_time(path, unreadable);
    return !unreadable && std::chrono::file_clock::to_sys(written) > start;
  };
  std::error_code unreadable;
  // A folder is written too when a file is removed from it.
  bool has_changed = is_newer(catalog);
  for (fs::recursive_directory_iterator
           entry(catalog, fs::directory_options::skip_permission_denied, unreadable),
       end;
       entry != end && !has_changed; entry.increment(unreadable)) {
    if (entry->path().filename() == ".git") {
      entry.disable_recursion_pending();
    } else {
      has_changed = is_newer(entry->path());
    }
  }
  return has_changed;
}

bool update_from(brain::Database& database, Recording& recording) {
  const auto task = journal::TaskStore(database).find(recording.task_id);
  if (!task || to_iso(task->created_at) != recording.task_created_at) {
    return false;
  }
  Names used = called_tools(recording);
  // A tool of the catalog may run one of these.
  for (const json::value& skill : recording.skills) {
    used.insert(catalog::skill_tool_name(string_at(object_or_empty(skill), "name")));
  }
  read_definitions(database, recording, used);
  for (const permissions::StoredRule& rule : permissions::RuleStore(database).all()) {
    if (rule.task_id.value_or(task->id) == task->id && to_iso(rule.created_at) > recording.recorded_at) {
      recording.turns.front().rules.push_back({std::string(name_of(rule.effect)), rule.rule});
    }
  }
  return true;
}

}  // namespace engine::replay
