// What the files of the test program share.

#ifndef KERNELGATE_RUNTIME_SIM_TESTS_PROGRAM_H_
#define KERNELGATE_RUNTIME_SIM_TESTS_PROGRAM_H_

#include <hip/hip_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

inline void Expect(bool holds, const char* what, int index = 0) {
  if (holds) return;
  std::fprintf(stderr, "wrong: %s, at %d\n", what, index);
  std::exit(3);
}

inline void Check(hipError_t error) { Expect(error == hipSuccess, hipGetErrorName(error)); }

template <typename T>
T* Zeros(int count) {
  T* memory = nullptr;
  Check(hipMallocManaged(&memory, count * sizeof(T)));
  Check(hipMemset(memory, 0, count * sizeof(T)));
  return memory;
}

inline void Finish() {
  Check(hipGetLastError());
  Check(hipDeviceSynchronize());
}

inline __host__ __device__ uint64_t Scramble(uint64_t x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
  return x ^ x >> 32;
}

inline __host__ __device__ int ElementOfA(int row, int depth) {
  return static_cast<int>(Scramble(row * 64 + depth) % 9) - 4;
}
inline __host__ __device__ int ElementOfB(int depth, int column) {
  return ElementOfA(column + 99, depth);
}

// It runs what the device has of the sparse, scaled and stochastic instructions.
void TestNarrowFloats(const hipDeviceProp_t& properties);
// These return whether they know the name.
bool RunGlobalRace(const char* name);
bool RunHandOver(const char* name);
bool RunWait(const char* name);

#endif  // KERNELGATE_RUNTIME_SIM_TESTS_PROGRAM_H_
