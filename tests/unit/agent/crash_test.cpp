// Crashes generated turns at each of their commits, and checks the rules of
// docs/internals/architecture.md#durability.

#include <cstdlib>

#include <gmock/gmock.h>

#include "agent/simulated_engine.hpp"
#include "base/ids.hpp"
#include "base/text.hpp"
#include "journal/event_json.hpp"
#include "support/scratch_folder.hpp"

namespace engine::agent::simulation {
namespace {

using testing::StartsWith;

const std::string task_id = "task";

/// A client that sends one message, follows its turn, and answers, edits, steers and cancels at random.
class Client {
 public:
  explicit Client(World& world) : world_(world) {}

  /// Returns when the turn has ended or the process has died.
  Async<> follow(Coordinator& coordinator) {
    try {
      coordinator.resume_open_turns();
      auto follower = co_await coordinator.execute(
          {.task_id = task_id,
           .message = "Go.",
           .options = {.outcome = journal::WantedOutcome{"check", "It is good."}},
           .idempotency_key = "key"});
      seen_before_crash = std::exchange(seen, "");
      while (follower && !world_.is_dead) {
        const journal::EventBatch events = co_await follower->next({});
        if (!events || world_.is_dead) {
          break;
        }
        for (const Envelope& envelope : *events) {
          seen += fmt::format("{} {}\n", envelope.id, dump(journal::to_json(envelope, task_id)));
          note(envelope);
        }
        co_await act(coordinator);
      }
    } catch (const brain::StorageError&) {
      EXPECT_TRUE(world_.is_dead);
    }
  }

  std::string seen;
  std::string seen_before_crash;
  std::set<std::string> approved_calls;
  std::set<std::string> edited_calls;
  std::set<std::string> blocked_calls;
  /// By event id.
  std::map<std::int64_t, std::int64_t> iterations;
  std::vector<std::string> accepted_steers;
  bool has_cancelled = false;

 private:
  void note(const Envelope& envelope) {
    if (const auto* hook = std::get_if<event::HookRan>(&envelope.event); hook && hook->tool_call_id) {
      world_.verdicts_seen.insert(fmt::format("{} {}", name_of(hook->hook_event), *hook->tool_call_id));
      if (hook->decision == HookDecision::deny) {
        blocked_calls.insert(*hook->tool_call_id);
      }
    } else if (const auto* checked = std::get_if<event::OutcomeChecked>(&envelope.event)) {
      iterations[envelope.id] = checked->iteration;
    }
  }

  Async<> act(Coordinator& coordinator) {
    if (world_.chance(4)) {
      if (const auto id = co_await coordinator.steer(task_id, "Also this.", new_id("msg"))) {
        accepted_steers.push_back(*id);
      }
    }
    if (world_.random() % 200 == 0) {
      const bool was_running = (co_await coordinator.cancel(task_id)).value();
      has_cancelled = has_cancelled || (was_running && !world_.is_dead);
    }
    if (const PendingRequest* pending = coordinator.pending_request_of(task_id)) {
      const PendingRequest request = *pending;
      const bool approves = world_.chance(70);
      Answer answer{.text = approves ? "yes" : "no"};
      if (world_.chance(40)) {
        answer.input = json::object{{"task", "edited"}};
      }
      const auto answered = co_await coordinator.respond(task_id, request.id, answer);
      if (answered && approves) {
        approved_calls.insert(request.call_id);
        if (answer.input) {
          edited_calls.insert(request.call_id);
        }
      }
    }
  }

  World& world_;
};

void expect_effects_once_and_only_with_permission(const World& world, const Client& client) {
  for (const auto& [call_id, count] : world.effects) {
    EXPECT_EQ(count, 1) << "the effect of " << call_id << " was repeated";
    EXPECT_TRUE(!call_id.starts_with("risk") || client.approved_calls.contains(call_id)) << call_id;
    EXPECT_FALSE(client.blocked_calls.contains(call_id)) << call_id << " ran although a hook had blocked it";
    EXPECT_EQ(world.inputs.at(call_id), client.edited_calls.contains(call_id) ? "edited" : call_id);
  }
}

void expect_verdicts_kept(const World& world, const Client& client) {
  EXPECT_THAT(world.asked_again, testing::IsEmpty()) << "a hook's verdict was lost";
  // A steer that comes after the work was accepted has it checked once more, in the same iteration.
  std::int64_t last = 0;
  std::size_t repeats = 0;
  for (const auto& [event_id, iteration] : client.iterations) {
    EXPECT_THAT(iteration - last, testing::AnyOf(0, 1));
    repeats += std::exchange(last, iteration) == iteration ? 1 : 0;
  }
  EXPECT_LE(repeats, client.accepted_steers.size()) << "an outcome was judged twice";
}

void expect_whole_history(journal::Journal& journal, const Client& client) {
  std::vector<std::string> calls;
  std::vector<std::string> results;
  std::vector<std::string> steers;
  int requests = 0;
  journal.messages.walk_back(journal.tasks.find(task_id).value().leaf, [&](journal::StoredMessage& stored) {
    const Message& message = stored.message;
    std::ranges::transform(blocks_of<ToolCall>(message), std::back_inserter(calls), &ToolCall::id);
    std::ranges::transform(blocks_of<ToolResult>(message), std::back_inserter(results), &ToolResult::call_id);
    requests += text_of(message) == "Go." ? 1 : 0;
    if (text_of(message) == "Also this.") {
      steers.push_back(message.id);
    }
    return true;
  });
  EXPECT_EQ(requests, 1);
  EXPECT_THAT(results, testing::UnorderedElementsAreArray(calls));
  EXPECT_THAT(steers, testing::UnorderedElementsAreArray(client.accepted_steers));
  EXPECT_THAT(journal.turns.open_turns(), testing::IsEmpty());
}

class Crashes : public testing::Test {
 protected:
  Crashes() {
    World world(0);
    const Process makes_brain(world, empty_brain_);
  }

  /// Returns whether the turn had that many commits.
  bool crash_and_resume(std::uint32_t seed, int fatal_commit) {
    SCOPED_TRACE(fmt::format("seed {}, commit {}", seed, fatal_commit));
    const ScratchFolder folder;
    const fs::path brain = folder.path() / "brain";
    fs::copy_file(empty_brain_, brain);
    World world(seed);
    world.fatal_commit = fatal_commit;
    Client client(world);
    {
      Process first(world, brain);
      first.event_loop().run(client.follow(first.coordinator()));
    }
    const bool has_crashed = std::exchange(world.is_dead, false);
    world.fatal_commit = 0;
    Process second(world, brain);
    second.event_loop().run(client.follow(second.coordinator()));

    EXPECT_THAT(client.seen, StartsWith(client.seen_before_crash)) << "an event was lost or changed";
    const bool is_cancelled = client.seen.ends_with("\"phase\":\"cancelled\"}\n");
    EXPECT_TRUE(is_cancelled || (!client.has_cancelled && client.seen.contains(R"("stop_reason":)") &&
                                 !client.iterations.empty()))
        << tail_of(client.seen, 400);
    expect_effects_once_and_only_with_permission(world, client);
    expect_verdicts_kept(world, client);
    expect_whole_history(second.journal(), client);
    for (const char* kind : {"hitl_resolved", "steer_delivered", "subagent_lifecycle", "compaction_event",
                             "outcome_unknown", "content_discarded", "a hook blocked", "a hook objects",
                             "The user changed", "needs_revision", "satisfied"}) {
      runs_with[kind] += client.seen.contains(kind) ? 1 : 0;
    }
    runs_with["cancel"] += is_cancelled ? 1 : 0;
    return has_crashed;
  }

  std::map<std::string, int> runs_with;

 private:
  ScratchFolder folder_;
  fs::path empty_brain_ = folder_.path() / "brain";
};

std::optional<std::int64_t> setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets the environment
  return value != nullptr ? parse_integer(value) : std::nullopt;
}

TEST_F(Crashes, AtAnyCommitLoseNothingAndRepeatNothing) {
  const std::int64_t wanted = setting("CRASH_POINTS").value_or(400);
  std::int64_t points = 0;
  for (auto seed = static_cast<std::uint32_t>(setting("CRASH_SEED").value_or(1));
       points < wanted && !HasFailure(); ++seed) {
    for (int commit = 1; !HasFailure() && crash_and_resume(seed, commit); ++commit) {
      ++points;
    }
  }
  fmt::print("{} crash points\n", points);
  for (const auto& [kind, runs] : runs_with) {
    fmt::print("{} runs had {}\n", runs, kind);
    EXPECT_GT(runs, 0) << kind;
  }
}

TEST(AnExceptionInATool, IsReportedAsAnErrorAndFailsOnlyItsCall) {
  std::size_t exceptions = 0;
  for (std::uint32_t seed = 1; seed <= 5; ++seed) {
    const ScratchFolder folder;
    World world(seed);
    world.tools_throw = true;
    Client client(world);
    Process process(world, folder.path() / "brain");
    process.event_loop().run(client.follow(process.coordinator()));

    EXPECT_THAT(client.seen, testing::Not(testing::HasSubstr("failed unexpectedly")));
    for (const Report& report : process.reports()) {
      if (report.kind == "tool_exception") {
        ++exceptions;
        EXPECT_EQ(report.level, log::Level::error);
        EXPECT_EQ(string_at(report.fields, "cause"), "a fault in the tool");
        EXPECT_THAT(client.seen, testing::HasSubstr("internal_error: a fault in the tool"));
      }
    }
  }
  EXPECT_GT(exceptions, 0U);
}

}  // namespace
}  // namespace engine::agent::simulation
