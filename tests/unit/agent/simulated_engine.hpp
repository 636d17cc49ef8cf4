#pragma once

// The loop with nothing around it: no process, no socket, and a model, tools and commands that live in
// memory.

#include <map>
#include <random>
#include <set>

#include <fmt/format.h>
#include <sqlite3.h>

#include "agent/coordinator.hpp"
#include "agent/delegate_tool.hpp"
#include "agent/loop.hpp"
#include "base/event_loop.hpp"
#include "base/text.hpp"
#include "hooks/hooks.hpp"
#include "outcomes/outcomes.hpp"
#include "permissions/policy.hpp"
#include "support/manual_clock.hpp"
#include "support/recording_sink.hpp"

namespace engine::agent::simulation {

/// All that outlasts a crash, but for the brain.
struct World {
  explicit World(std::uint32_t seed) : random(seed) {}

  bool chance(unsigned percent) { return random() % 100 < percent; }

  std::mt19937 random;
  ManualClock clock;
  /// The process dies in place of this commit. 0 means never.
  int fatal_commit = 0;
  int commits = 0;
  /// A dead process goes on in memory until it is destroyed, so whatever it does from then on is ignored.
  bool is_dead = false;
  bool tools_throw = false;
  int replies_left = 3 + static_cast<int>(random() % 6);
  int calls_made = 0;
  /// By call id, how often its effect has happened.
  std::map<std::string, int> effects;
  /// By call id, the input that its effect had.
  std::map<std::string, std::string> inputs;
  /// What clients have been told of, as "EVENT CALL", and which of those a hook was later asked about again.
  std::set<std::string> verdicts_seen;
  std::vector<std::string> asked_again;
};

class RandomModel : public llm::Models {
 public:
  explicit RandomModel(World& world) : world_(world) {}

  Async<Result<llm::Reply>> complete(llm::ModelRequest request, llm::ReplyObserver* observer,
                                     std::stop_token stop) override {
    const std::string text =
        request.purpose == "turn" && world_.chance(40) ? std::string(5000, 'a') : "Working.";
    if (observer != nullptr) {
      observer->on_pieces({event::BlockStarted{0, BlockType::text}, llm::ReplyDelta{BlockType::text, text}});
    }
    co_await yield_to_loop();
    if (stop.stop_requested() || world_.is_dead) {
      co_return fail(ErrorCode::llm_provider_error, "stopped");
    }
    llm::Reply reply{.content = {TextBlock{text}}, .origin = "fake:model", .model = "model"};
    const bool may_call = !request.tools.empty() && !request.tools_off && world_.replies_left-- > 0;
    for (auto count = may_call ? 1 + world_.random() % 3 : 0; count > 0; --count) {
      reply.content.emplace_back(any_call());
      reply.stop_reason = llm::StopReason::tool_use;
    }
    if (request.output_schema) {
      const char* result = world_.chance(50) ? "satisfied" : "needs_revision";
      reply.content = {TextBlock{dump(json::object{{"explanation", "So it is."}, {"result", result}})}};
      reply.stop_reason = llm::StopReason::end_turn;
    }
    if (observer != nullptr) {
      observer->on_pieces({event::BlockStopped{0, BlockType::text}});
    }
    co_return reply;
  }

  [[nodiscard]] ModelFacts facts(std::string_view /*model*/) const override {
    return {.origin = "fake:model",
            .name = "model",
            .context_window = 4000,
            .output_allowance = 500,
            .output_ceiling = 500};
  }
  [[nodiscard]] std::string planner_model() const override { return ""; }
  [[nodiscard]] std::string light_model() const override { return ""; }
  [[nodiscard]] bool supports_native_output(std::string_view /*model*/,
                                            const json::object& /*schema*/) const override {
    return true;
  }
  [[nodiscard]] Result<> check_media(std::string_view /*model*/, const MediaBlock& /*media*/) const override {
    return {};
  }
  [[nodiscard]] Result<> check_options(const llm::ModelRequest& /*request*/) const override { return {}; }
  Async<std::vector<std::size_t>> find_refused_media(llm::ModelRequest /*blank*/,
                                                     std::vector<MediaBlock> /*media*/,
                                                     std::stop_token /*stop*/) override {
    co_return std::vector<std::size_t>();
  }
  void record_context_window(std::string_view /*model*/, std::int64_t /*tokens*/) override {}

 private:
  ToolCall any_call() {
    constexpr std::array names{"look", "look", "act", "act", "act", "risk", "risk", "delegate"};
    const std::string name = names.at(world_.random() % names.size());
    const std::string id = fmt::format("{}-{}", name, ++world_.calls_made);
    return {.id = id, .name = name, .input = {{"task", id}}};
  }

  World& world_;
};

/// `look` has no effect, `act` has one, and `risk` has one that needs permission.
class FakeTool : public tools::Tool {
 public:
  FakeTool(World& world, const std::string& name)
      : tools::Tool({name, "A tool.", {{"type", "object"}}}, {.requires_permission = name == "risk"}),
        world_(world) {}

  [[nodiscard]] tools::CallReview review(const json::object& /*input*/,
                                         const Workspace& /*workspace*/) const override {
    return {.replayable = definition().name == "look"};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    if (world_.tools_throw) {
      throw std::logic_error("a fault in the tool");
    }
    if (definition().name != "look" && !world_.is_dead) {
      ++world_.effects[context.call_id];
      world_.inputs[context.call_id] = string_at(input, "task");
    }
    // Calls of one reply end in any order.
    for (auto rounds = world_.random() % 3; rounds > 0; --rounds) {
      co_await yield_to_loop();
    }
    co_return ToolOutput{.text = "Done."};
  }

 private:
  World& world_;
};

/// Hooks and checks that answer at random, so that one which is asked twice may well contradict itself.
class RandomCommands : public builtins::CommandRunner {
 public:
  explicit RandomCommands(World& world) : world_(world) {}

  Async<Result<sandbox::CommandResult>> run(sandbox::Command command, permissions::Requester /*requester*/,
                                            std::stop_token /*stop*/) override {
    const json::object input =
        command.input.empty() ? json::object() : parse_stored_json(command.input).as_object();
    const std::string about =
        fmt::format("{} {}", string_at(input, "hook_event_name"), string_at(input, "tool_use_id"));
    const bool is_edited = string_at(object_at(input, "tool_input"), "task") == "edited";
    if (!world_.is_dead && !is_edited && world_.verdicts_seen.contains(about)) {
      world_.asked_again.push_back(about);
    }
    co_await yield_to_loop();
    co_return sandbox::CommandResult{.exit_code = world_.chance(20) ? 2 : 0};
  }
  void drop_folders(std::string_view /*task_id*/) override {}

 private:
  World& world_;
};

/// One life of an Engine's process.
class Process : private tools::ToolSource, private sandbox::SecretSource {
 public:
  Process(World& world, const fs::path& brain_file)
      : world_(world), brain_(brain::Brain::open(brain_file, workers_, sink_).value()) {
    catalog_.agents["assistant"] = {.name = "assistant", .tools = {"*"}};
    for (const char* event : {"PreToolUse", "PostToolUse", "Stop"}) {
      catalog_.hooks[event] = parse_stored_json(R"([{"hooks": [{"type": "command", "command": "judge"}]}])");
    }
    hooks_.follow(catalog_);
    delegate_.follow(catalog_);
    registry_.add(*this);
    registry_.add(delegate_);
    sqlite3_commit_hook(brain_->database().handle(), refuses_commit, &world);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() override {
    workers_.stop();
    loop_.abandon_work();
  }

  EventLoop& event_loop() { return loop_; }
  journal::Journal& journal() { return journal_; }
  Coordinator& coordinator() { return coordinator_; }
  [[nodiscard]] const std::vector<Report>& reports() const { return sink_.reports; }

 private:
  static int refuses_commit(void* its_world) {
    World& world = *static_cast<World*>(its_world);
    world.is_dead = world.is_dead || ++world.commits == world.fatal_commit;
    return world.is_dead ? 1 : 0;
  }

  tools::ToolList tools() override {
    return {std::make_shared<FakeTool>(world_, "look"), std::make_shared<FakeTool>(world_, "act"),
            std::make_shared<FakeTool>(world_, "risk")};
  }

  [[nodiscard]] const sandbox::BoundSecrets& bound() const override { return no_secrets_; }

  World& world_;
  EventLoop loop_;
  WorkerPool workers_;
  RecordingSink sink_;
  security::Secrets secrets_;
  security::Redactor redactor_{secrets_};
  std::unique_ptr<brain::Brain> brain_;
  journal::Journal journal_{*brain_, world_.clock, redactor_, "boot"};
  AgentSettings settings_{.allowed_roots = {"/work"}};
  catalog::Catalog catalog_;
  RandomModel model_{world_};
  DelegateSource delegate_{catalog_};
  tools::ToolRegistry registry_;
  permissions::Policy policy_{journal_, workers_, {.places = {.roots = settings_.allowed_roots}}, sink_};
  tools::ToolExecutor executor_{registry_, policy_, workers_, secrets_, sink_, world_.clock};
  RandomCommands commands_{world_};
  sandbox::BoundSecrets no_secrets_;
  net::HttpClient http_{loop_.executor()};
  sandbox::Gateway gateway_{http_, net::TcpClient(loop_.executor()), policy_.addresses(), *this,
                            sandbox::Trust({}, {})};
  hooks::Hooks hooks_{{}, commands_, gateway_, policy_, secrets_};
  outcomes::Outcomes outcomes_{commands_, workers_};
  Extensions extensions_{&hooks_, &outcomes_};
  Intake intake_{settings_, catalog_, model_, journal_, extensions_};
  Loop turns_{settings_, catalog_, model_, registry_, executor_, extensions_, sink_};
  Coordinator coordinator_{loop_.executor(), settings_, journal_, intake_, turns_, registry_};
};

}  // namespace engine::agent::simulation
