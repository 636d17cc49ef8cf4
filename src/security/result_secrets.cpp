#include "security/result_secrets.hpp"

#include <algorithm>
#include <cstring>

#include "security/redactor.hpp"
#include "security/scan/masks.hpp"
#include "security/secret_names.hpp"

namespace engine::security {
namespace {

bool is_distinctive(std::string_view value) {
  constexpr std::size_t min_mixed = 6;
  constexpr std::size_t min_plain = 12;
  const bool is_mixed = std::ranges::any_of(value, scan::is_letter) &&
                        value.find_first_of("0123456789!@#%^*") != std::string_view::npos;
  return value.size() >= (is_mixed ? min_mixed : min_plain) && !is_stock_value(value);
}

}  // namespace

void ResultSecrets::add(std::shared_ptr<const std::string> result) {
  constexpr std::size_t max_value = 8192;
  const Secrets none;
  for (const scan::Match& match : Redactor(none).find(*result)) {
    std::string value = result->substr(match.start, std::min(match.size, max_value));
    if (!scan::kind::is_guess(match.kind) || is_stock_value(value) || !guessed_.insert(value).second) {
      continue;
    }
    if (is_distinctive(value)) {
      unsorted_.push_back({std::move(value), match.kind});
    }
  }
  results_.push_back(std::move(result));
}

std::shared_ptr<const scan::KnownValues> ResultSecrets::distinctive() const {
  if (!unsorted_.empty()) {
    unsorted_.insert(unsorted_.end(), distinctive_->all().begin(), distinctive_->all().end());
    distinctive_ = std::make_shared<scan::KnownValues>(std::exchange(unsorted_, {}));
  }
  return distinctive_;
}

bool ResultSecrets::holds(std::string_view value) const {
  const auto has_value = [&](const auto& result) {
    return memmem(result->data(), result->size(), value.data(), value.size()) != nullptr;
  };
  return guessed_.contains(value) || (is_distinctive(value) && std::ranges::any_of(results_, has_value));
}

}  // namespace engine::security
