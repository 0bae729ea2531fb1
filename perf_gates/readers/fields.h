// Numbers, units, lines and error messages, as every reader needs them.

#ifndef KERNELGATE_PERF_GATES_READERS_FIELDS_H_
#define KERNELGATE_PERF_GATES_READERS_FIELDS_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace kernelgate::perf_gates {

// A decimal number, "nan" or "inf", in any locale.
std::optional<double> ParseNumber(std::string_view text);

// For "ns", "us", "ms" and "s".
std::optional<double> NanosecondsPer(std::string_view unit);
std::string UnknownUnitMessage(std::string_view unit);

// A piece of the input, made short and safe for a message.
std::string Quoted(std::string_view text);

// "line 3: message". ReadResults() turns that into "path:3: message".
absl::Status LineError(int line, std::string_view message);

// Calls `visit` with each line that is not blank, trimmed, and its number. Stops at an error.
absl::Status ForEachLine(std::string_view text,
                         absl::FunctionRef<absl::Status(std::string_view, int)> visit);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_READERS_FIELDS_H_
