#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include <kernsel/core/detail/on_use.hpp>
#include <kernsel/dispatch/detail/launch_counters.hpp>
#include <kernsel/runtime/runtime.hpp>

KERNSEL_DETAIL_BEGIN_NAMESPACE
namespace detail {

/// A dispatcher's own workspace for each stream. A launch holds one while it queues its work, and
/// the stream's order keeps that work apart from the next holder's. Threads that launch on one
/// stream at the same moment get one each, since their kernels may interleave.
KERNSEL_DETAIL_ON_USE
class Workspaces {
  struct Slot;

 public:
  class Lease {
   public:
    /// What the stream's ordinary launches have now, which may be nothing.
    [[nodiscard]] Workspace current() const {
      return {slot_->current.data(), slot_->current.size()};
    }

    /// A workspace of at least `bytes`. While capturing, it refuses rather than allocate.
    Result<Workspace> reserve(Runtime& runtime, std::uint64_t bytes, bool capturing) {
      Slot& slot = *slot_;
      if (capturing) {
        // A graph can be replayed on any stream, so it takes the buffer away from this one.
        if (slot.in_graphs.empty() || slot.in_graphs.back().size() < bytes) {
          if (slot.current.size() < bytes) return none_reserved(bytes);
          slot.in_graphs.push_back(std::move(slot.current));
        }
        return Workspace{slot.in_graphs.back().data(), slot.in_graphs.back().size()};
      }
      if (slot.current.size() < bytes) {
        const std::uint64_t ample = std::max<std::uint64_t>(bytes, 2 * slot.current.size());
        Result<Buffer> doubled = runtime.allocate(ample);
        Result<Buffer> larger =
            doubled || ample == bytes ? std::move(doubled) : runtime.allocate(bytes);
        if (!larger) return fail(larger.error().at("it has no workspace"));
        // Queued work may still use the old buffer, and freeing it would wait for the whole device.
        if (slot.current.size() != 0) slot.outgrown.push_back(std::move(slot.current));
        slot.current = std::move(*larger);
      }
      return current();
    }

   private:
    friend class Workspaces;
    struct Return {
      void operator()(Slot* slot) const { slot->held.store(false, std::memory_order_release); }
    };

    explicit Lease(Slot* slot) : slot_(slot) {}

    static Failure none_reserved(std::uint64_t bytes) {
      return fail(ErrorCode::refused,
                  "it needs {} bytes of workspace, which cannot be allocated during capture: pass "
                  "a workspace, or call prepare first",
                  bytes);
    }

    std::unique_ptr<Slot, Return> slot_;
  };

  Workspaces() = default;
  Workspaces(const Workspaces&) = delete;
  Workspaces& operator=(const Workspaces&) = delete;

  ~Workspaces() {
    for (std::atomic<Slot*>& head : heads_) {
      for (Slot* slot = head; slot != nullptr;) delete std::exchange(slot, slot->next);
    }
  }

  /// Takes no lock, and allocates only for a new stream or a new degree of concurrency on one.
  [[gnu::always_inline]] Lease lease(AnyStream stream) {
    const std::uintptr_t key = key_of(stream);
    std::atomic<Slot*>& head = heads_[spread(key, head_bits)];
    Slot* const first = head.load(std::memory_order_acquire);
    if (first != nullptr && first->key == key && first->take()) return Lease(first);
    return lease_further_on(key, &head);
  }

  /// Frees what no graph uses. The stream's work must be done.
  void release(AnyStream stream) {
    const std::uintptr_t key = key_of(stream);
    for (Slot* slot = heads_[spread(key, head_bits)]; slot != nullptr; slot = slot->next) {
      if (slot->key != key || !slot->take()) continue;
      const Lease held(slot);
      slot->current = Buffer();
      slot->outgrown.clear();
    }
  }

 private:
  static constexpr unsigned head_bits = 7;

  struct Slot {
    explicit Slot(std::uintptr_t stream) : key(stream) {}
    bool take() { return !held.exchange(true, std::memory_order_acquire); }

    const std::uintptr_t key;
    std::atomic<Slot*> next{nullptr};
    alignas(64) std::atomic<bool> held{true};
    Buffer current;
    std::vector<Buffer> outgrown;
    std::vector<Buffer> in_graphs;
  };

  [[gnu::noinline]] static Lease lease_further_on(std::uintptr_t key, std::atomic<Slot*>* link) {
    for (;;) {
      Slot* slot = link->load(std::memory_order_acquire);
      if (slot == nullptr) {
        auto added = std::make_unique<Slot>(key);
        if (link->compare_exchange_strong(slot, added.get())) return Lease(added.release());
      }
      if (slot->key == key && slot->take()) return Lease(slot);
      link = &slot->next;
    }
  }

  /// The handles 0, 1 and 2 are HIP's default streams, which may be another stream in each thread.
  static std::uintptr_t key_of(AnyStream stream) {
    const auto handle = reinterpret_cast<std::uintptr_t>(static_cast<void*>(stream));
    return handle <= 2 ? thread_key() + handle : handle;
  }

  std::array<std::atomic<Slot*>, std::size_t{1} << head_bits> heads_{};
};

}  // namespace detail
KERNSEL_DETAIL_END_NAMESPACE
