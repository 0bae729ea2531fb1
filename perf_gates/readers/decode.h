// Undoes what shells, editors and CI systems do to a program's output.

#ifndef KERNELGATE_PERF_GATES_READERS_DECODE_H_
#define KERNELGATE_PERF_GATES_READERS_DECODE_H_

#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/common/string_view.h"

namespace kernelgate::perf_gates {

// Valid UTF-8 with "\n" line ends, and with no byte-order marks, colour codes or time stamps at
// the starts of lines. Takes UTF-8 and UTF-16; a byte that is not UTF-8 is taken as Latin-1.
absl::StatusOr<std::string> DecodeText(StringView bytes);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_READERS_DECODE_H_
