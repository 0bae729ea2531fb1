#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdint>

#include "kernelgate/runtime/harness/harness.h"
#include "kernelgate/runtime/simulator.h"

namespace kernelgate::harness {
namespace {

using Atomic = unsigned long long;  // NOLINT(google-runtime-int): the type that HIP's atomics take.

#if defined(KERNELGATE_EMU)
// Emulated threads run one after another, so one thread is the fastest grid.
constexpr unsigned kMaxThreads = 1;
#else
constexpr unsigned kMaxThreads = 256;
#endif

// The simulator pays for each wave that it starts, and hides no latency by having many.
bool IsSimulated() { return runtime::FindSimulator() != nullptr; }
unsigned Threads() { return IsSimulated() ? 64 : kMaxThreads; }

unsigned Blocks(int64_t items) {
  if (kMaxThreads == 1 || IsSimulated()) return 1;
  constexpr int64_t kBlocksPerUnit = 8;
  const int64_t most = kBlocksPerUnit * CurrentLaunchTarget().compute_units;
  return static_cast<unsigned>(std::max<int64_t>(1, std::min(most, items / kMaxThreads + 1)));
}

__device__ int64_t FirstItem() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ int64_t ItemStep() { return int64_t{gridDim.x} * blockDim.x; }

__host__ __device__ uint64_t Repeated(uint8_t byte) { return byte * uint64_t{0x0101010101010101}; }

__device__ uint64_t Load(const View& view, int64_t number) {
  const int64_t offset = view.layout.Offset(number);
  if (view.type.bytes == 1) return static_cast<const uint8_t*>(view.data)[offset];
  if (view.type.bytes == 2) return static_cast<const uint16_t*>(view.data)[offset];
  if (view.type.bytes == 4) return static_cast<const uint32_t*>(view.data)[offset];
  return static_cast<const uint64_t*>(view.data)[offset];
}

__device__ void Store(const View& view, int64_t number, uint64_t bits) {
  const int64_t offset = view.layout.Offset(number);
  if (view.type.bytes == 1) {
    static_cast<uint8_t*>(view.data)[offset] = static_cast<uint8_t>(bits);
  } else if (view.type.bytes == 2) {
    static_cast<uint16_t*>(view.data)[offset] = static_cast<uint16_t>(bits);
  } else if (view.type.bytes == 4) {
    static_cast<uint32_t*>(view.data)[offset] = static_cast<uint32_t>(bits);
  } else {
    static_cast<uint64_t*>(view.data)[offset] = bits;
  }
}

// One atomic per block: a thread's worth each would take longer than the read itself.
__device__ void AddOverBlock(uint64_t value, uint64_t* total) {
  __shared__ uint64_t partial[kMaxThreads];
  __syncthreads();
  partial[threadIdx.x] = value;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(reinterpret_cast<Atomic*>(total), Atomic{partial[0]});
}

__device__ void LowerTo(uint64_t value, uint64_t* least) {
  if (value < *static_cast<volatile uint64_t*>(least)) {
    atomicMin(reinterpret_cast<Atomic*>(least), Atomic{value});
  }
}

__global__ void FillKernel(View view, Generator generator) {
  for (int64_t i = FirstItem(); i < view.layout.count; i += ItemStep()) {
    const double value = generator(i);
    Store(view, i,
          view.type.exponent_bits > 0 ? EncodeFloat(view.type, value)
                                      : static_cast<uint64_t>(static_cast<int64_t>(value)));
  }
}

__global__ void ScatterKernel(View to, View from) {
  for (int64_t i = FirstItem(); i < to.layout.count; i += ItemStep()) Store(to, i, Load(from, i));
}

__global__ void GatherKernel(View view, uint64_t* numbers, int64_t count) {
  for (int64_t i = FirstItem(); i < count; i += ItemStep()) {
    numbers[i] = Load(view, static_cast<int64_t>(numbers[i]));
  }
}

__global__ void ScanKernel(View view, uint64_t poison, ScanResult* result) {
  // The bits that are all set in a value that is not finite.
  const int free_bits = view.type.saturates ? 0 : view.type.mantissa_bits;
  const uint64_t special =
      ((uint64_t{1} << (view.type.exponent_bits + view.type.mantissa_bits)) - 1) >>
      free_bits << free_bits;
  ScanResult mine;
  for (int64_t i = FirstItem(); i < view.layout.count; i += ItemStep()) {
    const uint64_t bits = Load(view, i);
    mine.hash += Hash(bits, i);
    if (bits != poison && mine.written++ == 0) mine.first_written = i;
    const bool not_finite =
        view.type.unsigned_zero ? bits == special + 1 : special != 0 && (bits & special) == special;
    const bool suspect = bits == poison || not_finite;
    if (suspect && mine.first_suspect == ScanResult::kNone) mine.first_suspect = i;
  }
  AddOverBlock(mine.hash, &result->hash);
  AddOverBlock(mine.written, &result->written);
  LowerTo(mine.first_written, &result->first_written);
  LowerTo(mine.first_suspect, &result->first_suspect);
}

// It compares whole words where the span has them.
__device__ uint64_t CountOtherBytes(const uint8_t* data, int64_t bytes, uint8_t poison) {
  const int64_t head =
      bytes < 8 ? bytes : static_cast<int64_t>(-reinterpret_cast<uintptr_t>(data) % 8);
  const int64_t words = (bytes - head) / 8;
  uint64_t others = 0;
  for (int64_t i = FirstItem(); i < words; i += ItemStep()) {
    const uint64_t word = reinterpret_cast<const uint64_t*>(data + head)[i];
    for (uint64_t bits = word ^ Repeated(poison); bits != 0; bits >>= 8)
      others += (bits & 0xff) != 0;
  }
  for (int64_t i = FirstItem(); i < bytes - 8 * words; i += ItemStep())
    others += data[i < head ? i : i + 8 * words] != poison;
  return others;
}

__global__ void OutsideKernel(const uint8_t* data, int64_t bytes, int64_t begin, int64_t end,
                              uint8_t poison, uint64_t* count) {
  AddOverBlock(
      CountOtherBytes(data, begin, poison) + CountOtherBytes(data + end, bytes - end, poison),
      count);
}

struct alignas(16) Words {
  uint64_t first;
  uint64_t second;
};

__global__ void FingerprintKernel(const Words* data, int64_t count, uint64_t* sum) {
  uint64_t hash = 0;
  for (int64_t i = FirstItem(); i < count; i += ItemStep()) {
    const Words words = data[i];
    hash += Mix(Hash(words.first, i) + words.second);
  }
  AddOverBlock(hash, sum);
}

__global__ void HoldKernel(volatile HoldFlags* flags) {
  // Each poll crosses to host memory, which takes about a microsecond. Counting them needs no
  // clock, and the clocks differ in width and rate between architectures.
  constexpr int kMostPolls = 20000;
  for (int poll = 0; poll < kMostPolls; ++poll) {
    if (flags->released != 0) return;
  }
  flags->expired = 1;
}

}  // namespace

LaunchStatus Fill(const View& view, const Generator& generator, Stream stream) {
  FillKernel<<<Blocks(view.layout.count), Threads(), 0, stream>>>(view, generator);
  return LastLaunchStatus();
}

LaunchStatus Scatter(const View& view, void* packed, Stream stream) {
  const View from = {packed, view.type, Layout::Packed(view.layout.count)};
  ScatterKernel<<<Blocks(view.layout.count), Threads(), 0, stream>>>(view, from);
  return LastLaunchStatus();
}

LaunchStatus Gather(const View& view, uint64_t* numbers, int64_t count, Stream stream) {
  GatherKernel<<<Blocks(count), Threads(), 0, stream>>>(view, numbers, count);
  return LastLaunchStatus();
}

LaunchStatus Scan(const View& view, uint8_t poison, ScanResult* result, Stream stream) {
  const uint64_t pattern = Repeated(poison) >> (64 - 8 * view.type.bytes);
  ScanKernel<<<Blocks(view.layout.count), Threads(), 0, stream>>>(view, pattern, result);
  return LastLaunchStatus();
}

LaunchStatus CountWrittenOutside(const void* data, int64_t bytes, int64_t begin, int64_t end,
                                 uint8_t poison, uint64_t* count, Stream stream) {
  OutsideKernel<<<Blocks(bytes - (end - begin)), Threads(), 0, stream>>>(
      static_cast<const uint8_t*>(data), bytes, begin, end, poison, count);
  return LastLaunchStatus();
}

LaunchStatus Fingerprint(const void* data, int64_t bytes, uint64_t* sum, Stream stream) {
  const int64_t count = bytes / int64_t{sizeof(Words)};
  FingerprintKernel<<<Blocks(count), Threads(), 0, stream>>>(static_cast<const Words*>(data), count,
                                                             sum);
  return LastLaunchStatus();
}

LaunchStatus Hold(HoldFlags* flags, Stream stream) {
  HoldKernel<<<1, 1, 0, stream>>>(flags);
  return LastLaunchStatus();
}

}  // namespace kernelgate::harness
