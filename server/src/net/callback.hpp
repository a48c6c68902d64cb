#pragma once

#include <spillway/ref.hpp>

namespace spillway::detail {

// A call of a member function that keeps its object alive. Unlike std::function, it never allocates.
class Callback {
 public:
  Callback() = default;

  // The member must not throw.
  template <auto member, class Object>
  static Callback to(Object& object) noexcept {
    return {object, [](RefCounted& target) noexcept { (static_cast<Object&>(target).*member)(); }};
  }

  void operator()() const noexcept { call_(*target_); }
  // Null if it is empty.
  [[nodiscard]] const RefCounted* target() const { return target_.get(); }

 private:
  using Function = void (*)(RefCounted&) noexcept;

  Callback(RefCounted& target, Function call) noexcept : target_(target), call_(call) {}

  Ref<RefCounted> target_;
  Function call_ = nullptr;
};

}  // namespace spillway::detail
