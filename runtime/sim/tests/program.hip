// A HIP program like any user's, which sim_test.sh runs in the simulator. Its argument names what
// to do. It compares its kernels with the host, and exits with 3 if they differ.

#include <hip/hip_runtime.h>
// This needs the header above.
#include <hip/hip_cooperative_groups.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "kernelgate/runtime/sim/tests/program.h"

namespace {

template <typename T>
__host__ __device__ uint64_t Bits(T value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(value));
  return value != value ? 1 : bits;
}

// Each of these has one right answer. Random bits reach denormals, overflow and NaN.
constexpr int kExactResults = 16;
__host__ __device__ void ExactArithmetic(int i, uint64_t* out) {
#pragma clang fp contract(off)
  const uint64_t a = Scramble(i), b = Scramble(a), small = (b >> i % 63) | 1;
  const auto x = __builtin_bit_cast(float, static_cast<uint32_t>(a));
  const auto y = __builtin_bit_cast(float, static_cast<uint32_t>(b));
  const auto u = __builtin_bit_cast(double, a), v = __builtin_bit_cast(double, b);
  *out++ = a / small;
  *out++ = static_cast<int64_t>(a) % static_cast<int64_t>(small);
  *out++ = static_cast<uint32_t>(a) / static_cast<uint32_t>(small);
  *out++ = static_cast<int16_t>(a) / static_cast<int8_t>(small);
  *out++ = __builtin_popcountll(a) + 100 * __builtin_clzll(small) +
           10000 * __builtin_ctzll(a | ~(~0ULL >> 1));
  *out++ = __builtin_bswap64(a) ^ __builtin_bitreverse64(b) ^ __builtin_rotateleft64(a, b);
  *out++ = Bits(x / y);
  *out++ = Bits(u / v);
  *out++ = Bits(__builtin_sqrt(u));
  *out++ = Bits(__builtin_fmaf(x, y, x));
  *out++ = Bits(x * y + x);
  *out++ = Bits(static_cast<float>(u));
  *out++ = Bits(static_cast<float>(static_cast<int64_t>(a)));
  *out++ = Bits(static_cast<double>(small));
  *out++ = Bits(__builtin_rintf(x) - __builtin_floorf(y));
  *out++ = Bits(__builtin_ldexp(u, static_cast<int>(b % 4096) - 2048));
}

// The device libraries reduce a large argument with v_trig_preop and integer tables.
constexpr int kFunctions = 5;
__host__ __device__ void Functions(int i, double* out) {
  const double x = ldexp(1 + i / 1024.0, i % 900 - 10), near = i / 128.0 + 0.5;
  out[0] = sin(x);
  out[1] = log(x);
  out[2] = cosf(static_cast<float>(i * i));
  out[3] = expf(static_cast<float>(near / 8));
  out[4] = powf(static_cast<float>(near), 0.75F);
}

__global__ void Arithmetic(uint64_t* exact, double* close) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  ExactArithmetic(i, exact + ptrdiff_t{i} * kExactResults);
  Functions(i, close + ptrdiff_t{i} * kFunctions);
}

void TestArithmetic() {
  constexpr int kThreads = 4096;
  auto* exact = Zeros<uint64_t>(kThreads * kExactResults);
  auto* close = Zeros<double>(kThreads * kFunctions);
  Arithmetic<<<kThreads / 128, 128>>>(exact, close);
  Finish();
  for (int i = 0; i < kThreads; ++i) {
    uint64_t expected[kExactResults];
    double values[kFunctions];
    ExactArithmetic(i, expected);
    Functions(i, values);
    for (int j = 0; j < kExactResults; ++j)
      Expect(*exact++ == expected[j], "exact arithmetic", i * 100 + j);
    for (int j = 0; j < kFunctions; ++j) {
      const double ulp = j < 2 ? 0x1p-52 : 0x1p-23;
      Expect(std::abs(*close++ - values[j]) <= 3 * ulp * std::abs(values[j]), "a function",
             i * 100 + j);
    }
  }
}

// A block has 5 x 7 x 3 threads, so its last wave is not full.
constexpr int kOddThreads = 105;
__global__ void Cooperate(int* out, int* total) {
  extern __shared__ int values[];
  __shared__ int sum;
  const int rank = static_cast<int>(threadIdx.x + 5 * (threadIdx.y + 7 * threadIdx.z));
  values[rank] = rank * static_cast<int>(blockIdx.y + 1);
  if (rank == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, values[kOddThreads - 1 - rank]);
  __syncthreads();
  if (rank == 0) atomicAdd(total, sum);
  constexpr int kRowShiftRight1 = 0x111;
  out[rank] = __shfl_xor(rank, 2);
  out[kOddThreads + rank] = __builtin_amdgcn_update_dpp(-1, rank, kRowShiftRight1, 15, 15, false);
  out[2 * kOddThreads + rank] = static_cast<int>(__ballot(rank % 4 == 0));
}

void TestCooperation() {
  int *out = Zeros<int>(3 * kOddThreads), *total = Zeros<int>(1);
  Cooperate<<<dim3(1, 3), dim3(5, 7, 3), kOddThreads * sizeof(int)>>>(out, total);
  Finish();
  Expect(*total == 6 * 104 * 105 / 2, "atomics");
  for (int i = 0; i < 96; ++i) {
    Expect(out[i] == (i ^ 2), "a shuffle", i);
    Expect(out[kOddThreads + i] == (i % 16 == 0 ? -1 : i - 1), "DPP", i);
    Expect(out[2 * kOddThreads + i] == 0x11111111, "a ballot", i);
  }
}

__host__ __device__ __attribute__((noinline)) int Fibonacci(int n, int* calls) {
  ++*calls;
  return n < 2 ? n : Fibonacci(n - 1, calls) + Fibonacci(n - 2, calls);
}

// The large array goes to scratch memory, and the vector is indexed in its registers.
__host__ __device__ int Private(int i, int uniform) {
  int array[200], calls = 0;
  for (int j = 0; j < 200; ++j) array[(j * 7 + i) % 200] = j;
  using Vector = int __attribute__((ext_vector_type(32)));
  Vector vector = i;
  for (int j = 0; j < uniform; ++j) vector[j * 5 % 32] += vector[j * 3 % 32] + j;
  const int number = Fibonacci(i % 9, &calls);
  return array[i * 3 % 200] + 1000 * number + 100000 * calls + vector[uniform % 32];
}

__constant__ int constant_variable;
__device__ int device_variable = 5;
__managed__ int managed_variable = 7;

__global__ void UsePrivate(int* out) {
  out[threadIdx.x] = Private(static_cast<int>(threadIdx.x), constant_variable);
  if (threadIdx.x == 0) managed_variable *= device_variable++;
}

void TestCallsAndVariables() {
  int* out = Zeros<int>(100);
  int value = 45;
  Check(hipMemcpyToSymbol(constant_variable, &value, sizeof(value)));
  UsePrivate<<<1, 100>>>(out);
  Finish();
  for (int i = 0; i < 100; ++i) Expect(out[i] == Private(i, value), "private memory", i);
  Check(hipMemcpyFromSymbol(&value, device_variable, sizeof(value)));
  Expect(value == 6 && managed_variable == 35, "variables");
}

// Each block waits for the one after it, and then all meet.
__global__ void WaitForLater(volatile int* flags, int* out) {
  if (threadIdx.x == 0) {
    while (blockIdx.x + 1 < gridDim.x && flags[blockIdx.x + 1] == 0) {
    }
    flags[blockIdx.x] = static_cast<int>(blockIdx.x) + 1;
  }
  cooperative_groups::this_grid().sync();
  out[blockIdx.x] = flags[0] + flags[gridDim.x - 1];
}

void TestWaitingBlocks() {
  int *flags = Zeros<int>(6), *out = Zeros<int>(6);
  void* arguments[] = {static_cast<void*>(&flags), static_cast<void*>(&out)};
  const auto* kernel = reinterpret_cast<const void*>(WaitForLater);
  Check(hipLaunchCooperativeKernel(kernel, 6, 128, arguments, 0, nullptr));
  Finish();
  for (int i = 0; i < 6; ++i) Expect(out[i] == 7, "a grid's barrier", i);
  Expect(hipLaunchCooperativeKernel(kernel, 9999, 128, arguments, 0, nullptr) ==
             hipErrorCooperativeLaunchTooLarge,
         "a large cooperative launch");
  Expect(hipGetLastError() == hipErrorCooperativeLaunchTooLarge, "the last error");
}

// One wave multiplies two matrices of 16 x 16.
__global__ void Multiply([[maybe_unused]] float* out) {
  [[maybe_unused]] const int index = static_cast<int>(threadIdx.x % 16),
                             group = static_cast<int>(threadIdx.x / 16);
#if defined(__GFX11__)
  _Float16 __attribute__((ext_vector_type(16))) a, b;
  for (int k = 0; k < 16; ++k) {
    a[k] = ElementOfA(index, k);
    b[k] = ElementOfB(k, index);
  }
  float __attribute__((ext_vector_type(8))) d = 1.0F;
  d = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, d);
  for (int i = 0; i < 8; ++i) out[(2 * i + group) * 16 + index] = d[i];
#elif defined(__GFX9__)
  _Float16 __attribute__((ext_vector_type(4))) a, b;
  for (int k = 0; k < 4; ++k) {
    a[k] = ElementOfA(index, 4 * group + k);
    b[k] = ElementOfB(4 * group + k, index);
  }
  float __attribute__((ext_vector_type(4))) d = 1.0F;
  d = __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, d, 0, 0, 0);
  for (int i = 0; i < 4; ++i) out[(4 * group + i) * 16 + index] = d[i];
#endif
}

void TestMatrices() {
  hipDeviceProp_t properties;
  Check(hipGetDeviceProperties(&properties, 0));
  std::printf("%s has waves of %d\n", properties.gcnArchName, properties.warpSize);
  auto* out = Zeros<float>(256);
  Multiply<<<1, properties.warpSize>>>(out);
  Finish();
  for (int i = 0; i < 256; ++i) {
    int sum = 1;
    for (int k = 0; k < 16; ++k) sum += ElementOfA(i / 16, k) * ElementOfB(k, i % 16);
    Expect(out[i] == static_cast<float>(sum), "a matrix product", i);
  }
  TestNarrowFloats(properties);
}

// The sectors that a read of these touches must not depend on the host's heap.
__global__ void ReportMisalignment([[maybe_unused]] uint64_t* bits) {
#ifdef __HIP_DEVICE_COMPILE__
  const auto addresses = reinterpret_cast<uint64_t>(__builtin_amdgcn_kernarg_segment_ptr()) |
                         reinterpret_cast<uint64_t>(__builtin_amdgcn_dispatch_ptr());
  *bits |= addresses % 256;
#endif
}

void TestAlignment() {
  auto* bits = Zeros<uint64_t>(1);
  for (int i = 0; i < 8; ++i) ReportMisalignment<<<1, 1>>>(bits);
  Finish();
  Expect(*bits == 0, "the alignment of the arguments");
}

__global__ void Print(int* runs, int limit) {
  printf("run %d of a format that is longer than one packet can hold: %s %5.2f %lu%%\n", ++*runs,
         "text", 2.5, 1UL << 40);
  assert(*runs <= limit);
}

void TestGraph(int limit) {
  int* runs = Zeros<int>(1);
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t executable;
  Check(hipStreamCreate(&stream));
  Check(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  Print<<<1, 1, 0, stream>>>(runs, limit);
  Check(hipStreamEndCapture(stream, &graph));
  Check(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  Expect(*runs == 0, "a capture");
  for (int i = 0; i < 2; ++i) Check(hipGraphLaunch(executable, stream));
  Finish();
  Expect(*runs == 2, "a graph");
}

}  // namespace

// The tests name these kernels, and count their work.
__global__ void Gather(const int* in, int* out, int global_stride, int shared_stride) {
  __shared__ int tile[64 * 32];
  const unsigned i = blockIdx.x * 64 + threadIdx.x, from = i * global_stride;
  const unsigned slot = threadIdx.x * shared_stride,
                 other_slot = (threadIdx.x ^ 32) * shared_stride;
  tile[slot] = in[from];
  __syncthreads();
  out[i] = tile[other_slot];
}

template <bool kWaits>
__global__ void LoadByHand([[maybe_unused]] int* data) {
#ifdef __HIP_DEVICE_COMPILE__
  int value;
  asm volatile("global_load_dword %0, %1, off" : "=v"(value) : "v"(data));
  if (kWaits) asm volatile("s_waitcnt vmcnt(0)");
  asm volatile("v_xor_b32 %0, 1, %0" : "+v"(value));
  *data = value;
#endif
}

__global__ void WrongOnOneChip(int* out) {
#ifdef __gfx942__
  *out = 2;
#else
  *out = 1;
#endif
}

template <bool kHasBarrier>
__global__ void Swap(int* out) {
  __shared__ int values[128];
  const unsigned other = threadIdx.x ^ 64;
  values[threadIdx.x] = static_cast<int>(threadIdx.x);
  if (kHasBarrier) __syncthreads();
  out[threadIdx.x] = values[other];
}

// A wave's last lane reads an item of the next wave's, or one past the end.
__global__ void ReadAhead(int* out, bool uses_it) {
  __shared__ int values[128];
  const unsigned i = threadIdx.x;
  values[i] = out[i] + 1;
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "wavefront");
  const int next = values[i + 1];
  // This keeps the compiler from moving the read into the branch.
  asm volatile("" : : "v"(next));
  out[i] = i % 32 < 31 || (uses_it && i == 127) ? next : 1;
}

__global__ void Add(int* to, const int* from) { *to = *from + 1; }

// The second kernel is on another stream, in a graph or not, and needs the first one's result.
void TestStreams(bool has_event, bool in_graph) {
  int* data = Zeros<int>(3);
  hipStream_t first = nullptr, second = nullptr;
  hipEvent_t event = nullptr;
  Check(hipStreamCreate(&first));
  Check(hipStreamCreate(&second));
  Check(hipEventCreate(&event));
  const auto order = [&](hipStream_t earlier, hipStream_t later) {
    Check(hipEventRecord(event, earlier));
    Check(hipStreamWaitEvent(later, event, 0));
  };
  if (in_graph) Check(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
  order(first, second);
  Add<<<1, 1, 0, first>>>(data + 1, data);
  if (has_event) order(first, second);
  Add<<<1, 1, 0, second>>>(data + 2, data + 1);
  order(second, first);
  if (in_graph) {
    hipGraph_t graph = nullptr;
    hipGraphExec_t executable = nullptr;
    Check(hipStreamEndCapture(first, &graph));
    Check(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    Check(hipGraphLaunch(executable, first));
  }
  Expect(hipStreamQuery(first) == hipErrorNotReady, "the first query");
  Check(hipStreamQuery(first));
  Expect(data[2] == 2, "the second stream's result");
}

// The host waits for the writer's stream first.
void TestWaitsInTurn() {
  int* data = Zeros<int>(3);
  hipStream_t streams[2] = {};
  for (int i = 0; i < 2; ++i) {
    Check(hipStreamCreate(&streams[i]));
    Add<<<1, 1, 0, streams[i]>>>(data + i + 1, data + i);
  }
  for (hipStream_t stream : streams) Check(hipStreamSynchronize(stream));
  Expect(data[2] == 2, "the second stream's result");
}

void TestRuntimeErrors() {
  char* memory = nullptr;
  char byte = 0;
  Check(hipMalloc(&memory, 1024));
  Expect(hipMemcpy(memory + 1024, &byte, 1, hipMemcpyHostToDevice) != hipSuccess, "a stray copy");
  Check(hipFree(memory));
  Expect(hipMemcpy(memory, &byte, 1, hipMemcpyHostToDevice) != hipSuccess, "a copy after free");

  hipStream_t first = nullptr, second = nullptr;
  Check(hipStreamCreate(&first));
  Check(hipStreamCreate(&second));
  for (int i = 0; i < 70; ++i) {
    Check(hipMallocAsync(reinterpret_cast<void**>(&memory), size_t{1} << 30, first));
    Check(hipFreeAsync(memory, first));
  }

  int* data = Zeros<int>(2);
  hipEvent_t event = nullptr;
  hipGraph_t graph = nullptr;
  Check(hipEventCreate(&event));
  Check(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
  Check(hipEventRecord(event, first));
  Check(hipStreamWaitEvent(second, event, 0));
  Add<<<1, 1, 0, second>>>(data + 1, data);
  Expect(hipStreamEndCapture(first, &graph) == hipErrorStreamCaptureUnjoined, "a loose stream");
  static_cast<void>(hipGetLastError());
}

// The first wave's store changes nothing if it comes first, and undoes the second's otherwise.
__global__ void ResetLate(int* out) {
  __shared__ int flag;
  if (threadIdx.x == 0) flag = out[0];
  __syncthreads();
  if (threadIdx.x % 64 == 0) flag = out[0] + static_cast<int>(threadIdx.x);
  __syncthreads();
  out[1 + threadIdx.x] = flag;
}

__global__ void Wrap(int* out, int size, bool divides) {
  const int i = static_cast<int>(threadIdx.x);
  if (divides) {
    out[i] = i % size;
  } else {
    out[i] = i & (size - 1);
  }
}

__global__ void UseGraphics(float* out) { *out = __builtin_amdgcn_cubeid(out[0], out[1], out[2]); }

int main(int argc, char** argv) {
  Expect(argc >= 2, "the arguments");
  const auto is = [&](const char* name) { return std::strcmp(argv[1], name) == 0; };
  if (is("right")) {
    TestArithmetic();
    TestAlignment();
    TestCooperation();
    TestCallsAndVariables();
    TestWaitingBlocks();
    TestMatrices();
    TestGraph(2);
    TestRuntimeErrors();
    TestStreams(/*has_event=*/true, /*in_graph=*/false);
    TestStreams(/*has_event=*/true, /*in_graph=*/true);
    Swap<true><<<1, 128>>>(Zeros<int>(128));
  } else if (is("no_event") || is("no_edge")) {
    TestStreams(/*has_event=*/false, is("no_edge"));
  } else if (is("waits_in_turn")) {
    TestWaitsInTurn();
  } else if (is("reset")) {
    ResetLate<<<1, 128>>>(Zeros<int>(129));
  } else if (is("race")) {
    // Nothing waits for this one.
    Swap<false><<<1, 128>>>(Zeros<int>(128));
    return 0;
  } else if (is("discards") || is("uses")) {
    int* data = Zeros<int>(128);
    ReadAhead<<<1, 128>>>(data, is("uses"));
    Finish();
    for (int i = 0; i < 128; ++i) Expect(data[i] == 1, "a block that ran twice", i);
  } else if (is("wrap")) {
    Wrap<<<1, 64>>>(Zeros<int>(64), 16, std::getenv("DIVIDES") != nullptr);
    if (std::getenv("ADDS") != nullptr) Swap<true><<<1, 128>>>(Zeros<int>(128));
  } else if (is("assert")) {
    TestGraph(1);
  } else if (is("gather") && argc == 4) {
    Gather<<<64, 64>>>(Zeros<int>(8192), Zeros<int>(4096), std::atoi(argv[2]), std::atoi(argv[3]));
  } else if (is("wait") || is("no_wait") || is("branch")) {
    int* data = Zeros<int>(1);
    (is("branch") ? WrongOnOneChip
     : is("wait") ? LoadByHand<true>
                  : LoadByHand<false>)<<<1, 1>>>(data);
    Finish();
    Expect(*data == 1, argv[1]);
  } else if (is("instruction")) {
    UseGraphics<<<1, 1>>>(Zeros<float>(3));
  } else if (!RunGlobalRace(argv[1]) && !RunHandOver(argv[1]) && !RunWait(argv[1])) {
    Expect(is("call"), "the arguments");
    Check(hipIpcCloseMemHandle(nullptr));
  }
  Finish();
}
