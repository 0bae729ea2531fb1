// The JSON form of our protos.

#ifndef KERNELGATE_PERF_GATES_IO_PROTO_JSON_H_
#define KERNELGATE_PERF_GATES_IO_PROTO_JSON_H_

#include <string>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "kernelgate/common/string_view.h"

namespace kernelgate::perf_gates {

// Indented, with the proto's own field names. Bytes that are not UTF-8 become U+FFFD.
std::string ToJson(const google::protobuf::Message& message);

// Skips unknown fields.
absl::Status FromJson(StringView json, google::protobuf::Message& message);

// As FromJson, for a message whose field 1 is its version, which must be from 1 to `newest`.
absl::Status FromVersionedJson(StringView json, int newest, google::protobuf::Message& message);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_IO_PROTO_JSON_H_
