// Early returns for absl::Status and absl::StatusOr.

#ifndef KERNELGATE_COMMON_STATUS_MACROS_H_
#define KERNELGATE_COMMON_STATUS_MACROS_H_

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

#endif  // KERNELGATE_COMMON_STATUS_MACROS_H_
