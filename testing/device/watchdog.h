// Ends the process when a kernel hangs. Nothing less stops a kernel, and a driver call that is
// waiting for one cannot be interrupted.

#ifndef KERNELGATE_TESTING_DEVICE_WATCHDOG_H_
#define KERNELGATE_TESTING_DEVICE_WATCHDOG_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace kernelgate::testing {

class Watchdog {
 public:
  // `on_hang` may be empty. It runs on another thread, before the process exits with 2.
  Watchdog(double timeout_seconds, std::function<void(const std::string&)> on_hang);
  ~Watchdog();

  template <class Work>
  auto Watch(const std::string& case_id, Work work) {
    Arm(case_id);
    auto result = work();
    Disarm();
    return result;
  }

 private:
  void Arm(const std::string& case_id);
  void Disarm();
  void Run();

  const double timeout_seconds_;
  const std::function<void(const std::string&)> on_hang_;
  std::mutex mutex_;
  std::condition_variable stop_requested_;
  bool stopping_ = false;
  std::optional<double> seconds_watched_;
  std::string case_id_;
  std::thread thread_;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_DEVICE_WATCHDOG_H_
