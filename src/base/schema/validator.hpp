#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "base/schema/graph.hpp"

namespace engine::schema {

/// One check of one value. Every `check` returns whether the value may be valid.
class Validator {
 public:
  static std::vector<std::string> violations(const Node& root, const json::value& value, std::size_t limit);

 private:
  /// `unsure` means that the value passed, but part of the schema could not be enforced.
  enum class Verdict { fails, unsure, passes };
  /// Which items or members some keyword has looked at, by position. Null when no `unevaluated*` asks.
  using Seen = std::vector<bool>*;
  using Step = std::variant<std::size_t, std::string_view>;
  using Visit = std::pair<const Node*, const json::value*>;

  explicit Validator(std::size_t budget) : budget_(budget) {}

  // Keywords that apply other schemas to the same value.
  bool check(const Node& node, const json::value& value, Seen seen);
  bool check_keywords(const Node& node, const json::value& value, Seen seen);
  bool check_reference(const Node& node, const json::value& value, Seen seen);
  bool check_all(const Node& node, const json::value& value, Seen seen);
  bool check_branches(const std::vector<const Node*>& branches, bool only_one, const json::value& value,
                      Seen seen);
  bool check_conditions(const Node& node, const json::value& value, Seen seen);
  bool explain_branches(const std::vector<const Node*>& branches, const json::value& value);
  /// Checks without reporting, and adds to `seen` only if the value passes.
  Verdict attempt(const Node& node, const json::value& value, Seen seen);

  // Keywords about the value itself and its parts.
  bool check_type_and_choices(const Node& node, const json::value& value);
  bool check_number(const NumberRules& rules, const json::value& value);
  bool check_string(const StringRules& rules, const json::value& value);
  bool check_count(Bounds bounds, std::size_t count, std::string_view unit);
  bool check_array(const ArrayRules& rules, const json::array& array, Seen seen);
  bool check_unique(const json::array& array);
  bool check_contains(const ArrayRules& rules, const json::array& array, Seen seen);
  bool check_object(const ObjectRules& rules, const json::object& object, Seen seen);
  bool check_presence(const ObjectRules& rules, const json::object& object);
  bool check_member(const ObjectRules& rules, const json::key_value_pair& member, bool& evaluated);
  bool check_unevaluated(const Node& rule, const json::value& value, const std::vector<bool>& seen);
  bool check_part(Step step, const Node& node, const json::value& part);
  Verdict match(const Pattern& pattern, std::string_view text);

  /// Folds one result into `valid`, and says whether to look for more.
  bool go_on(bool& valid, bool result) const {
    valid = valid && result;
    return !exhausted_ && (valid || reporting());
  }
  [[nodiscard]] bool reporting() const { return found_.size() < limit_; }
  /// Takes from the budget, and says whether there was enough.
  bool spend(std::size_t steps);
  /// Notes a violation at the current place and returns false. The message is built only if it is reported.
  template <class Words>
  bool reject(Words words) {
    if (reporting()) {
      found_.push_back(place() + words());
    }
    return false;
  }
  [[nodiscard]] std::string place() const;

  std::size_t budget_;
  bool exhausted_ = false;
  std::size_t depth_ = 0;
  /// Rises whenever something could not be enforced.
  std::size_t doubts_ = 0;
  std::vector<Visit> open_references_;
  /// Keeps recursive alternatives from taking exponential time.
  std::map<Visit, Verdict> remembered_;

  std::vector<Step> path_;
  std::vector<std::string> found_;
  std::size_t limit_ = 0;
  bool explaining_ = false;
};

}  // namespace engine::schema
