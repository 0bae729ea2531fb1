// Timed calls repeat their inputs, and those of a hot case also find their output already there. An
// op that remembers results would be timed without its work, so that work is measured apart.

#ifndef KERNELGATE_TESTING_TIMING_REUSE_H_
#define KERNELGATE_TESTING_TIMING_REUSE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/testing/timing/stopwatch.h"

namespace kernelgate::testing {

// Returns the nanoseconds by which a call on new inputs is slower than one that repeats them, as
// far as that is beyond noise. The result is empty if the op plainly gains nothing.
//
// The instance must hold inputs that were timed. If `may_change_inputs`, this replaces them, and
// otherwise only the output can be new.
absl::StatusOr<std::optional<double>> TimeSavedByReuse(Stopwatch& stopwatch, Instance& instance,
                                                       Cache cache, bool may_change_inputs);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TIMING_REUSE_H_
