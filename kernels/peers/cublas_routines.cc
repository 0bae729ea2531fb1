#include "kernelgate/kernels/peers/cublas_routines.h"

namespace kernelgate::kernels {

// A large symv takes twice as long if it has only the 32 MB that NVIDIA advises for Hopper.
int64_t CublasWorkspaceBytes(const BlasCall& call) {
  const auto* symv = std::get_if<blas::Symv>(&call);
  return (int64_t{32} << 20) + (symv ? symv->n * symv->n * symv->precision.bytes() / 8 : 0);
}

}  // namespace kernelgate::kernels

#if KERNELGATE_HAVE_CUBLAS_HEADERS

#include <string>
#include <type_traits>

#include "kernelgate/kernels/peers/cublas_library.h"

namespace kernelgate::kernels {
namespace {

using cublas::Call;
using cublas::Handle;

// Sizes go to the 32-bit interface, which is what most programs call.
template <class T>
auto Narrowed(T argument) {
  if constexpr (std::is_same_v<T, int64_t>) {
    return static_cast<int>(argument);
  } else {
    return argument;
  }
}

template <class T>
bool Fits([[maybe_unused]] T argument) {
  if constexpr (std::is_same_v<T, int64_t>) return argument == Narrowed(argument);
  return true;
}

// A routine's four precisions differ only in what their pointers point to.
template <class... Arguments>
bool Routine(const std::string& name, Arguments... arguments) {
  using Function = cublasStatus_t(cublasHandle_t, decltype(Narrowed(arguments))...);
  return (Fits(arguments) && ...) &&
         Call<Function>(("cublas" + name).c_str(), Handle(), Narrowed(arguments)...);
}

std::string Named(blas::Precision precision, const char* routine) {
  const char* letters = precision.type == kF64 ? "DZ" : "SC";
  return letters[precision.is_complex] + std::string(routine) + "_v2";
}

// Holds a scalar in the type that `precision` computes in.
class Stored {
 public:
  Stored(blas::Scalar scalar, blas::Precision precision)
      : wide_{scalar.re, scalar.im},
        narrow_{static_cast<float>(scalar.re), static_cast<float>(scalar.im)},
        is_wide_(precision.type == kF64) {}

  const void* get() const { return is_wide_ ? static_cast<const void*>(&wide_) : &narrow_; }

 private:
  cuDoubleComplex wide_;
  cuComplex narrow_;
  bool is_wide_;
};

cudaDataType TypeOf(blas::Precision precision) {
  if (!precision.is_complex) return cublas::TypeOf(precision.type);
  return precision.type == kF64 ? CUDA_C_64F : CUDA_C_32F;
}

cublasOperation_t OperationOf(blas::Transpose transpose) {
  if (transpose == blas::Transpose::kNo) return CUBLAS_OP_N;
  return transpose == blas::Transpose::kYes ? CUBLAS_OP_T : CUBLAS_OP_C;
}

bool Queue(const blas::Axpy& c) {
  if (c.batches.count != 1 || c.batches.by_pointers) return false;
  const Stored alpha(c.alpha, c.precision);
  if (SizeOf(c.precision.type) == 2) {
    return Routine("AxpyEx", c.n, alpha.get(), CUDA_R_32F, c.x.data, TypeOf(c.precision),
                   c.x.increment, c.y.data, TypeOf(c.precision), c.y.increment, CUDA_R_32F);
  }
  return Routine(Named(c.precision, "axpy"), c.n, alpha.get(), c.x.data, c.x.increment, c.y.data,
                 c.y.increment);
}

bool Queue(const blas::Copy& c) {
  return Routine(Named(c.precision, "copy"), c.n, c.x.data, c.x.increment, c.y.data, c.y.increment);
}

bool Queue(const blas::Swap& c) {
  return Routine(Named(c.precision, "swap"), c.n, c.x.data, c.x.increment, c.y.data, c.y.increment);
}

bool Queue(const blas::Scal& c) {
  return Routine(Named(c.precision, "scal"), c.n, Stored(c.alpha, c.precision).get(), c.x.data,
                 c.x.increment);
}

bool Queue(const blas::Dot& c) {
  const char* routine = !c.precision.is_complex ? "dot" : c.conjugate ? "dotc" : "dotu";
  return Routine(Named(c.precision, routine), c.n, c.x.data, c.x.increment, c.y.data, c.y.increment,
                 c.result);
}

bool Queue(const blas::Nrm2& c) {
  const char* of_complex = c.precision.type == kF64 ? "znrm2" : "cnrm2";
  return Routine(Named({c.precision.type}, c.precision.is_complex ? of_complex : "nrm2"), c.n,
                 c.x.data, c.x.increment, c.result);
}

bool Queue(const blas::Iamax& c) {
  const char* of_real = c.precision.type == kF64 ? "Idamax_v2" : "Isamax_v2";
  const char* of_complex = c.precision.type == kF64 ? "Izamax_v2" : "Icamax_v2";
  return Routine(c.precision.is_complex ? of_complex : of_real, c.n, c.x.data, c.x.increment,
                 c.result);
}

bool Queue(const blas::Gemv& c) {
  return Routine(Named(c.precision, "gemv"), OperationOf(c.transpose), c.m, c.n,
                 Stored(c.alpha, c.precision).get(), c.a.data, c.a.leading_dimension, c.x.data,
                 c.x.increment, Stored(c.beta, c.precision).get(), c.y.data, c.y.increment);
}

bool Queue(const blas::Ger& c) {
  const char* routine = !c.precision.is_complex ? "ger" : c.conjugate ? "gerc" : "geru";
  return Routine(Named(c.precision, routine), c.m, c.n, Stored(c.alpha, c.precision).get(),
                 c.x.data, c.x.increment, c.y.data, c.y.increment, c.a.data, c.a.leading_dimension);
}

bool Queue(const blas::Symv& c) {
  return Routine(Named(c.precision, "symv"),
                 c.lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER, c.n,
                 Stored(c.alpha, c.precision).get(), c.a.data, c.a.leading_dimension, c.x.data,
                 c.x.increment, Stored(c.beta, c.precision).get(), c.y.data, c.y.increment);
}

bool Queue(const blas::Gemm& c) {
  if (c.c.data != c.d.data && !c.beta.Is(0, c.precision)) return false;
  const cudaDataType type = TypeOf(c.precision);
  return Routine("GemmEx", OperationOf(c.transpose_a), OperationOf(c.transpose_b), c.m, c.n, c.k,
                 Stored(c.alpha, c.precision).get(), c.a.data, type, c.a.leading_dimension,
                 c.b.data, type, c.b.leading_dimension, Stored(c.beta, c.precision).get(), c.d.data,
                 type, c.d.leading_dimension,
                 c.precision.type == kF64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                 CUBLAS_GEMM_DEFAULT);
}

template <class Request>
bool QueueOn(cudaStream_t stream, const Request& call) {
  bool good = KERNELGATE_CUBLAS(cublasSetStream_v2, Handle(), stream);
  if constexpr (requires { call.workspace; }) {
    good = good && KERNELGATE_CUBLAS(cublasSetWorkspace_v2, Handle(), call.workspace.data,
                                     static_cast<size_t>(call.workspace.bytes));
  }
  if constexpr (requires { call.result; }) {
    good = good && KERNELGATE_CUBLAS(cublasSetPointerMode_v2, Handle(), CUBLAS_POINTER_MODE_DEVICE);
  }
  good = good && Queue(call);
  return KERNELGATE_CUBLAS(cublasSetPointerMode_v2, Handle(), CUBLAS_POINTER_MODE_HOST) && good;
}

}  // namespace

LaunchStatus RunInCublas(const BlasCall& call, Stream stream) {
  if (Handle() == nullptr) return LaunchStatus::Unsupported("cuBLAS could not be loaded");
  const bool ran = std::visit([&](const auto& routine) { return QueueOn(stream, routine); }, call);
  return ran ? LaunchStatus::Ok() : LaunchStatus::Unsupported("cuBLAS refused this problem");
}

}  // namespace kernelgate::kernels

#else

namespace kernelgate::kernels {

LaunchStatus RunInCublas(const BlasCall&, Stream) {
  return LaunchStatus::Unsupported("cuBLAS needs --config=cuda, and a toolkit that has it");
}

}  // namespace kernelgate::kernels

#endif
