// The buffer through which printf and assert in AMD's device libraries ask the host for a service.

#ifndef KERNELGATE_RUNTIME_SIM_HOSTCALL_H_
#define KERNELGATE_RUNTIME_SIM_HOSTCALL_H_

#include <cstdint>
#include <map>
#include <vector>

#include "kernelgate/runtime/sim/address_space.h"

namespace kernelgate::sim {

class Hostcalls {
 public:
  explicit Hostcalls(AddressSpace& memory);

  Span memory() const { return {AddressOf(&shared_), sizeof(shared_)}; }
  bool has_printed() const { return has_printed_; }
  // A launch that is run again has printed already.
  void RestartSilently();
  // Answers the waves that wait. It throws Unsupported for any service but printing.
  void Serve();

 private:
  // Packet 0 stands for none. A wave holds its packet only until its next turn.
  static constexpr uint64_t kPackets = 512;
  struct Header {
    uint64_t next;
    uint64_t lanes;
    uint32_t service;
    uint32_t ready;
  };
  using Payload = uint64_t[64][8];
  struct Shared {
    Header* headers;
    Payload* payloads;
    void* doorbell;
    uint64_t free_stack;
    uint64_t ready_stack;
    uint64_t index_mask;

    uint64_t signal[8];
    Header header_storage[kPackets];
    Payload payload_storage[kPackets];
  };

  void Start();
  void AppendToMessage(uint64_t* slot);

  alignas(kAllocationAlignment) Shared shared_ = {};
  ScopedRegion region_;
  std::map<uint64_t, std::vector<uint64_t>> messages_;
  uint64_t last_id_ = 0;
  bool is_silent_ = false, has_printed_ = false;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_HOSTCALL_H_
