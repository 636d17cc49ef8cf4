#include "sandbox/helper/plan.hpp"

#include <concepts>
#include <cstring>

namespace engine::sandbox::helper {
namespace {

template <class SomePlan, class Codec>
void transfer_members(SomePlan& plan, Codec& codec) {
  const auto transfer = [&](auto&... members) { (codec.transfer(members), ...); };
  transfer(plan.arguments, plan.file_operation, plan.environment, plan.working_folder, plan.proxied,
           plan.user, plan.group, plan.confined, plan.override_permissions, plan.memory_bytes, plan.processes,
           plan.landlock_abi, plan.listable, plan.readable, plan.writable, plan.seccomp_filter, plan.recorded,
           plan.guarded, plan.outer_repositories, plan.mounted_settings, plan.git_mount_parents,
           plan.has_approved_hooks, plan.unwritable);
}

template <class SomeRepository, class Codec>
void transfer_repository(SomeRepository& outer, Codec& codec) {
  const auto transfer = [&](auto&... members) { (codec.transfer(members), ...); };
  transfer(outer.work_tree, outer.settings, outer.hooks_paths, outer.hook_folders, outer.hooks);
}

struct Encoder {
  std::string bytes;

  void transfer(std::integral auto number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  void transfer(const std::string& text) {
    transfer(text.size());
    bytes += text;
  }
  void transfer(const OuterRepository& outer) { transfer_repository(outer, *this); }
  template <class Item>
  void transfer(const std::vector<Item>& list) {
    transfer(list.size());
    for (const Item& item : list) {
      transfer(item);
    }
  }
};

struct Decoder {
  std::string_view rest;
  bool cut_short = false;

  std::string_view take(std::size_t count) {
    cut_short = cut_short || count > rest.size();
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  }
  void transfer(std::integral auto& number) {
    const std::string_view taken = take(sizeof number);
    std::memcpy(&number, taken.data(), taken.size());
  }
  void transfer(std::string& text) {
    std::size_t size = 0;
    transfer(size);
    text = take(size);
  }
  void transfer(OuterRepository& outer) { transfer_repository(outer, *this); }
  template <class Item>
  void transfer(std::vector<Item>& list) {
    std::size_t count = 0;
    transfer(count);
    while (list.size() < count && !cut_short) {
      transfer(list.emplace_back());
    }
  }
};

}  // namespace

std::string encode(const Plan& plan) {
  Encoder encoder;
  transfer_members(plan, encoder);
  return std::move(encoder.bytes);
}

std::optional<Plan> decode_plan(std::string_view bytes) {
  Plan plan;
  Decoder decoder{.rest = bytes};
  transfer_members(plan, decoder);
  if (decoder.cut_short || !decoder.rest.empty() || plan.arguments.empty()) {
    return std::nullopt;
  }
  return plan;
}

}  // namespace engine::sandbox::helper
