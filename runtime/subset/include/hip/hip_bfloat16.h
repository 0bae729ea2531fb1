#error "<hip/hip_bfloat16.h> is outside kernelgate's HIP subset: see docs/hip-subset.md"
