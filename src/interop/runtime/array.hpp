// Device memory with an owner.
#pragma once

#include "interop/runtime/launch.hpp"

#include <utility>

namespace skua {

void *allocate(size_t bytes);
void  release(void *memory) noexcept;
void *allocate_mapped(size_t bytes);
void  copy(void *to, const void *from, size_t bytes);

// For device memory that does not come from allocate(). The first gives false, and counts nothing, if that would pass the limit.
bool count_as_used(size_t bytes);
void count_as_free(size_t bytes);

// While one of these exists, large blocks are kept for reuse when they are freed. An object holds one if its work will be repeated with the
// same large temporaries, as a product's numeric phase is.
struct KeepScratch {
  KeepScratch();
  KeepScratch(const KeepScratch &) = delete;
  ~KeepScratch();
};

// skua_begin_burst() and skua_end_burst().
struct Burst {
  Burst();
  Burst(const Burst &) = delete;
  ~Burst();
};

template <class T>
void clear(T *array, int64_t n)
{
  flush();
  if (n) vendor::start_fill(array, 0, size_t(n) * sizeof(T));
}

// Starts uninitialised. Kernels capture the pointer from data(), never the array.
template <class T>
class Array {
  T      *memory = nullptr;
  int64_t length = 0;

public:
  Array() = default;
  explicit Array(int64_t n) : memory(static_cast<T *>(allocate(size_t(n) * sizeof(T)))), length(n) {}
  Array(Array &&other) noexcept { *this = std::move(other); }
  ~Array() { release(memory); }

  Array &operator=(Array &&other) noexcept
  {
    std::swap(memory, other.memory);
    std::swap(length, other.length);
    return *this;
  }

  static Array zeros(int64_t n)
  {
    Array array(n);
    clear(array.memory, n);
    return array;
  }

  static Array copy_of(const T *from, int64_t n)
  {
    Array array(n);
    flush();
    if (n) vendor::start_copy(array.memory, from, array.bytes());
    return array;
  }

  T      *data() const { return memory; }
  int64_t size() const { return length; }
  size_t  bytes() const { return size_t(length) * sizeof(T); }

  // Hands the memory to a C caller, for skua_free().
  T *disown()
  {
    length = 0;
    return std::exchange(memory, nullptr);
  }
};

} // namespace skua
