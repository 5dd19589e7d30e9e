#pragma once

#include <keyfold/detail/backend/launch.hpp>

#include <mutex>
#include <vector>

namespace keyfold::detail {

/// A word of the host's memory, at first 0, that a kernel can write. Reading it takes no copy from
/// the device, which would cost as much as a launch. A GPU reaches only pinned memory, and that is
/// slow to allocate, so its words are kept for later calls until Kokkos ends.
template <class Exec>
class Mailbox {
public:
  Mailbox() {
    if constexpr (!is_cpu<Exec>)
      word_ = pool().take();
    *word_ = 0;
  }
  ~Mailbox() {
    if constexpr (!is_cpu<Exec>)
      pool().give_back(word_);
  }
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  std::int64_t* address() const { return word_; }

  std::int64_t await(const Exec& exec, const char* label) const {
    if constexpr (!is_serial<Exec>) // whose kernels have ended when their launch returns
      fence(exec, label);
    return *word_;
  }

private:
  struct Pool {
    std::mutex mutex;
    std::vector<std::int64_t*> idle;

    std::int64_t* take() {
      const std::lock_guard lock(mutex);
      if (idle.empty()) {
        void* const word =
            Kokkos::kokkos_malloc<PinnedSpace>("keyfold::mailbox", sizeof(std::int64_t));
        Kokkos::push_finalize_hook([word] { Kokkos::kokkos_free<PinnedSpace>(word); });
        return static_cast<std::int64_t*>(word);
      }
      std::int64_t* const word = idle.back();
      idle.pop_back();
      return word;
    }
    void give_back(std::int64_t* word) {
      const std::lock_guard lock(mutex);
      idle.push_back(word);
    }
  };

  static Pool& pool() {
    static Pool words;
    return words;
  }

  std::int64_t own_ = 0;
  std::int64_t* word_ = &own_;
};

struct PostWord {
  const std::int64_t* word;
  std::int64_t* mailbox;

  KOKKOS_FUNCTION void operator()(std::int64_t /*task*/) const { *mailbox = *word; }
};

/// A word of the device's memory. Waits.
template <class Exec>
std::int64_t read_on_host(const Exec& exec, const std::int64_t* word) {
  const Mailbox<Exec> mailbox;
  launch_range("keyfold::read", exec, 1, PostWord{word, mailbox.address()});
  return mailbox.await(exec, "keyfold::read");
}

} // namespace keyfold::detail
