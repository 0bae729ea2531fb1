// One build of the kernels, and the threads that share out its work.

#ifndef KERNELGATE_CPU_KERNELS_ENGINE_H_
#define KERNELGATE_CPU_KERNELS_ENGINE_H_

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "kernelgate/cpu/kernels/kernels.h"

namespace kernelgate::cpu {

// One thread's part of a range.
struct Share {
  int64_t first;
  int64_t count;
  float* scratch;
};

class Engine {
 public:
  // The caller is one of the threads.
  Engine(const Kernels& kernels, int threads);
  ~Engine();

  const Kernels& kernels() const { return kernels_; }

  // Cuts [0, count) at multiples of `grain`, calls work(share) on each thread that gets a part, and
  // waits for them. A thread gets the same part every time, and so finds it in its cache.
  template <class Work>
  void Split(int64_t count, int64_t grain, Work work) {
    if (workers_.empty() || count <= grain) return work(Share{0, count, scratch_[0].floats});
    const int64_t grains = (count + grain - 1) / grain;
    auto part = [&](int64_t thread) {
      const int64_t threads = std::ssize(scratch_);
      const int64_t first = grains * thread / threads * grain;
      const int64_t end = std::min(count, grains * (thread + 1) / threads * grain);
      if (first < end) work(Share{first, end - first, scratch_[thread].floats});
    };
    OnEveryThread([](void* job, int thread) { (*static_cast<decltype(part)*>(job))(thread); },
                  &part);
  }

 private:
  struct alignas(64) Scratch {
    Scratch() {}  // Leaves its pages for their own thread to touch first.
    float floats[kScratchFloats];
  };
  // A null call ends the workers.
  using Call = void (*)(void* job, int thread);

  void Announce(Call call, void* job);
  void OnEveryThread(Call call, void* job);
  void Serve(int thread);

  const Kernels& kernels_;
  std::vector<Scratch> scratch_;
  std::vector<std::thread> workers_;
  // What the workers poll and what they write have cache lines of their own.
  alignas(64) std::atomic<uint64_t> round_ = 0;
  Call call_ = nullptr;
  void* job_ = nullptr;
  alignas(64) std::atomic<int> busy_ = 0;
  alignas(64) std::mutex mutex_;
  std::condition_variable announced_;
};

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_KERNELS_ENGINE_H_
