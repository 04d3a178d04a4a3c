#include "interop/runtime/memory.h"
#include "interop/runtime/array.hpp"

#include <map>
#include <unordered_map>
#include <unordered_set>

using namespace skua;

namespace {

// Allocating on a GPU costs more than a small kernel, and freeing waits for the device. So small blocks are kept for
// reuse, which is safe because all work is on one stream. Large ones go back at once, for other libraries to have.
constexpr size_t largest_spare = size_t(4) << 20, most_spare_bytes = size_t(32) << 20;

// While a KeepScratch exists, a large block is kept too if one of its size was freed before, up to this much in all.
constexpr size_t most_scratch_bytes = size_t(4) << 30;

struct Block {
  size_t bytes;
  bool   from_driver_pool;
};

struct Pool {
  void                             *driver_pool = nullptr;
  int                               bursts      = 0;
  int                               keepers     = 0;
  std::unordered_set<size_t>        freed_sizes;
  std::unordered_map<void *, Block> in_use;
  std::multimap<size_t, void *>     spare;
  size_t                            spare_bytes = 0, limit = SIZE_MAX;
  skua_memory_use                   used = {0, 0};

  void begin_burst()
  {
    if (!driver_pool) driver_pool = vendor::create_pool();
    if (bursts++ == 0 && driver_pool) vendor::let_pool_keep(driver_pool, true);
  }

  void end_burst()
  {
    if (--bursts == 0 && driver_pool) vendor::let_pool_keep(driver_pool, false);
  }

  void *reuse(size_t bytes)
  {
    const auto found = spare.find(bytes);
    if (found == spare.end()) return nullptr;
    void *memory = found->second;
    spare.erase(found);
    spare_bytes -= bytes;
    return memory;
  }

  void drop_spares()
  {
    for (const auto &block : spare) vendor::release(block.second);
    spare.clear();
    spare_bytes = 0;
  }

  void *take(size_t bytes)
  {
    const size_t allowed = limit - lesser(limit, used.now);
    void        *memory  = bursts && driver_pool && bytes <= allowed ? vendor::allocate_from(driver_pool, bytes) : nullptr;
    const bool   pooled  = memory;
    if (!pooled && bytes <= allowed && !(memory = reuse(bytes)) && !(memory = vendor::allocate(bytes))) {
      drop_spares();
      memory = vendor::allocate(bytes);
    }
    if (!memory)
      throw Failure(SKUA_OUT_OF_MEMORY,
                    std::to_string(bytes) + " bytes asked for, " + std::to_string(lesser(allowed, vendor::free_bytes())) + " bytes free");
    in_use[memory] = {bytes, pooled};
    used.now += bytes;
    used.peak = greater(used.peak, used.now);
    return memory;
  }

  void give_back(void *memory)
  {
    const auto [bytes, pooled] = in_use.at(memory);
    in_use.erase(memory);
    used.now -= bytes;
    if (pooled) return vendor::release_to_pool(memory);
    if (!vendor::gpu) return vendor::release(memory);
    const bool recurs = keepers && !freed_sizes.insert(bytes).second && bytes <= most_scratch_bytes;
    if (bytes > largest_spare && !recurs) return vendor::release(memory);
    if (spare_bytes + bytes > (keepers ? most_scratch_bytes : most_spare_bytes)) drop_spares();
    spare.emplace(bytes, memory);
    spare_bytes += bytes;
  }
};

// Never destroyed: objects may be freed by other libraries' exit handlers.
Pool &pool()
{
  static Pool *const only = new Pool;
  return *only;
}

} // namespace

Burst::Burst() { pool().begin_burst(); }

Burst::~Burst() { pool().end_burst(); }

KeepScratch::KeepScratch() { pool().keepers++; }

KeepScratch::~KeepScratch()
{
  if (--pool().keepers) return;
  const OnOwnDevice selected;
  pool().drop_spares();
  pool().freed_sizes.clear();
}

void *skua::allocate(size_t bytes) { return bytes ? pool().take(bytes) : nullptr; }

void skua::release(void *memory) noexcept
{
  (void)skua_free(memory); // a failed device fails the next call too
}

bool skua::count_as_used(size_t bytes)
{
  skua_memory_use &used = pool().used;
  if (used.now + bytes > pool().limit) return false;
  used.now += bytes;
  used.peak = greater(used.peak, used.now);
  return true;
}

void skua::count_as_free(size_t bytes) { pool().used.now -= bytes; }

void *skua::allocate_mapped(size_t bytes)
{
  void *memory = bytes ? vendor::allocate_host(bytes) : nullptr;
  if (bytes && !memory) throw Failure(SKUA_OUT_OF_MEMORY, std::to_string(bytes) + " bytes of page-locked host memory asked for");
  return memory;
}

void skua::copy(void *to, const void *from, size_t bytes)
{
  flush();
  if (bytes) vendor::start_copy(to, from, bytes);
  vendor::wait();
}

skua_status skua_malloc(size_t bytes, void **memory)
{
  return guarded([&] { *memory = allocate(bytes); });
}

skua_status skua_free(void *memory)
{
  return guarded([&] {
    if (!memory) return;
    flush();
    pool().give_back(memory);
  });
}

skua_status skua_begin_burst(void)
{
  return guarded([] { pool().begin_burst(); });
}

void skua_end_burst(void)
{
  const OnOwnDevice selected;
  pool().end_burst();
}

void skua_expect_in_burst(size_t bytes)
{
  const OnOwnDevice selected;
  const Pool       &own    = pool();
  const bool        wanted = bytes && own.bursts && own.driver_pool && bytes <= own.limit - lesser(own.limit, own.used.now);
  if (void *memory = wanted ? vendor::allocate_from(own.driver_pool, bytes) : nullptr) vendor::release_to_pool(memory);
}

skua_status skua_malloc_mapped(size_t bytes, void **memory)
{
  return guarded([&] { *memory = allocate_mapped(bytes); });
}

skua_status skua_free_mapped(void *memory)
{
  return guarded([&] {
    if (!memory) return;
    flush();
    vendor::wait();
    vendor::release_host(memory);
  });
}

bool skua_lock_pages(void *memory, size_t bytes)
{
  const OnOwnDevice selected;
  return vendor::lock(memory, bytes);
}

void skua_unlock_pages(void *memory)
{
  const OnOwnDevice selected;
  vendor::unlock(memory);
}

skua_status skua_copy(void *to, const void *from, size_t bytes)
{
  return guarded([&] { copy(to, from, bytes); });
}

skua_status skua_start_copy(void *to, const void *from, size_t bytes)
{
  return guarded([&] {
    flush();
    if (bytes) vendor::start_copy(to, from, bytes);
  });
}

skua_status skua_clear(void *memory, size_t bytes)
{
  return guarded([&] { clear(static_cast<char *>(memory), int64_t(bytes)); });
}

skua_memory_use skua_memory_used(void) { return pool().used; }

void skua_limit_memory(size_t bytes) { pool().limit = bytes; }

skua_status skua_memory_room(size_t *bytes)
{
  return guarded([&] {
    const Pool  &own  = pool();
    const size_t free = vendor::gpu ? vendor::free_bytes() : SIZE_MAX; // a host's free pages leave out its caches
    *bytes            = lesser(own.limit - lesser(own.limit, own.used.now), free + lesser(own.spare_bytes, SIZE_MAX - free));
  });
}
