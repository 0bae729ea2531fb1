// What the tests of the formats share.

#ifndef KERNELGATE_PERF_GATES_REPORTS_TEST_SUPPORT_H_
#define KERNELGATE_PERF_GATES_REPORTS_TEST_SUPPORT_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "kernelgate/perf_gates/proto/report.pb.h"

#define EXPECT_HAS(text, part) EXPECT_PRED2(Has, text, part)
#define EXPECT_LACKS(text, part) EXPECT_PRED2(std::not_fn(Has), text, part)

namespace kernelgate::perf_gates {

inline bool Has(const std::string& text, const std::string& part) {
  return absl::StrContains(text, part);
}

inline int Count(const std::string& text, const std::string& part) {
  return static_cast<int>(std::vector<std::string_view>(absl::StrSplit(text, part)).size()) - 1;
}

inline Report Parse(const std::string& text) {
  Report report;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &report));
  return report;
}

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_REPORTS_TEST_SUPPORT_H_
