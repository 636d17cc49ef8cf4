#pragma once

// An enumerator that is described with Boost.Describe is stored and published under its own name.

#include <optional>
#include <string_view>

#include <boost/describe/enum.hpp>
#include <boost/describe/enum_to_string.hpp>

namespace engine {

template <class T>
concept DescribedEnum = boost::describe::has_describe_enumerators<T>::value;

template <DescribedEnum Enum>
std::string_view name_of(Enum value) {
  return boost::describe::enum_to_string(value, "");
}

template <DescribedEnum Enum>
std::optional<Enum> enum_named(std::string_view name) {
  std::optional<Enum> found;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>([&](auto enumerator) {
    if (name_of(enumerator.value) == name) {
      found = enumerator.value;
    }
  });
  return found;
}

}  // namespace engine
