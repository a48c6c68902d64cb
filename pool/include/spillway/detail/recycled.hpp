#pragma once

#include <cstddef>
#include <new>

namespace spillway::detail {

// A base for small objects that one thread makes and another destroys, which is malloc's worst case. Their
// memory goes round in batches, and a bounded amount of it is kept.
struct Recycled {
  static constexpr std::size_t block_size = 224;

  // NOLINTNEXTLINE(misc-new-delete-overloads): an unsized delete would be chosen over the sized one.
  static void* operator new(std::size_t size) {
    return size <= block_size ? take_block() : ::operator new(size);
  }
  static void operator delete(void* memory, std::size_t size) noexcept {
    size <= block_size ? return_block(memory) : ::operator delete(memory);
  }

  static void* operator new(std::size_t size, std::align_val_t alignment) {
    return ::operator new(size, alignment);
  }
  static void operator delete(void* memory, std::align_val_t alignment) noexcept {
    ::operator delete(memory, alignment);
  }

 private:
  static void* take_block();
  static void return_block(void* memory) noexcept;
};

}  // namespace spillway::detail
