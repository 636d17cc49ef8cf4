// cli/ exists to provide the `engine` command: serving, the terminal client, the doctor and operator tools.
// CLI11 is slow to compile, so only this file includes it, and the commands have files of their own.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include "app/boot_failure.hpp"
#include "app/serve.hpp"
#include "app/settings/settings.hpp"
#include "base/version.hpp"
#include "builtins/web/page_reader.hpp"
#include "cli/commands.hpp"
#include "cli/doctor/doctor.hpp"
#include "cli/encoder_commands.hpp"
#include "cli/operate/commands.hpp"
#include "cli/replay_commands.hpp"
#include "cli/terminal/commands.hpp"

namespace engine::cli {
namespace {

constexpr const char* help_footer = R"(Examples:
  engine serve --welcome     Try it without a model, and print a curl line
  engine doctor              Check this machine and the settings
  engine memory setup        Fetch the encoder, so that memory is searched by meaning
  engine ask "Hello"         Talk to the Engine that is running
  engine COMMAND --help      A command's options

Settings come from the environment, then from .env in the working directory. The main ones:
  ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY
                             The model's key
  ALLOWED_ROOTS              The folders that tools work in
  ENGINE_DATA_DIR            Holds the brain and the keys (~/.local/share/engine)
  ENGINE_HOST, ENGINE_PORT   Where it listens (127.0.0.1, 8000)
docs/reference/settings.md has them all. The manual is installed in share/doc/engine.)";

/// Lets a flag stand in for a setting.
void add_setting_option(CLI::App& command, const std::string& flag, const std::string& setting,
                        const std::shared_ptr<app::Variables>& environment) {
  command.add_option_function<std::string>(
      flag, [=](const std::string& value) { (*environment)[setting] = value; }, "Overrides " + setting);
}

void add_serve(CLI::App& app) {
  const auto environment = std::make_shared<app::Variables>(app::process_environment());
  CLI::App* command =
      app.add_subcommand("serve", "Serve the HTTP API. Settings come from the environment and .env");
  add_setting_option(*command, "--host", "ENGINE_HOST", environment);
  add_setting_option(*command, "--port", "ENGINE_PORT", environment);
  add_setting_option(*command, "--data-dir", "ENGINE_DATA_DIR", environment);
  const CLI::Option* welcome =
      command->add_flag("--welcome")
          ->description("Print how to call the Engine, and use the scripted provider if none is configured");
  command->callback([=] { app::serve(*environment, welcome->count() > 0); });
}

void add_doctor(CLI::App& app, int& status) {
  const auto environment = std::make_shared<app::Variables>(app::process_environment());
  CLI::App* command =
      app.add_subcommand("doctor", "Check the settings, brain, sandbox, provider and embedder");
  command->footer("It changes nothing, and works beside a running Engine. It exits with 1 if a check fails.");
  add_setting_option(*command, "--data-dir", "ENGINE_DATA_DIR", environment);
  const CLI::Option* offline =
      command->add_flag("--offline")
          ->description("Do not call the models or the embedder, which costs a few tokens");
  command->callback([=, &status] { status = doctor::run(*environment, offline->count() > 0); });
}

void add_encoder_commands(CLI::App& memory) {
  const auto environment = std::make_shared<app::Variables>(app::process_environment());
  const auto options = std::make_shared<EncoderSetupOptions>();
  CLI::App* setup = memory.add_subcommand("setup", "Fetch the built-in encoder, for search by meaning");
  setup->footer("It downloads 480 MB from Hugging Face, or from HF_ENDPOINT, and keeps 127 MB.");
  setup->add_option("--from", options->from,
                    "A folder with model.safetensors and tokenizer.json, in place of a download");
  setup->add_flag("--if-needed", options->if_needed,
                  "Do nothing if EMBEDDING_PROVIDER names another embedder");
  setup->callback([=] { set_up_encoder(*environment, *options); });

  const auto encoding = std::make_shared<EncodeOptions>();
  CLI::App* encode = memory.add_subcommand(
      "encode", "Print the built-in encoder's vectors for each JSON string on standard input, one to a line");
  encode->add_option("--instructions", encoding->instruction_set,
                     "avx512, avx2 or baseline; the fastest by default");
  encode->add_flag("--words", encoding->with_words, "Print each word's place and vector too");
  encode->callback([=] { encode_lines(*environment, *encoding); });

  for (CLI::App* command : {setup, encode}) {
    add_setting_option(*command, "--data-dir", "ENGINE_DATA_DIR", environment);
    add_setting_option(*command, "--model-dir", "EMBEDDING_MODEL_DIR", environment);
  }
}

void add_memory(CLI::App& app) {
  struct Arguments {
    std::vector<std::string> words;
    std::size_t limit = 10;
    bool as_json = false;
    std::optional<std::string> scope;
    std::string file = "-";
  };
  const auto given = std::make_shared<Arguments>();
  const auto environment = std::make_shared<app::Variables>(app::process_environment());
  const auto settings = [=] { return app::value_or_throw(app::load_settings(*environment)); };
  CLI::App* memory =
      app.add_subcommand("memory",
                         "Search, export or import what the Engine remembers, or set up its encoder")
          ->require_subcommand(1);

  CLI::App* search = memory->add_subcommand("search", "Search facts, people and episodes");
  search->add_option("query", given->words, "What to look for")->required();
  search->add_option("--limit", given->limit, "The most hits of each kind")->check(CLI::Range(1, 100));
  search->add_option("--scope", given->scope, "Search this scope as well as the unscoped");
  search->add_flag("--json", given->as_json, "Print the hits as the HTTP API gives them");
  search->callback([=] {
    search_memory_command(settings(), fmt::to_string(fmt::join(given->words, " ")), given->limit,
                          given->scope, given->as_json);
  });

  CLI::App* out = memory->add_subcommand("export", "Write all memory as a JSON bundle");
  out->add_option("file", given->file, "Standard output if absent");
  out->callback([=] { export_memory_command(settings(), given->file); });

  CLI::App* in = memory->add_subcommand("import", "Add a bundle to memory: all of it, or nothing");
  in->add_option("file", given->file, "Or - for standard input")->required();
  in->callback([=] { import_memory_command(settings(), given->file); });

  for (CLI::App* command : {search, out, in}) {
    add_setting_option(*command, "--data-dir", "ENGINE_DATA_DIR", environment);
  }
  add_encoder_commands(*memory);
}

void add_mcp(CLI::App& app) {
  const auto environment = std::make_shared<app::Variables>(app::process_environment());
  const auto options = std::make_shared<McpAddOptions>();
  CLI::App* mcp =
      app.add_subcommand("mcp", "Add, list or remove MCP connectors, whether or not the Engine runs")
          ->require_subcommand(1);

  CLI::App* add = mcp->add_subcommand("add", "Connect a server, or sign in to it again");
  add->add_option("name", options->name, "Its tools become NAME.ACTION")->required();
  CLI::Option* target =
      add->add_option("target", options->target, "A URL, or after -- a command and its arguments");
  add->add_option("--json", options->json, "Its mcpServers entry; - reads standard input")->excludes(target);
  add->add_option("-H,--header", options->headers, "\"Name: value\"")->allow_extra_args(false)->needs(target);
  add->add_option("-e,--env", options->environment, "NAME=value")->allow_extra_args(false)->needs(target);
  add->callback([=] { mcp_add(*environment, *options); });

  CLI::App* list = mcp->add_subcommand("list", "Show the connections and the catalog's servers");
  const CLI::Option* as_json = list->add_flag("--json")->description("As GET /assets/servers gives them");
  list->callback([=] { mcp_list(*environment, as_json->count() > 0); });

  CLI::App* remove = mcp->add_subcommand("remove", "Revoke and remove a connection");
  remove->add_option("name", options->name, "The server's name")->required();
  remove->callback([=] { mcp_remove(*environment, options->name); });

  for (CLI::App* command : {add, list, remove}) {
    add_setting_option(*command, "--data-dir", "ENGINE_DATA_DIR", environment);
  }
}

void add_reports(CLI::App& app) {
  const auto environment = std::make_shared<app::Variables>(app::process_environment());
  const auto options = std::make_shared<operate::UsageOptions>();
  CLI::App* usage = app.add_subcommand("usage", "Show the tokens and cost of model calls");
  usage->add_option("--by", options->by, "One row for each day (the default), model, purpose or task");
  usage->add_option("--task", options->task_id, "Only this task");
  usage->add_option("--from", options->from, "The first day, in UTC, such as 2026-12-25");
  usage->add_option("--to", options->to, "The last day");
  usage->add_flag("--json", options->as_json, "Print what GET /usage gives");
  usage->callback([=] { operate::usage(*environment, *options); });

  const auto task = std::make_shared<std::string>();
  CLI::App* trace = app.add_subcommand("trace", "Show where the time and tokens of a task's turns went");
  trace->add_option("task", *task, "The task's id")->required();
  const CLI::Option* as_json = trace->add_flag("--json")->description("Print the task's events");
  trace->callback([=] { operate::trace(*environment, *task, as_json->count() > 0); });

  for (CLI::App* command : {usage, trace}) {
    add_setting_option(*command, "--data-dir", "ENGINE_DATA_DIR", environment);
  }
}

void add_recordings(CLI::App& app, int& status) {
  const auto environment = std::make_shared<app::Variables>(app::process_environment());
  const auto options = std::make_shared<RecordOptions>();
  CLI::App* record =
      app.add_subcommand("record", "Write a task to a file, for `replay` or the scripted provider");
  record->add_option("task", options->task_id, "The task's id")->required();
  record->add_option("file,-o,--output", options->file, "Standard output if absent");
  record->add_option("--include", options->included, "A further file or folder of the workspace to put in")
      ->allow_extra_args(false);
  record->add_flag("--no-trial", options->skips_trial,
                   "Do not replay it once to find out which results vary");
  record->callback([=] { record_command(*environment, *options); });

  const auto files = std::make_shared<std::vector<std::string>>();
  CLI::App* replay =
      app.add_subcommand("replay", "Run recorded tasks against today's catalog, rules and hooks");
  replay->footer(
      "It needs no model, and works in a temporary folder. It exits with 1 at a difference, and with 2 if a "
      "file cannot be replayed.");
  replay->add_option("file", *files, "From `engine record`")->required();
  add_setting_option(*replay, "--catalog", "CATALOG_DIR", environment);
  replay->callback([=, &status] { status = replay_command(*environment, *files); });

  for (CLI::App* command : {record, replay}) {
    add_setting_option(*command, "--data-dir", "ENGINE_DATA_DIR", environment);
  }
}

void add_backups(CLI::App& app) {
  const auto environment = std::make_shared<app::Variables>(app::process_environment());
  const auto file = std::make_shared<std::string>();
  CLI::App* backup = app.add_subcommand("backup", "Copy the brain to a file, whether or not the Engine runs");
  backup->add_option("file", *file, "Replaced once the copy is whole")->required();
  backup->callback([=] { operate::backup(*environment, *file); });

  CLI::App* restore = app.add_subcommand("restore", "Make a backup the brain of a stopped Engine");
  restore->add_option("file", *file, "From `engine backup` or GET /admin/backup")->required();
  restore->callback([=] { operate::restore(*environment, *file); });

  for (CLI::App* command : {backup, restore}) {
    add_setting_option(*command, "--data-dir", "ENGINE_DATA_DIR", environment);
  }
}

void add_policy(CLI::App& app) {
  const auto words = std::make_shared<std::vector<std::string>>();
  const auto query = std::make_shared<PolicyQuery>();
  CLI::App* policy =
      app.add_subcommand("policy", "See what would be allowed, asked about or denied")->require_subcommand(1);
  CLI::App* check = policy->add_subcommand(
      "check", "Print `allow`, `ask` or `deny`, and the rule that decides. It runs nothing");
  check->add_option("command", *words, "The command, after --")->required();
  check->add_option("--agent", query->agent, "Count this agent's rules too");
  check->add_option("--task", query->task_id, "Count the rules that are stored for this task too");
  const auto add_kind = [&](const char* flag, PolicyQuery::Kind kind, const char* description) {
    check->add_flag_callback(flag, [=] { query->kind = kind; }, description);
  };
  add_kind("--read", PolicyQuery::Kind::read, "Judge reading a path instead");
  add_kind("--write", PolicyQuery::Kind::write, "Judge writing a path instead");
  add_kind("--host", PolicyQuery::Kind::host, "Judge a command's connection to a host instead");
  add_kind("--tool", PolicyQuery::Kind::tool, "Judge a tool by its name instead");
  check->callback([=] {
    query->subject = fmt::to_string(fmt::join(*words, " "));
    fmt::print("{}\n", policy_verdict(*query));
  });
}

std::shared_ptr<terminal::ClientOptions> add_client_options(CLI::App& command) {
  auto options = std::make_shared<terminal::ClientOptions>();
  command.add_option("--url", options->url, "The Engine's address, in place of ENGINE_HOST and ENGINE_PORT");
  command.add_option("--task", options->task, "The task to open or continue; a new one by default");
  command.add_option("--agent", options->agent, "An agent of the catalog");
  command.add_flag("--thinking", options->thinking, "Use extended thinking");
  command
      .add_option("--reconnect", options->reconnect_seconds, "Seconds to keep trying if the connection drops")
      ->capture_default_str();
  return options;
}

void add_ask(CLI::App& app, int& status) {
  const auto message = std::make_shared<std::string>();
  CLI::App* command = app.add_subcommand("ask", "Send one message to a running Engine and print the answer");
  command->add_option("message", *message, "The message, in quotes")->required();
  const auto options = add_client_options(*command);
  command->callback([=, &status] { status = terminal::ask(*options, *message); });
}

void add_chat(CLI::App& app, int& status) {
  CLI::App* command = app.add_subcommand("chat", "Talk with a running Engine, a line at a time");
  const auto options = add_client_options(*command);
  command->callback([=, &status] { status = terminal::chat(*options); });
}

void add_rewind(CLI::App& app) {
  const auto options = std::make_shared<terminal::RewindOptions>();
  CLI::App* command =
      app.add_subcommand("rewind", "Take a task's conversation, files and memory back to before a message");
  command->add_option("task", options->task, "The task's id")->required();
  CLI::Option* message =
      command->add_option("message", options->message_id, "A user's message; if left out, they are listed");
  command->add_option("--undo", options->undo, "Take back the rewind with this id")->excludes(message);
  command->add_flag("--dry-run", options->dry_run, "List the changes, and make none");
  command->add_flag("--force", options->force, "Replace files that someone else has changed too");
  command->add_option("--url", options->url, "The Engine's address, in place of ENGINE_HOST and ENGINE_PORT");
  command->callback([=] { terminal::rewind(*options); });
}

void add_catalog(CLI::App& app) {
  const auto folder = std::make_shared<std::optional<std::string>>();
  CLI::App* catalog =
      app.add_subcommand("catalog", "Check a folder of agents, tools and skills")->require_subcommand(1);
  CLI::App* check =
      catalog->add_subcommand("check", "Read a catalog as the Engine would, and name any fault");
  check->add_option_function<std::string>(
      "folder", [=](const std::string& given) { *folder = given; }, "CATALOG_DIR if left out");
  check->callback([=] { fmt::print("{}\n", catalog_verdict(*folder)); });
}

}  // namespace
}  // namespace engine::cli

int main(int argc, char** argv) {
  CLI::App app("A headless agent runtime: HTTP in, a sandboxed agent loop, events out, one SQLite file.",
               "engine");
  try {
    app.set_version_flag("--version", fmt::format("engine {}", engine::engine_version()));
    app.require_subcommand(1);
    app.failure_message(CLI::FailureMessage::help);
    engine::cli::add_serve(app);
    engine::cli::add_memory(app);
    engine::cli::add_mcp(app);
    engine::cli::add_reports(app);
    engine::cli::add_backups(app);
    engine::cli::add_policy(app);
    engine::cli::add_catalog(app);
    int status = 0;
    engine::cli::add_ask(app, status);
    engine::cli::add_chat(app, status);
    engine::cli::add_rewind(app);
    engine::cli::add_recordings(app, status);
    engine::cli::add_doctor(app, status);
    // Only the Engine itself runs this one, so it is in no group of the help.
    app.add_subcommand(engine::builtins::PageReader::command)
        ->group("")
        ->callback(engine::builtins::PageReader::serve_command);
    // This comes last, or the subcommands would inherit it.
    app.footer(engine::cli::help_footer);
    app.parse(argc, argv);
    return status;
  } catch (const CLI::ParseError& usage) {
    return app.exit(usage);
  } catch (const std::exception& failure) {
    fmt::print(stderr, "engine: {}\n", failure.what());
    return 1;
  }
}
