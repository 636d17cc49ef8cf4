#pragma once

// JSON for the structs that are described with Boost.Describe. Unlike Boost.JSON's own conversion, reading
// ignores unknown members and leaves missing ones as they are, so that a stored format can grow.

#include <boost/describe/class.hpp>
#include <boost/describe/members.hpp>

#include "base/clock.hpp"
#include "base/enum_names.hpp"
#include "base/json.hpp"

namespace engine {

template <class T>
concept DescribedStruct = boost::describe::has_describe_members<std::remove_const_t<T>>::value;

template <class T>
concept MayBeAbsent = std::same_as<T, IfPresent<typename T::value_type>>;

/// Calls `visit` with a null pointer of each type that the variant can hold.
template <class Variant>
void for_each_alternative(const auto& visit) {
  using namespace boost::mp11;
  mp_for_each<mp_transform<std::add_pointer_t, mp_rename<Variant, mp_list>>>(visit);
}

/// Calls `visit(name, member)` for each described member, inherited ones first.
template <DescribedStruct T>
void for_each_member(T& object, const auto& visit) {
  using namespace boost::describe;
  boost::mp11::mp_for_each<describe_members<std::remove_const_t<T>, mod_public | mod_inherited>>(
      [&](auto member) { visit(member.name, object.*member.pointer); });
}

/// Specialise it to give a type another form, wherever that type is described. The type must be our own: with
/// an alias of a standard type, the linker would choose one form for both. Reading throws if the JSON has the
/// wrong type.
template <class T>
struct JsonCodec {
  static json::value write(const T& value) { return json::value_from(value); }
  static T read(const json::value& stored) { return json::value_to<T>(stored); }
};

template <class T>
auto as_json(const T& value) {
  return JsonCodec<T>::write(value);
}

template <class T>
T from_json(const json::value& stored) {
  return JsonCodec<T>::read(stored);
}

template <DescribedStruct T>
json::object members_as_json(const T& value) {
  json::object object;
  for_each_member(value, [&](std::string_view name, const auto& member) {
    if constexpr (MayBeAbsent<std::remove_cvref_t<decltype(member)>>) {
      if (member) {
        object.emplace(name, as_json(*member));
      }
    } else {
      object.emplace(name, as_json(member));
    }
  });
  return object;
}

template <DescribedStruct T>
struct JsonCodec<T> {
  static json::object write(const T& value) { return members_as_json(value); }
  static T read(const json::value& stored) {
    T value{};
    for_each_member(value, [&]<class Member>(std::string_view name, Member& member) {
      if (const json::value* given = stored.as_object().if_contains(name)) {
        if constexpr (MayBeAbsent<Member>) {
          member = from_json<typename Member::value_type>(*given);
        } else {
          member = from_json<Member>(*given);
        }
      }
    });
    return value;
  }
};

template <DescribedEnum Enum>
struct JsonCodec<Enum> {
  static json::value write(Enum value) { return json::string(name_of(value)); }
  static Enum read(const json::value& stored) { return enum_named<Enum>(stored.as_string()).value(); }
};

template <>
struct JsonCodec<Time> {
  static json::value write(Time time) { return to_microseconds(time); }
  static Time read(const json::value& stored) { return from_microseconds(stored.to_number<std::int64_t>()); }
};

template <class T>
struct JsonCodec<std::optional<T>> {
  static json::value write(const std::optional<T>& maybe) {
    return maybe ? json::value(as_json(*maybe)) : json::value();
  }
  static std::optional<T> read(const json::value& stored) {
    return stored.is_null() ? std::nullopt : std::optional(from_json<T>(stored));
  }
};

template <class T>
struct JsonCodec<std::vector<T>> {
  static json::array write(const std::vector<T>& items) {
    json::array list;
    std::ranges::transform(items, std::back_inserter(list), as_json<T>);
    return list;
  }
  static std::vector<T> read(const json::value& stored) {
    std::vector<T> items;
    std::ranges::transform(stored.as_array(), std::back_inserter(items), from_json<T>);
    return items;
  }
};

}  // namespace engine
