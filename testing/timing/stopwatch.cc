#include "kernelgate/testing/timing/stopwatch.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>

#include "kernelgate/common/status_macros.h"
#include "kernelgate/runtime/harness/harness.h"

namespace kernelgate::testing {
namespace {

using runtime::ToStatus;

// Replacement is not strictly least-recently-used, so reading the cache's own size is not enough.
constexpr int64_t kCachesPerFlush = 3;
constexpr int64_t kSmallestFlush = int64_t{64} << 20;
constexpr int kFlushesPerExercise = 100;
// The stream is held until a batch is queued. One hold may expire because the host was busy, but
// several in a row mean that the op synchronises.
constexpr int kHoldAttempts = 3;

class DeviceStopwatch final : public Stopwatch {
 public:
  explicit DeviceStopwatch(Session& session) : session_(session), stream_(session.stream()) {}

  absl::Status Initialize() {
    flush_bytes_ =
        std::max(kSmallestFlush, kCachesPerFlush * session_.device().last_level_cache_bytes) & ~15;
    KG_ASSIGN_OR_RETURN(flush_memory_, runtime::Allocate(flush_bytes_));
    KG_ASSIGN_OR_RETURN(flush_sum_, runtime::Allocate(sizeof(uint64_t)));
    KG_ASSIGN_OR_RETURN(flags_, runtime::AllocateMapped(sizeof(harness::HoldFlags)));
    for (int i = 0; i < kMaxIterations; ++i) {
      KG_ASSIGN_OR_RETURN(starts_[i], runtime::CreateEvent());
      KG_ASSIGN_OR_RETURN(stops_[i], runtime::CreateEvent());
    }
    // The data is random, because a device may compress constant memory and so leave the cache
    // unflushed.
    const harness::View words = {flush_memory_.get(), InfoOf(kF64),
                                 harness::Layout::Packed(flush_bytes_ / 8)};
    return session_.Run("the cache flush", [&] {
      KG_RETURN_IF_ERROR(runtime::SetBytes(flush_sum_.get(), 0, sizeof(uint64_t), stream_));
      return ToStatus(harness::Fill(words, {.low = -1, .high = 1}, stream_));
    });
  }

  absl::StatusOr<std::vector<double>> Time(const Iteration& iteration, int count) override {
    // A kernel's first launch loads its code, which can wait for the stream, so the stream is not
    // held for it.
    const bool first = iteration.case_id != case_id_;
    if (first) {
      case_id_ = iteration.case_id;
      synchronises_ = false;
    }
    bool held = false;
    for (int attempt = 0; !first && !synchronises_ && !held; ++attempt) {
      KG_ASSIGN_OR_RETURN(held, RunHeld(iteration, count));
      synchronises_ = !held && attempt + 1 == hold_attempts_;
    }
    if (!held)
      KG_RETURN_IF_ERROR(session_.Run(iteration.case_id, [&] { return Queue(iteration, count); }));
    std::vector<double> times(count);
    for (int i = 0; i < count; ++i) {
      KG_ASSIGN_OR_RETURN(times[i], runtime::ElapsedNanoseconds(starts_[i], stops_[i]));
    }
    // A call that lasted as long as its work on the device probably waited for it.
    if (first) hold_attempts_ = last_call_seconds_ * 1e9 > times.back() ? 1 : kHoldAttempts;
    return times;
  }

  absl::StatusOr<std::optional<double>> TimeLaunchOverhead() override {
    constexpr int kLaunches = 32;
    constexpr int64_t kElements = 4096;
    // This kernel loads and stores, as an empty kernel's launch does not cost quite what a real
    // one's does.
    auto* words = static_cast<uint32_t*>(flush_memory_.get());
    const auto launch = [&](int times) {
      const harness::View to = {words, InfoOf(kF32), harness::Layout::Packed(kElements)};
      for (int i = 0; i < times; ++i) {
        KG_RETURN_IF_ERROR(ToStatus(harness::Scatter(to, words + kElements, stream_)));
      }
      return absl::OkStatus();
    };
    const Iteration iteration = {.case_id = "the launch overhead",
                                 .cold = false,
                                 .before = [&](int) { return launch(1); },
                                 .timed = [&] { return launch(kLaunches); },
                                 .after = [](int) { return absl::OkStatus(); }};
    KG_ASSIGN_OR_RETURN(const bool held, RunHeld(iteration, 1));
    if (!held) return std::nullopt;
    KG_ASSIGN_OR_RETURN(const double time, runtime::ElapsedNanoseconds(starts_[0], stops_[0]));
    return time / kLaunches;
  }

  absl::StatusOr<double> Exercise() override {
    KG_RETURN_IF_ERROR(session_.Run("the warm-up", [&] {
      KG_RETURN_IF_ERROR(runtime::Record(starts_[0], stream_));
      for (int i = 0; i < kFlushesPerExercise; ++i) KG_RETURN_IF_ERROR(Flush());
      return runtime::Record(stops_[0], stream_);
    }));
    return runtime::ElapsedNanoseconds(starts_[0], stops_[0]);
  }

  std::optional<runtime::Telemetry> ReadTelemetry() override {
    return runtime::ReadTelemetry(session_.device());
  }

  double NowSeconds() override {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

 private:
  // The flush only reads: writing would leave dirty lines, which the timed kernel would pay to
  // evict.
  absl::Status Flush() {
    return ToStatus(harness::Fingerprint(flush_memory_.get(), flush_bytes_,
                                         static_cast<uint64_t*>(flush_sum_.get()), stream_));
  }

  absl::Status Queue(const Iteration& iteration, int count) {
    for (int i = 0; i < count; ++i) {
      KG_RETURN_IF_ERROR(iteration.before(i));
      if (iteration.cold) KG_RETURN_IF_ERROR(Flush());
      KG_RETURN_IF_ERROR(runtime::Record(starts_[i], stream_));
      const double start = NowSeconds();
      KG_RETURN_IF_ERROR(iteration.timed());
      last_call_seconds_ = NowSeconds() - start;
      KG_RETURN_IF_ERROR(runtime::Record(stops_[i], stream_));
      KG_RETURN_IF_ERROR(iteration.after(i));
    }
    return absl::OkStatus();
  }

  // The device starts once all is queued, so the host's pace is not in the times. Returns whether
  // the hold lasted that long.
  absl::StatusOr<bool> RunHeld(const Iteration& iteration, int count) {
    auto* flags = static_cast<harness::HoldFlags*>(flags_.host.get());
    *flags = {};
    KG_RETURN_IF_ERROR(session_.Run(iteration.case_id, [&] {
      KG_RETURN_IF_ERROR(
          ToStatus(harness::Hold(static_cast<harness::HoldFlags*>(flags_.device), stream_)));
      absl::Status queued = Queue(iteration, count);
      std::atomic_ref(flags->released).store(1);
      return queued;
    }));
    return std::atomic_ref(flags->expired).load() == 0;
  }

  Session& session_;
  Stream stream_;
  int64_t flush_bytes_ = 0;
  runtime::Memory flush_memory_;
  runtime::Memory flush_sum_;
  runtime::MappedMemory flags_;
  std::array<runtime::Event, kMaxIterations> starts_;
  std::array<runtime::Event, kMaxIterations> stops_;
  std::string case_id_;
  bool synchronises_ = false;
  int hold_attempts_ = kHoldAttempts;
  double last_call_seconds_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Stopwatch>> CreateDeviceStopwatch(Session& session) {
  auto stopwatch = std::make_unique<DeviceStopwatch>(session);
  KG_RETURN_IF_ERROR(stopwatch->Initialize());
  return stopwatch;
}

}  // namespace kernelgate::testing
