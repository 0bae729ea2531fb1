#error "<hip/hip_cooperative_groups.h> is outside kernelgate's HIP subset: see docs/hip-subset.md"
