// Undoes what shells, editors and CI systems do to a program's output.

#ifndef KERNELGATE_PERF_GATES_READERS_DECODE_H_
#define KERNELGATE_PERF_GATES_READERS_DECODE_H_

#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/common/string_view.h"

namespace kernelgate::perf_gates {

// Returns valid UTF-8 with "\n" line ends, and with no colour codes, and no time stamps at the
// starts of lines. What is not Unicode becomes U+FFFD.
absl::StatusOr<std::string> DecodeText(StringView bytes);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_READERS_DECODE_H_
