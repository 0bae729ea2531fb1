// A tensor's device memory, with a guard region of poison on each side and poison in its padding.

#ifndef KERNELGATE_TESTING_DEVICE_GUARDED_BUFFER_H_
#define KERNELGATE_TESTING_DEVICE_GUARDED_BUFFER_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/runtime/device.h"
#include "kernelgate/runtime/harness/harness.h"
#include "kernelgate/testing/device/session.h"
#include "kernelgate/testing/problem/sparse.h"
#include "kernelgate/testing/problem/tensor_state.h"

namespace kernelgate::testing {

// This byte makes a NaN in every float type.
inline constexpr uint8_t kPoison = 0xff;
// Any pattern is a valid integer, so a second call gets this one. An unwritten element then differs
// between the calls.
inline constexpr uint8_t kOtherPoison = 0x7f;

class GuardedBuffer {
 public:
  // Points `tensor`, which must outlive the buffer, at the memory. That is allocated unless it is
  // given, as BytesFor() bytes on a 256-byte boundary.
  static absl::StatusOr<GuardedBuffer> Create(TensorState& tensor, const Session& session,
                                              runtime::Memory given = nullptr);
  static int64_t BytesFor(const TensorState& tensor, int64_t guard_bytes);

  TensorState& tensor() const { return *tensor_; }

  // Call after the tensor's values change, and before Reset.
  absl::Status TakeValues();
  // Puts the values aside, to come back to them with SwapValues.
  void KeepValues() { kept_ = std::move(values_); }
  // Exchanges the kept values and the present ones, from the next Reset on.
  void SwapValues() { std::swap(values_, kept_); }
  // Queues a copy of an input as Reset left it, since copying is faster than generating. It does
  // nothing if the device has no room for the copy.
  absl::Status CacheValues();

  // Queues work that poisons everything, then gives an input its values.
  absl::Status Reset(uint8_t poison);
  // Queues work that sets everything to zero, until the next Reset.
  absl::Status Clear();
  // A caller that has poisoned an output's memory itself must say so with this.
  void NotePoison(uint8_t poison) { poison_ = poison; }
  // Queues work that adds a hash of everything, including the guard regions, to *sum on the device.
  absl::Status Fingerprint(uint64_t* sum) const;

  // Returns DataLoss if anything outside the elements has been written since Reset.
  absl::Status CheckOutside() const;
  // Does CheckOutside, and scans the elements.
  absl::StatusOr<harness::ScanResult> Inspect() const;
  absl::StatusOr<std::vector<double>> Read(const std::vector<int64_t>& numbers) const;

 private:
  struct Values {
    harness::Generator generator;
    runtime::Memory custom;
    runtime::Memory cached;
  };

  GuardedBuffer() = default;
  absl::StatusOr<harness::ScanResult> Scan(const harness::View& view) const;
  absl::StatusOr<bool> GuardsAreIntact() const;
  // Scans the guard regions and the padding too, and says where a stray write lies.
  absl::StatusOr<harness::ScanResult> InspectWhole() const;

  TensorState* tensor_ = nullptr;
  Stream stream_;
  runtime::Memory memory_;
  Values values_;
  Values kept_;
  runtime::Memory scan_result_;
  int64_t front_bytes_ = 0;
  int64_t total_bytes_ = 0;
  // These parts of the memory are scanned and hashed. They leave out only what lies between the
  // pages of a sparse tensor on the emulator.
  std::vector<ByteRange> watched_;
  harness::View view_;
  uint8_t poison_ = kPoison;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_DEVICE_GUARDED_BUFFER_H_
