// Times queued work with device events.

#ifndef KERNELGATE_TESTING_TIMING_STOPWATCH_H_
#define KERNELGATE_TESTING_TIMING_STOPWATCH_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/runtime/device.h"
#include "kernelgate/testing/device/session.h"

namespace kernelgate::testing {

// One iteration queues `before`, a cache flush if `cold`, `timed` between two events, and `after`.
struct Iteration {
  std::string case_id;
  bool cold = true;
  std::function<absl::Status(int iteration)> before;
  std::function<absl::Status()> timed;
  std::function<absl::Status(int iteration)> after;
};

inline constexpr int kMaxIterations = 10;

// This is an interface so that tests can simulate a device whose clocks misbehave.
class Stopwatch {
 public:
  virtual ~Stopwatch() = default;

  // Returns the nanoseconds of each of `count` iterations, which may be up to kMaxIterations.
  virtual absl::StatusOr<std::vector<double>> Time(const Iteration& iteration, int count) = 0;
  // Keeps the device busy for a few milliseconds, always with the same work. Returns its time.
  virtual absl::StatusOr<double> Exercise() = 0;
  // Returns the nanoseconds for each of a queue of tiny kernels, or nothing if that is unknown.
  virtual absl::StatusOr<std::optional<double>> TimeLaunchOverhead() { return std::nullopt; }
  // Whether the work runs on the host itself, so that nothing is gained by queueing it.
  virtual bool IsOfHost() const { return false; }
  virtual std::optional<runtime::Telemetry> ReadTelemetry() = 0;
  virtual double NowSeconds() = 0;
};

absl::StatusOr<std::unique_ptr<Stopwatch>> CreateDeviceStopwatch(Session& session);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TIMING_STOPWATCH_H_
