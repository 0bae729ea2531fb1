// Early returns for absl::Status and absl::StatusOr, and their adapter to code that has no abseil.

#ifndef KERNELGATE_COMMON_STATUS_MACROS_H_
#define KERNELGATE_COMMON_STATUS_MACROS_H_

#include <exception>
#include <system_error>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define KG_RETURN_IF_ERROR(expression)                                              \
  do {                                                                              \
    if (::absl::Status kg_status = (expression); !kg_status.ok()) return kg_status; \
  } while (false)

#define KG_ASSIGN_OR_RETURN(target, expression) \
  KG_ASSIGN_OR_RETURN_IMPL(KG_CONCAT(kg_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define KG_ASSIGN_OR_RETURN_IMPL(result, target, expression) \
  auto result = (expression);                                \
  if (!result.ok()) return std::move(result).status();       \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define KG_CONCAT(a, b) KG_CONCAT_IMPL(a, b)
#define KG_CONCAT_IMPL(a, b) a##b

// The code that the CPU runner shares (testing/spec and common/file_io.h) cannot link abseil, so it
// throws the standard exceptions. Code that returns a Status calls it through KG_CATCH, which gives
// a StatusOr of the call's value, or a Status if it has none. No exception travels any further.
#define KG_CATCH(...) ::kernelgate::CatchAsStatus([&] { return __VA_ARGS__; })

namespace kernelgate {

template <class Call, class Value = std::invoke_result_t<Call>>
std::conditional_t<std::is_void_v<Value>, absl::Status, absl::StatusOr<Value>> CatchAsStatus(
    Call call) {
  try {
    if constexpr (std::is_void_v<Value>) {
      call();
      return absl::OkStatus();
    } else {
      return call();
    }
  } catch (const std::system_error& error) {
    return absl::Status(absl::ErrnoToStatusCode(error.code().value()), error.what());
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_STATUS_MACROS_H_
