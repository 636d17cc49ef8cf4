#pragma once

#include "replay/referee.hpp"

// clang-format off
namespace engine::sandbox { class Jobs; }
namespace engine::service { class Service; }
namespace engine::skills { class CustomTools; class StoredSkills; }
// clang-format on

namespace engine::replay {

/// The parts of the scratch Engine that a replay drives.
struct Stage {
  service::Service& service;
  const catalog::Catalog& catalog;
  skills::CustomTools& tools;
  skills::StoredSkills& skills;
  sandbox::Jobs& jobs;
};

/// Runs one recording. The scratch Engine must have its script, its tools before all others, and its referee
/// as the last extension and in place of `http` hooks.
class Replayer : public tools::ToolSource {
 public:
  /// A trial changes `recording`, and says how in `notes`.
  Replayer(Recording& recording, const Scratch& scratch, Mode mode, Notes& notes)
      : recording_(recording), scratch_(scratch), mode_(mode), notes_(notes) {}

  /// For the scripted provider.
  [[nodiscard]] std::string script() const;
  Referee& referee() { return referee_; }
  tools::ToolList tools() override { return stand_ins_; }

  /// Gives the first difference, if there is one. It fails if the recording cannot be run at all.
  Async<Result<std::optional<std::string>>> run(Stage stage);

 private:
  Result<> store_definitions(const Stage& stage) const;
  void reserve_job_ids(sandbox::Jobs& jobs) const;
  Async<Result<std::optional<std::string>>> run_turn(service::Service& service, std::size_t index);
  std::optional<std::string> compare_files();
  [[nodiscard]] std::optional<std::string> difference_in(const RecordedFile& file) const;

  Recording& recording_;
  const Scratch& scratch_;
  Mode mode_;
  Notes& notes_;
  Comparer comparer_{recording_, scratch_, Clock().now()};
  Referee referee_{scratch_, comparer_, mode_, notes_};
  tools::ToolList stand_ins_;
};

}  // namespace engine::replay
