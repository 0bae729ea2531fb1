// A GPU or CPU op declares its parameters, variants and cases, and a function that defines a case.

#ifndef KERNELGATE_TESTING_OP_SPEC_H_
#define KERNELGATE_TESTING_OP_SPEC_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

#include "kernelgate/testing/params.h"

namespace kernelgate {

class Problem;
namespace cpu {
class Problem;
}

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
  // The Bazel label of the op's library, or empty outside Bazel.
  std::string label;
  std::string doc = {};
  std::vector<Parameter> parameters = {};
  std::vector<std::string> variants = {"default"};
  std::vector<std::string> peers = {};
  std::vector<CaseSpec> cases = {};
  // An op has one of these two.
  std::function<void(const Params&, Problem&)> define = {};
  std::function<void(const Params&, cpu::Problem&)> define_on_cpu = {};
};

}  // namespace testing

class Op {
 public:
  using Where = std::source_location;

  explicit Op(testing::OpSpec& spec) : spec_(spec) {}

  // Says what the op computes, in a sentence or two.
  Op& Doc(std::string text);

  // Declares the choice "dtype".
  Op& Types(const std::vector<DType>& types);
  Op& Choice(std::string name, std::vector<std::string> choices, std::string help = "");
  // Declares a whole number, 0 or more. A case may leave out a parameter that has a fallback, and
  // its id then does too.
  Op& Size(std::string name, std::string help = "", std::optional<int64_t> fallback = {});
  Op& Real(std::string name, std::string help = "", std::optional<double> fallback = {});
  Op& List(std::string name, std::string help = "",
           std::optional<std::vector<int64_t>> fallback = {});

  // Names the op's implementations. Each is tested and gated on every case, unless the case says
  // "variant=NAME". The first is a GPU op's default, and is left out of its ids.
  Op& Variants(std::vector<std::string> names);
  // Names another library's implementation, which can be verified and timed but is never gated.
  Op& Peer(std::string name);

  // Adds cases that are checked on every back end.
  Op& Test(std::string cases, Where where = Where::current());
  // Adds cases that are too large for the emulator, and are checked only on a GPU.
  Op& GpuTest(std::string cases, Where where = Where::current());
  // Adds cases that are timed and gated on real hardware.
  Op& Perf(std::string cases, Cache cache = Cache::kCold, Where where = Where::current());
  // Adds Perf cases that also belong to a named suite, which `--suite=NAME` selects across ops. On
  // the emulator, that flag selects the op's Counted cases instead.
  Op& Suite(std::string name, std::string cases, Cache cache = Cache::kCold,
            Where where = Where::current());
  // Adds cases whose work the emulator counts and gates. With none, it counts the Test cases.
  Op& Counted(std::string cases, Where where = Where::current());

  // Adds to the `full` tier, which is verified and timed on request and has no stored thresholds.
  // The Perf cases are the `presubmit` tier, and belong to `full` too.
  Op& Full(std::string cases, Cache cache = Cache::kCold, Where where = Where::current());

  // Gives the function that defines the tensors, the launch and the reference of one case.
  Op& Define(std::function<void(const Params&, Problem&)> define);
  // Takes the place of Define for the ops in cpu/.
  Op& DefineOnCpu(std::function<void(const Params&, cpu::Problem&)> define);

 private:
  testing::OpSpec& spec_;
};

namespace testing {

bool RegisterOp(const char* name, const char* label, void (*describe)(Op&));

// Returns every op that is linked into the program, sorted by name.
const std::vector<OpSpec>& RegisteredOps();

}  // namespace testing
}  // namespace kernelgate

#ifndef KERNELGATE_OP_LABEL
#define KERNELGATE_OP_LABEL ""
#endif

// Declares an op. The block that follows describes it through `op`, which is an Op.
#define KERNELGATE_OP(name)                                                                     \
  static void KernelgateDescribe_##name(::kernelgate::Op& op);                                  \
  [[maybe_unused]] static const bool kernelgate_registered_##name =                             \
      ::kernelgate::testing::RegisterOp(#name, KERNELGATE_OP_LABEL, KernelgateDescribe_##name); \
  static void KernelgateDescribe_##name(::kernelgate::Op& op)

#endif  // KERNELGATE_TESTING_OP_SPEC_H_
