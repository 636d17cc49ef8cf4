#pragma once

// An erasure reaches the brain as a list of steps, each of which is quick. All of them are stored before the
// first is taken, and each is deleted in the commit that takes it. So a crash leaves either nothing erased,
// or an erasure that the next start finishes. Whoever stores or takes steps holds memory's gate.

#include <variant>

#include "journal/erasure_draft.hpp"
#include "journal/journal.hpp"
#include "memory/memory.hpp"

namespace engine::recall {
namespace step {

struct MarkForgotten {
  std::string message_id;
};
BOOST_DESCRIBE_STRUCT(MarkForgotten, (), (message_id))

struct EraseItem {
  memory::ItemKey key = 0;
};
BOOST_DESCRIBE_STRUCT(EraseItem, (), (key))

struct DropLinks {
  std::string message_id;
};
BOOST_DESCRIBE_STRUCT(DropLinks, (), (message_id))

struct CutItem {
  memory::ItemKey key = 0;
  std::string text;
};
BOOST_DESCRIBE_STRUCT(CutItem, (), (key, text))

struct CutQuotation {
  memory::ItemKey key = 0;
  std::string message_id;
  std::string quotation;
};
BOOST_DESCRIBE_STRUCT(CutQuotation, (), (key, message_id, quotation))

struct CutFeedback {
  std::string id;
  /// Absent if the feedback goes whole.
  std::optional<std::string> comment;
};
BOOST_DESCRIBE_STRUCT(CutFeedback, (), (id, comment))

struct CutNote {
  std::string task_id;
  memory::Note before;
  /// Absent if the note goes whole.
  std::optional<memory::Note> after;
};
BOOST_DESCRIBE_STRUCT(CutNote, (), (task_id, before, after))

/// Nothing reads such notes, so they are not cut.
struct DropExpiredNotes {};
BOOST_DESCRIBE_STRUCT(DropExpiredNotes, (), ())

struct VoidReasoning {
  std::int64_t task = 0;
};
BOOST_DESCRIBE_STRUCT(VoidReasoning, (), (task))

struct DropSoul {
  std::int64_t task = 0;
};
BOOST_DESCRIBE_STRUCT(DropSoul, (), (task))

struct ErasePastStep {
  std::int64_t key = 0;
};
BOOST_DESCRIBE_STRUCT(ErasePastStep, (), (key))

/// Has an open turn cleared of these when it ends.
struct Defer {
  std::int64_t turn = 0;
  std::vector<std::int64_t> fingerprints;
};
BOOST_DESCRIBE_STRUCT(Defer, (), (turn, fingerprints))

struct RevokeRule {
  std::string id;
};
BOOST_DESCRIBE_STRUCT(RevokeRule, (), (id))

/// The Learning Centre reads a message only in the task that wrote it. If it has not read this one yet, the
/// message is queued under the fork instead.
struct PassOnUnread {
  std::int64_t task = 0;
  std::string message_id;
  std::string heir;
  Time now;
};
BOOST_DESCRIBE_STRUCT(PassOnUnread, (), (task, message_id, heir, now))

/// Takes what names a deleted task by its id: its notes, and its name in the record of spending.
struct ReleaseTaskId {
  std::string task_id;
};
BOOST_DESCRIBE_STRUCT(ReleaseTaskId, (), (task_id))

}  // namespace step

/// The position of each kind is stored, so add new ones at the end.
using ErasureStep =
    std::variant<step::MarkForgotten, step::EraseItem, step::DropLinks, step::CutItem, step::CutQuotation,
                 step::CutFeedback, step::CutNote, step::DropExpiredNotes, step::VoidReasoning,
                 step::DropSoul, step::ErasePastStep, step::Defer, step::RevokeRule, step::PassOnUnread,
                 step::ReleaseTaskId, memory::Passing, journal::MessageEdit, journal::CommitEdit,
                 journal::RecordEdit, journal::TitleEdit, journal::UnusedMedia>;

struct BrainStores {
  brain::Database& database;
  memory::Forgetting& forgetting;
  memory::WorkingMemory& notes;
};

/// Takes the step, or a part of it. Returns whether it is done.
bool take_step(const BrainStores& stores, const ErasureStep& step);

/// Stores the steps, and calls `begin` in the commit that makes them count. If that fails, none is taken.
/// Call `finish_erasure` next in either case.
Async<Result<>> store_steps(brain::Brain& brain, std::vector<ErasureStep> steps,
                            std::function<Result<>()> begin);
/// Takes the first of the stored steps, or a part of it. Returns false if there is none.
bool take_stored_step(const BrainStores& stores);
/// Takes all stored steps in slices, and leaves a scrub due.
Async<> finish_erasure(memory::Memory& memory, journal::Journal& journal);

/// Returns when no erasure is under way, and finishes one that was cut short. It takes the gate itself. What
/// the caller does before it next waits sees either all of an erasure or nothing of it.
Async<> wait_for_erasure(memory::Memory& memory, journal::Journal& journal);

}  // namespace engine::recall
