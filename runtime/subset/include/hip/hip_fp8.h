#error "<hip/hip_fp8.h> is outside kernelgate's HIP subset: see docs/hip-subset.md"
