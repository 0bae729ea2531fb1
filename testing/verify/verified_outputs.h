// Records the outputs that earlier processes of one gate have checked against the reference. An
// output with the very same bits needs no reference again, which saves much of a process's time.

#ifndef KERNELGATE_TESTING_VERIFY_VERIFIED_OUTPUTS_H_
#define KERNELGATE_TESTING_VERIFY_VERIFIED_OUTPUTS_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/testing/verify/expected.h"

namespace kernelgate::testing {

class VerifiedOutputs {
 public:
  // A gate keeps one such file for each program, while it runs. With no file, nothing is kept.
  explicit VerifiedOutputs(std::string path = "");

  // Calls VerifyLastCall, unless this very output is on record.
  absl::StatusOr<Errors> Verify(Instance& instance, Effort effort);

  // How many calls of Verify have needed the reference.
  int64_t references_run() const { return references_run_; }

 private:
  std::string path_;
  int64_t references_run_ = 0;
  // The key is a hash of the case, its inputs and its outputs.
  std::map<uint64_t, Errors> known_;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_VERIFIED_OUTPUTS_H_
