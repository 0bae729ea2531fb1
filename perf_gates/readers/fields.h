// Numbers, units, lines and error messages, as every reader needs them.

#ifndef KERNELGATE_PERF_GATES_READERS_FIELDS_H_
#define KERNELGATE_PERF_GATES_READERS_FIELDS_H_

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "kernelgate/common/string_view.h"

namespace kernelgate::perf_gates {

// A decimal number, "nan" or "inf", in any locale.
std::optional<double> ParseNumber(StringView text);

// For "ns", "us", "ms" and "s".
std::optional<double> NanosecondsPer(StringView unit);
std::string UnknownUnitMessage(StringView unit);

// A piece of the input, made short and safe for a message.
std::string Quoted(StringView text);

// "line 3: message". ReadResults() turns that into "path:3: message".
absl::Status LineError(int line, StringView message);

// Calls `visit` with each line that is not blank, trimmed, and its number. Stops at an error.
absl::Status ForEachLine(StringView text, absl::FunctionRef<absl::Status(StringView, int)> visit);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_READERS_FIELDS_H_
