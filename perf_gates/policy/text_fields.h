// Where the fields of a text proto lie, for messages with line numbers and for edits in place.

#ifndef KERNELGATE_PERF_GATES_POLICY_TEXT_FIELDS_H_
#define KERNELGATE_PERF_GATES_POLICY_TEXT_FIELDS_H_

#include <string>
#include <string_view>
#include <vector>

namespace kernelgate::perf_gates {

struct TextField {
  std::string_view name;
  // Offsets into the text: from the name to the end of the value and any separator.
  size_t begin = 0;
  size_t end = 0;
  // Just inside the value's opening bracket; 0 for a scalar.
  size_t body = 0;
};

// The fields from `begin` to the end of their message. Protobuf must have accepted the text.
std::vector<TextField> ScanFields(std::string_view text, size_t begin = 0);

// The comments in a stretch of whole tokens, each from its '#' to the end of its line.
std::vector<std::string_view> CommentsIn(std::string_view text);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_POLICY_TEXT_FIELDS_H_
