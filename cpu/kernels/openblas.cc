#include "kernelgate/cpu/kernels/openblas.h"

#include <dlfcn.h>

#include <stdexcept>

namespace kernelgate::cpu {

#ifdef __riscv

OpenBlas LoadOpenBlas(const std::string& /*path*/) {
  throw std::runtime_error("cannot load OpenBLAS: this runner is linked statically");
}

#else

namespace {

// These are declared in cblas.h.
constexpr int kRowMajor = 101;
constexpr int kNoTranspose = 111;
void (*sgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
              const float* a, int lda, const float* b, int ldb, float beta, float* c, int ldc);

void Sgemm(const Product& p, float* /*scratch*/) {
  const auto narrow = [](int64_t size) { return static_cast<int>(size); };
  sgemm(kRowMajor, kNoTranspose, kNoTranspose, narrow(p.m), narrow(p.n), narrow(p.k), 1, p.a,
        narrow(p.lda), p.b, narrow(p.ldb), 0, p.c, narrow(p.ldc));
}

template <class Function>
bool Find(void* handle, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(handle, name));
  return function != nullptr;
}

}  // namespace

OpenBlas LoadOpenBlas(const std::string& path) {
  OpenBlas library;
  const char* (*config)() = nullptr;
  void* handle = dlopen(path.c_str(), RTLD_NOW);
  if (handle == nullptr || !Find(handle, "cblas_sgemm", sgemm) ||
      !Find(handle, "openblas_set_num_threads", library.set_threads) ||
      !Find(handle, "openblas_get_config", config)) {
    throw std::runtime_error(std::string("cannot load OpenBLAS: ") + dlerror());
  }
  library.config = config();
  library.kernels.matmul = Sgemm;
  return library;
}

#endif

}  // namespace kernelgate::cpu
