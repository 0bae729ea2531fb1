// Where in the source a memory access is. The compile rule writes these; see rewrite/mark_sites.h.

#ifndef KERNELGATE_RUNTIME_EMU_SITE_H_
#define KERNELGATE_RUNTIME_EMU_SITE_H_

#include <cstdint>
#include <cstring>
#include <string>

namespace kernelgate::emu::internal {

// A pointer, as its distance from itself; 0 is null.
template <class T>
struct Relative {
  int32_t offset;

  T* get() const {
    return offset == 0 ? nullptr : reinterpret_cast<T*>(reinterpret_cast<intptr_t>(this) + offset);
  }
};

struct Site {
  // For the counter of requests, which numbers the sites that it meets from 1.
  uint32_t number;
  uint32_t line;
  Relative<const char> file;
  // Mangled: the function that everything was inlined into.
  Relative<const char> function;
  Relative<const Site> caller;
  // The storage of that function's __shared__ variables, up to a 0. Null where it is not known.
  Relative<const uintptr_t> shared_variables;
};

// The return address of a hook.
using Caller = const void*;
#define KERNELGATE_EMU_RETURN_ADDRESS __builtin_return_address(0)

// Null in code that is not instrumented.
inline Site* SiteOf(Caller caller) {
  constexpr unsigned char kNoOperation[] = {0x0f, 0x1f, 0x80};
  if (caller == nullptr || std::memcmp(caller, kNoOperation, sizeof(kNoOperation)) != 0) {
    return nullptr;
  }
  const char* operand = static_cast<const char*>(caller) + sizeof(kNoOperation);
  int32_t offset;
  std::memcpy(&offset, operand, sizeof(offset));
  // The compiler pads with the same instruction.
  return offset == 0 ? nullptr : reinterpret_cast<Site*>(const_cast<char*>(operand) + offset);
}

// " at tile.h:12 (from blur.hip:30)", or nothing.
std::string Where(Caller caller);
// "Blur<float>", or nothing.
std::string FunctionOf(Caller caller);

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_SITE_H_
