#include "base/time_zone.hpp"

#include <array>
#include <ctime>

#include <cctz/time_zone.h>
#include <fmt/format.h>
#include <re2/re2.h>

namespace engine {

bool is_time_zone(const std::string& name) {
  // cctz would also open a path.
  static const RE2 iana_name(R"([A-Z][\w+-]{0,31}(/[\w+-]{1,32}){0,2})");
  cctz::time_zone zone;
  return RE2::FullMatch(name, iana_name) && cctz::load_time_zone(name, &zone);
}

std::string local_time_of(Time time, const std::string& zone) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  if (cctz::time_zone named; !zone.empty() && cctz::load_time_zone(zone, &named)) {
    return fmt::format("{} ({})", cctz::format("%A %Y-%m-%d %H:%M %z", second, named), zone);
  }
  const std::time_t count = second.time_since_epoch().count();
  std::tm local{};
  localtime_r(&count, &local);
  std::array<char, 128> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%A %Y-%m-%d %H:%M %z (%Z)", &local)};
}

}  // namespace engine
