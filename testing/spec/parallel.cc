#include "kernelgate/testing/spec/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace kernelgate::testing {
namespace {

// A container may see far more cores than it is allowed to use.
constexpr int kMaxDefaultThreads = 16;
constexpr int kMaxThreads = 1024;

int ThreadCount() {
  if (const char* text = std::getenv("KERNELGATE_THREADS"); text != nullptr && *text != '\0') {
    char* end = nullptr;
    const int64_t count = std::strtoll(text, &end, 10);
    if (*end == '\0' && count >= 1 && count <= kMaxThreads) return static_cast<int>(count);
    std::fprintf(stderr, "kernelgate: ignoring KERNELGATE_THREADS=%s, which is not 1 to %d\n", text,
                 kMaxThreads);
  }
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return kMaxDefaultThreads;
  return std::min(CPU_COUNT(&cores), kMaxDefaultThreads);
}

class ThreadPool {
 public:
  explicit ThreadPool(int count) {
    for (int i = 0; i < count; ++i) std::thread(&ThreadPool::Serve, this).detach();
  }

  // Runs `work` here, and on each pool thread that wakes before that is over.
  void Share(const std::function<void()>& work) {
    if (busy_.exchange(true)) return work();
    std::unique_lock lock(mutex_);
    work_ = &work;
    ++offers_;
    lock.unlock();
    offered_.notify_all();
    work();
    lock.lock();
    work_ = nullptr;
    finished_.wait(lock, [this] { return working_ == 0; });
    busy_ = false;
  }

 private:
  void Serve() {
    std::unique_lock lock(mutex_);
    for (uint64_t seen = 0;;) {
      offered_.wait(lock, [&] { return work_ != nullptr && offers_ != seen; });
      seen = offers_;
      const std::function<void()>& work = *work_;
      ++working_;
      lock.unlock();
      work();
      lock.lock();
      if (--working_ == 0) finished_.notify_one();
    }
  }

  std::atomic<bool> busy_ = false;
  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable finished_;
  const std::function<void()>* work_ = nullptr;
  uint64_t offers_ = 0;
  int working_ = 0;
};

}  // namespace

void ParallelFor(int64_t count, int64_t grain,
                 const std::function<void(int64_t begin, int64_t end)>& body) {
  grain = std::max<int64_t>(grain, 1);
  if (count <= 0) return;
  if (count <= grain) return body(0, count);
  // The pool is never destroyed, since its threads wait in it until the process ends.
  static ThreadPool& pool = *new ThreadPool(ThreadCount() - 1);
  std::atomic<int64_t> next = 0;
  pool.Share([&] {
    for (int64_t begin = next.fetch_add(grain); begin < count; begin = next.fetch_add(grain)) {
      body(begin, std::min(begin + grain, count));
    }
  });
}

}  // namespace kernelgate::testing
