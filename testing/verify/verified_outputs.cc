#include "kernelgate/testing/verify/verified_outputs.h"

#include <fstream>
#include <utility>

#include "kernelgate/common/status_macros.h"
#include "kernelgate/runtime/harness/values.h"
#include "kernelgate/testing/verify/verify.h"

namespace kernelgate::testing {
namespace {

struct VerifiedRecord {
  uint64_t key;
  Errors errors;
};

absl::StatusOr<uint64_t> KeyOfLastCall(Instance& instance) {
  KG_ASSIGN_OR_RETURN(uint64_t key, instance.OutputFingerprint());
  for (const char c : instance.id()) key = harness::Hash(key, c);
  // The inputs follow from their seeds.
  for (const auto& state : instance.definition().states) {
    key = harness::Hash(key, state->generator().seed);
  }
  return key;
}

}  // namespace

VerifiedOutputs::VerifiedOutputs(std::string path) : path_(std::move(path)) {
  std::ifstream file(path_, std::ios::binary);
  for (VerifiedRecord record = {}; file.read(reinterpret_cast<char*>(&record), sizeof(record));) {
    known_[record.key] = record.errors;
  }
}

absl::StatusOr<Errors> VerifiedOutputs::Verify(Instance& instance, Effort effort) {
  if (path_.empty()) {
    ++references_run_;
    return VerifyLastCall(instance, effort);
  }
  KG_ASSIGN_OR_RETURN(const uint64_t key, KeyOfLastCall(instance));
  if (const auto found = known_.find(key); found != known_.end()) {
    KG_RETURN_IF_ERROR(instance.CheckInputsAndWorkspace());
    return found->second;
  }
  ++references_run_;
  KG_ASSIGN_OR_RETURN(const Errors errors, VerifyLastCall(instance, effort));
  // A record that is lost only costs the next process some time.
  const VerifiedRecord record = {key, errors};
  std::ofstream(path_, std::ios::binary | std::ios::app)
      .write(reinterpret_cast<const char*>(&record), sizeof(record));
  return errors;
}

}  // namespace kernelgate::testing
