#error "<hip/hip_complex.h> is outside kernelgate's HIP subset: see docs/hip-subset.md"
