#pragma once

#include "permissions/shell/name_list.hpp"
#include "permissions/shell/word.hpp"

namespace engine::permissions::shell {

/// A program's arguments as getopt reads them: clusters, attached values, `--` and abbreviated long options.
/// Options are named with their dashes. A listed name such as `-exec` is a long option with one dash.
class Arguments {
 public:
  enum class Order { mixed, options_first };

  struct Option {
    std::string name;
    std::optional<Word> value;
  };

  /// `valued` lists the options that take a value. `words` must outlive this.
  Arguments(WordSpan words, NameList valued, Order order = Order::mixed);

  [[nodiscard]] bool has(NameList names) const;
  [[nodiscard]] Words values(NameList names) const;
  /// The operand at `index`, or empty text.
  [[nodiscard]] std::string_view operand(std::size_t index) const;

  std::vector<Option> options;
  Words operands;
  /// How many operands came before `--`, if it was given.
  std::optional<std::size_t> dashes;

 private:
  /// These return whether the option still needs its value, which is then the next word.
  bool add_long(const Word& word, NameList valued);
  bool add_cluster(const Word& word, NameList valued);

  WordSpan words_;
};

/// Whether the option that was given is one of `names`, or abbreviates one.
bool is_option_in(NameList names, std::string_view given);

}  // namespace engine::permissions::shell
