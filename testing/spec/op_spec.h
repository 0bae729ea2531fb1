// What an op declares: its parameters, its variants, its cases and the function that defines them.

#ifndef KERNELGATE_TESTING_SPEC_OP_SPEC_H_
#define KERNELGATE_TESTING_SPEC_OP_SPEC_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

#include "kernelgate/testing/spec/params.h"

namespace kernelgate {

class Problem;

// Whether the inputs are in the device's caches when a timed call starts.
enum class Cache { kCold, kHot };

namespace testing {

struct Parameter {
  enum class Kind { kSize, kReal, kChoice, kList };

  std::string name;
  Kind kind;
  std::string help;
  std::vector<std::string> choices = {};
  std::optional<Params::Value> fallback = {};
};

enum class Purpose { kTest, kGpuTest, kPerf, kCounted, kFull };

struct CaseSpec {
  Purpose purpose;
  std::string text;
  Cache cache;
  std::source_location where;
  std::optional<std::string> suite = {};
};

struct OpSpec {
  std::string name;
  // Of the library that holds it; empty outside Bazel.
  std::string label;
  std::string doc = {};
  std::vector<Parameter> parameters = {};
  std::vector<std::string> variants = {"default"};
  std::vector<std::string> peers = {};
  std::vector<CaseSpec> cases = {};
  std::function<void(const Params&, Problem&)> define = {};
};

}  // namespace testing

class Op {
 public:
  using Where = std::source_location;

  explicit Op(testing::OpSpec& spec) : spec_(spec) {}

  // What the op computes, in a sentence or two.
  Op& Doc(std::string text);

  // The choice "dtype".
  Op& Types(const std::vector<DType>& types);
  Op& Choice(std::string name, std::vector<std::string> choices, std::string help = "");
  // A whole number, 0 or more. One with a fallback may be left out, and is then left out of the id.
  Op& Size(std::string name, std::string help = "", std::optional<int64_t> fallback = {});
  Op& Real(std::string name, std::string help = "", std::optional<double> fallback = {});
  Op& List(std::string name, std::string help = "",
           std::optional<std::vector<int64_t>> fallback = {});

  // Strategies, each tested and gated on every case; "variant=NAME" narrows a case to one. The
  // first is the default, and is left out of the id.
  Op& Variants(std::vector<std::string> names);
  // Another library's implementation: the profiler verifies and times it, and nothing gates it.
  Op& Peer(std::string name);

  // Checked on every back end.
  Op& Test(std::string cases, Where where = Where::current());
  // Checked on a GPU alone: too large for the emulator.
  Op& GpuTest(std::string cases, Where where = Where::current());
  // Timed and gated on a GPU.
  Op& Perf(std::string cases, Cache cache = Cache::kCold, Where where = Where::current());
  // The same, and in the suite of that name, which `--suite=NAME` selects across ops. On the
  // emulator, the op's own cases stand for these.
  Op& Suite(std::string name, std::string cases, Cache cache = Cache::kCold,
            Where where = Where::current());
  // Counted and gated on the emulator. An op with none has its Test cases counted.
  Op& Counted(std::string cases, Where where = Where::current());

  // Adds to the `full` tier, which is verified and timed on request and has no stored thresholds.
  // The Perf cases are the `presubmit` tier, and belong to `full` too.
  Op& Full(std::string cases, Cache cache = Cache::kCold, Where where = Where::current());

  Op& Define(std::function<void(const Params&, Problem&)> define);

 private:
  testing::OpSpec& spec_;
};

namespace testing {

bool RegisterOp(const char* name, const char* label, void (*describe)(Op&));

// By name.
const std::vector<OpSpec>& RegisteredOps();

}  // namespace testing
}  // namespace kernelgate

#endif  // KERNELGATE_TESTING_SPEC_OP_SPEC_H_
