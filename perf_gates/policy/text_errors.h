// Faults in a text proto, with their lines.

#ifndef KERNELGATE_PERF_GATES_POLICY_TEXT_ERRORS_H_
#define KERNELGATE_PERF_GATES_POLICY_TEXT_ERRORS_H_

#include <algorithm>
#include <optional>
#include <string>

#include "google/protobuf/io/tokenizer.h"

namespace kernelgate::perf_gates {

struct Fault {
  int line = 0;  // from 0
  std::string message;
};

struct FirstError : google::protobuf::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  void AddError(int line, int, const std::string& message) override {
#else
  void RecordError(int line, int, absl::string_view message) override {
#endif
    if (!fault) fault = {std::max(line, 0), std::string(message)};
  }
  std::optional<Fault> fault;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_POLICY_TEXT_ERRORS_H_
