// Where the lanes of one memory instruction point. It checks their bounds, and counts their cost.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_MEMORY_ACCESS_H_
#define KERNELGATE_RUNTIME_SIM_ISA_MEMORY_ACCESS_H_

#include <functional>
#include <optional>
#include <string_view>

#include "kernelgate/runtime/analysis/request_cost.h"
#include "kernelgate/runtime/sim/isa/bits.h"
#include "kernelgate/runtime/sim/isa/shadow.h"
#include "kernelgate/runtime/sim/isa/wave.h"

namespace kernelgate::sim {

// How a load or a store moves bytes between memory and registers.
struct Transfer {
  int bytes = 4;
  bool is_signed = false;
  // Whether it takes only 16 bits of the register, and which.
  bool d16 = false;
  bool high = false;
  // With ECC on, as on CDNA, a load of one half clears the other.
  bool keeps_other_half = false;

  // Narrows the operand that holds the data to the half that is used, if only one is.
  void Narrow(Access access, Operand& data) const {
    data.is_half = access == Access::kWrite ? bytes <= 2 : d16 && keeps_other_half;
    data.high = high;
  }

  // Reads the end of a mnemonic, such as "dwordx2", "b64" or "ubyte_d16_hi".
  static std::optional<Transfer> Parse(std::string_view suffix, Isa isa);
};

// Removes a word such as "load_" or "atomic_" from the start of a mnemonic.
std::optional<Access> ConsumeAccess(std::string_view& name);

// Returns the bytes of global memory at an address, or throws Fault. With the checks off, it
// returns null where they start out of bounds.
char* GlobalBytes(Worker& worker, Access access, U64 address, int bytes);

class MemoryAccess {
 public:
  MemoryAccess(Wave& wave, Access access, int bytes);

  // Each active lane gets one of these. They throw Fault.
  void Global(int lane, U64 address) { Global(lane, address, bytes_); }
  // The range check of a buffer can leave only the first bytes, or none.
  void Global(int lane, U64 address, int bytes) {
    Worker& worker = *wave_.worker;
    const bool known =
        worker.recent.span.Holds(address, bytes) && worker.recent.kind != Region::kConstants;
    where_[lane] = bytes == 0 ? nullptr
                   : known    ? Span{address}.data()
                              : GlobalBytes(worker, access_, address, bytes);
    valid_[lane] = where_[lane] == nullptr ? 0 : bytes;
    global_bytes_ += bytes;
    global_ |= U64{bytes != 0} << lane;
    request_.addresses[lane] = address;
  }
  void Shared(int lane, U32 offset) {
    if (U64{offset} + bytes_ > wave_.shared.bytes) return OutsideShared(lane, offset);
    where_[lane] = wave_.shared.data() + offset;
    valid_[lane] = bytes_;
    shared_ |= U64{1} << lane;
    request_.addresses[lane] = offset;
  }
  void Private(int lane, U32 offset);
  void Flat(int lane, U64 address);

  // Call it when all lanes are located. It counts the request, and checks a read for races.
  void Issue();
  // Notes the lanes in global memory. A plain write gives the registers that it is about to store.
  // An atomic may give the bytes of a value that a lane would change. A shadow can point a lane at
  // an old value.
  using ChangedByAtomic = std::function<uint8_t(int lane, const char* value)>;
  void Record(GlobalAccess access, const Transfer& transfer, int first_register,
              const ChangedByAtomic& changed_by_atomic);
  void Load(const Transfer& transfer, int first_register) const;
  void Store(const Transfer& transfer, int first_register) const;

  // Null where a read gives zero and a write is dropped.
  char* where(int lane) const { return valid_[lane] == bytes_ ? where_[lane] : nullptr; }
  bool has_global() const { return global_ != 0; }
  bool only_shared() const { return shared_ == wave_.exec(); }

 private:
  void OutsideShared(int lane, U32 offset);

  Wave& wave_;
  Access access_;
  int bytes_;
  U64 global_ = 0, shared_ = 0, global_bytes_ = 0, scratch_bytes_ = 0;
  char* where_[kLanes];
  int valid_[kLanes];
  analysis::Request request_;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_MEMORY_ACCESS_H_
