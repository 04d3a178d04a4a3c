// Exporting or opening an allocation takes about a millisecond, so mailboxes are cut from a few blocks, and each process opens a block
// once. Blocks last until the process ends: one may be freed only after all others have closed it, and waiting for that would make a rank
// that cleans up after an error hang.
#include "interop/exchange/mailbox.h"
#include "interop/runtime/array.hpp"
#include "interop/runtime/vendor_ipc.hpp"

#include <map>
#include <random>
#include <vector>

using namespace skua;

namespace {

constexpr size_t mailbox_alignment = 256;              // a block's name takes its first such piece
constexpr size_t export_granule    = size_t(2) << 20;  // the driver exports no less
constexpr size_t largest_mailbox   = size_t(64) << 20; // enough for the faces of 800³ rows; larger ones are not worth keeping for good

size_t round_up_to(size_t bytes, size_t unit) { return divide_up(bytes, unit) * unit; }

struct ExportedBlock {
  char                    *memory;
  size_t                   bytes;
  skua_address             address;
  std::map<size_t, size_t> taken; // each mailbox's offset and size

  // The offset of the first gap that is large enough, or 0.
  size_t find_gap(size_t wanted) const
  {
    size_t start = mailbox_alignment;
    for (const auto &[offset, size] : taken) {
      if (offset - start >= wanted) return start;
      start = offset + size;
    }
    return bytes - start >= wanted ? start : 0;
  }
};

struct Mailboxes {
  std::vector<ExportedBlock> blocks;
  size_t                     total_bytes = 0;
  std::map<uint64_t, char *> opened; // by name; null for a block that could not be opened

  // Each block doubles the total, so that there are few.
  bool grow(size_t wanted)
  {
    const size_t           bytes = round_up_to(greater(wanted + mailbox_alignment, lesser(total_bytes, largest_mailbox)), export_granule);
    const vendor::Exported exported = vendor::allocate_exported(bytes);
    if (!exported.memory) return false;
    ExportedBlock block{static_cast<char *>(exported.memory), bytes, {}, {}};

    std::random_device random;
    const uint64_t     name = (uint64_t(random()) << 32 | random()) | 1;
    copy(block.memory, &name, sizeof name);
    // A wait that is over at once shows whether this device can wait at all.
    if (exported.has_handle && vendor::start_wait(static_cast<uint64_t *>(exported.memory), name)) {
      block.address.block = name;
      std::memcpy(block.address.handle, &exported.handle, sizeof exported.handle);
      opened[name] = block.memory;
    }
    blocks.push_back(block);
    total_bytes += bytes;
    return true;
  }

  void *take(size_t bytes, skua_address &address)
  {
    if (!count_as_used(bytes)) return nullptr;
    for (size_t b = 0; b < blocks.size() || grow(bytes); b++) {
      ExportedBlock &block  = blocks[b];
      const size_t   offset = block.find_gap(bytes);
      if (!offset) continue;
      block.taken[offset] = bytes;
      address             = block.address;
      address.offset      = offset;
      return block.memory + offset;
    }
    count_as_free(bytes);
    return nullptr;
  }

  void give_back(const char *mailbox)
  {
    for (ExportedBlock &block : blocks) {
      const auto found = block.taken.find(reinterpret_cast<uintptr_t>(mailbox) - reinterpret_cast<uintptr_t>(block.memory));
      if (found == block.taken.end()) continue;
      count_as_free(found->second);
      block.taken.erase(found);
    }
  }

  // A handle means something only on the node that made it. Reading the name proves that it led to the right memory.
  char *open(const skua_address &address)
  {
    const auto [entry, is_new] = opened.emplace(address.block, nullptr);
    if (!is_new || !address.block) return entry->second;
    vendor::Handle handle;
    uint64_t       name = 0;
    std::memcpy(&handle, address.handle, sizeof handle);
    void *memory = vendor::open_exported(handle);
    if (memory) copy(&name, memory, sizeof name);
    if (name == address.block) entry->second = static_cast<char *>(memory);
    return entry->second;
  }
};

static_assert(sizeof(skua_address::handle) == sizeof(vendor::Handle));

// Never destroyed: objects may be freed by other libraries' exit handlers.
Mailboxes &mailboxes()
{
  static Mailboxes *const only = new Mailboxes;
  return *only;
}

} // namespace

skua_status skua_mailbox_create(size_t bytes, void **mailbox, skua_address *address)
{
  return guarded([&] {
    *address = {};
    *mailbox = bytes && bytes <= largest_mailbox ? mailboxes().take(round_up_to(bytes, mailbox_alignment), *address) : nullptr;
  });
}

void skua_mailbox_destroy(void *mailbox)
{
  if (mailbox) mailboxes().give_back(static_cast<char *>(mailbox));
}

skua_status skua_mailbox_open(const skua_address *address, void **mailbox)
{
  return guarded([&] {
    char *block = mailboxes().open(*address);
    *mailbox    = block ? block + address->offset : nullptr;
  });
}
