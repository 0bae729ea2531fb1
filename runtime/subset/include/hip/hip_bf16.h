#error "<hip/hip_bf16.h> is outside kernelgate's HIP subset: see docs/hip-subset.md"
