// Kernels that a macro makes worse. They include nothing, so that each build is quick.

#ifdef __HIP__
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define LANE __builtin_amdgcn_workitem_id_x()
#define BARRIER __builtin_amdgcn_s_barrier
struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
#else
#define LANE threadIdx.x
#define BARRIER __syncthreads
#endif

// All of kValues stay live through the loop.
template <int kValues>
__attribute__((device, always_inline)) inline void Mix(float* x, int steps) {
  float values[kValues];
  x += LANE * kValues;
#pragma unroll
  for (int i = 0; i < kValues; ++i) values[i] = x[i];
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < kValues; ++i) values[i] = values[i] * values[(i + 1) % kValues] + 0.3f;
  }
#pragma unroll
  for (int i = 0; i < kValues; ++i) x[i] = values[i];
}

extern "C" __global__ void __launch_bounds__(256) Light(float* x, int steps) {
  Mix<11 + 4 * HARMLESS>(x, steps);
}

extern "C" __global__ void __launch_bounds__(256) Hungry(float* x, int steps) {
  Mix<PLANTED ? 111 : 11>(x, steps);
}

extern "C" __global__ void __launch_bounds__(1024) Spilling(float* x, int steps) {
  Mix<PLANTED ? 211 : 11>(x, steps);
}

extern "C" __global__ void __launch_bounds__(256) Indexing(float* x, int index) {
  float values[80];
#pragma unroll
  for (int i = 0; i < 80; ++i) values[i] = x[LANE + i];
#pragma unroll 1
  for (int i = 0; i < index; ++i) values[PLANTED ? i : 7] += x[i];
  x[LANE] = values[PLANTED ? index : 7];
}

extern "C" __global__ void __launch_bounds__(256) Sharing(float* x, int index) {
  __shared__ float tile[PLANTED ? 12000 : 256 + 8 * HARMLESS];
  tile[LANE] = x[LANE];
  BARRIER();
  x[LANE] = tile[index];
}

extern "C" __global__ void __launch_bounds__(256) Multiplying(float* x, unsigned a, unsigned b) {
  float sums[8];
  for (int i = 0; i < 8; ++i) sums[i] = x[LANE * 8 + i];
#pragma unroll
  for (int step = 0; step < 3; ++step) {
#if PLANTED
    for (float& sum : sums) sum = sum * a + b;
#elif defined(__GFX9__)
    auto& d = *reinterpret_cast<float __attribute__((ext_vector_type(4)))*>(sums);
    d = __builtin_amdgcn_mfma_f32_16x16x4f32(a, b, d, 0, 0, 0);
#elif defined(__GFX11__)
    using Halves = _Float16 __attribute__((ext_vector_type(16)));
    auto& d = *reinterpret_cast<float __attribute__((ext_vector_type(8)))*>(sums);
    d = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(Halves(a), Halves(b), d);
#elif defined(__CUDA_ARCH__)
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%5}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a), "r"(b));
#endif
  }
  for (int i = 0; i < 8; ++i) x[LANE * 8 + i] = sums[i];
}

#ifndef __HIP__
// One instruction of each other kind.
#define ONE(Name, Type, constraint, instruction)                                             \
  extern "C" __global__ void Name(Type* x, unsigned word, long descriptor) {                 \
    asm volatile(instruction                                                                 \
                 : "+" constraint(x[0]), "+" constraint(x[1]), "+" constraint(x[2]),         \
                   "+" constraint(x[3])                                                      \
                 : "r"(word), "l"(descriptor));                                              \
  }
#define D " {%0,%1,%2,%3}"
#define WGMMA(text)                                             \
  "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." text \
  "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
ONE(OneImma, int, "r", "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32" D ",{%4,%4},{%4}," D ";")
ONE(OneBmma, int, "r", "mma.sync.aligned.m16n8k128.row.col.s32.b1.b1.s32.and.popc" D ",{%4,%4},{%4}," D ";")
ONE(OneDmma, double, "d", "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%2},{%3},{%0,%1};")
ONE(OneHgmma, float, "f", WGMMA("m64n8k16.f32.f16.f16" D ",%5,%5,1,1,1,0,0"))
ONE(OneHgmmaFromRegisters, float, "f", WGMMA("m64n8k16.f32.f16.f16" D ",{%4,%4,%4,%4},%5,1,1,1,0"))
ONE(OneIgmma, int, "r", WGMMA("m64n8k32.s32.s8.s8" D ",%5,%5,1"))
ONE(OneBgmma, int, "r", WGMMA("m64n8k256.s32.b1.b1.and.popc" D ",%5,%5,1"))
ONE(OneQgmma, float, "f", WGMMA("m64n8k32.f32.e4m3.e4m3" D ",%5,%5,1,1,1"))
#endif
