// Kernels that only move elements depend on their size alone, so they treat them as integers.
#ifndef KERNELGATE_KERNELS_WORDS_H_
#define KERNELGATE_KERNELS_WORDS_H_

#include <cstdint>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// Calls `function` with an unsigned integer of 1, 2 or 4 bytes.
template <class Function>
LaunchStatus WithWordOfSize(int bytes, Function function) {
  if (bytes == 1) return function(uint8_t{});
  if (bytes == 2) return function(uint16_t{});
  if (bytes == 4) return function(uint32_t{});
  return LaunchStatus::Unsupported("elements must have 1, 2 or 4 bytes");
}

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_WORDS_H_
