#include "kernelgate/testing/timing/results_file.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/files.h"
#include "kernelgate/perf_gates/io/results_io.h"

namespace kernelgate::testing {
namespace {

// Formats a case as an item of the file's list of cases.
std::string TextOf(const CaseResult& result) {
  Results alone;
  *alone.add_cases() = result;
  const std::string json = perf_gates::ResultsToJson(alone);
  const size_t begin = json.find('[') + 1;
  return json.substr(begin, json.rfind('}', json.rfind(']')) + 1 - begin);
}

}  // namespace

ResultsFile::ResultsFile(std::string path, Results results, int stride)
    : path_(std::move(path)), results_(std::move(results)), stride_(stride) {
  for (const CaseResult& result : results_.cases()) texts_.push_back(TextOf(result));
}

void ResultsFile::Begin(int number) {
  current_ = number;
  if (begun_++ % stride_ != 0) return;
  Fail(stride_ == 1 ? kEndedDuringCase
                    : absl::StrCat(kEndedDuringCase, ", or one of the next ", stride_ - 1));
}

void ResultsFile::End(const CaseResult& result) {
  *results_.mutable_cases(current_) = result;
  texts_[current_] = TextOf(result);
}

void ResultsFile::Fail(const std::string& message) {
  CaseResult result = results_.cases(current_);
  result.set_status(CaseResult::ERROR);
  result.set_message(message);
  End(result);
  Write().IgnoreError();
}

absl::Status ResultsFile::Write() {
  google::protobuf::RepeatedPtrField<CaseResult> cases;
  cases.Swap(results_.mutable_cases());
  std::string json = perf_gates::ResultsToJson(results_);
  cases.Swap(results_.mutable_cases());
  json.insert(json.find_last_not_of(" \n", json.rfind('}') - 1) + 1,
              absl::StrCat(",\n \"cases\": [", absl::StrJoin(texts_, ","), "\n ]"));
  status_.Update(WriteFileAtomically(
      path_, json, results_.complete() ? Survives::kPowerLoss : Survives::kCrash));
  return status_;
}

absl::Status ResultsFile::Complete() {
  results_.set_complete(true);
  return Write();
}

}  // namespace kernelgate::testing
