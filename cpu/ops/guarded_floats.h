// A tensor's memory ends at an unmapped page, so a kernel that reads or writes past it faults. It
// follows a guard region of NaN, and its start is only as aligned as its size.

#ifndef KERNELGATE_CPU_OPS_GUARDED_FLOATS_H_
#define KERNELGATE_CPU_OPS_GUARDED_FLOATS_H_

#include <cstdint>
#include <span>

namespace kernelgate::cpu {

class GuardedFloats {
 public:
  explicit GuardedFloats(int64_t count);
  GuardedFloats(const GuardedFloats&) = delete;
  GuardedFloats& operator=(const GuardedFloats&) = delete;
  ~GuardedFloats();

  std::span<float> floats() const { return floats_; }

  // Fills the tensor with NaN.
  void Poison();
  void MakeReadOnly();
  bool GuardIsIntact() const;

 private:
  std::span<char> mapping_;
  std::span<float> guard_;
  std::span<float> floats_;
};

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_OPS_GUARDED_FLOATS_H_
