#include "kernelgate/cpu/ops/problem.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "kernelgate/common/string_util.h"
#include "kernelgate/runtime/harness/values.h"
#include "kernelgate/testing/spec/sampling.h"

namespace kernelgate::cpu {
namespace {

constexpr int64_t kMaxElements = INT32_MAX;
// Sums of a million products of such numbers are exact in f32.
constexpr double kLargestWhole = 3;
// A reference computes this many terms in about a fifth of a second.
constexpr int64_t kMaxTerms = 1 << 24;
// ChoosePoints gives more than half of its budget, and so at least 2,048 elements are compared.
constexpr int64_t kMinBudget = 4096;

int64_t ElementsOf(Problem::Extents extents) {
  int64_t count = 1;
  for (const int64_t extent : extents) {
    if (extent < 1) {
      throw std::invalid_argument(
          "these sizes leave a tensor empty: is the window larger than the image?");
    }
    if (extent > kMaxElements / count) {
      throw std::invalid_argument("these sizes give a tensor 2^31 elements or more");
    }
    count *= extent;
  }
  return count;
}

}  // namespace

Problem::Problem(const testing::Case& test_case, Inputs inputs) : inputs_(inputs) {
  for (const auto& [name, value] : test_case.params.entries()) {
    const auto* size = std::get_if<int64_t>(&value);
    if (size != nullptr && (*size < 1 || *size > kMaxElements)) {
      throw std::invalid_argument(test_case.id + ": " + name + " must be from 1 to 2^31 - 1");
    }
  }
  test_case.op->define_on_cpu(test_case.params, *this);
  const int64_t budget = std::max(kMinBudget, kMaxTerms / terms);
  expected_.numbers = testing::ChoosePoints({std::ssize(output_)}, budget, /*seed=*/1);
  for (const int64_t offset : expected_.numbers) {
    Bounded& value = expected_.values.emplace_back(expect(offset));
    if (inputs == Inputs::kWhole) value.error = 0;
  }
}

const float* Problem::In(Extents extents, double low, double high) {
  GuardedFloats& buffer = read_.emplace_back(ElementsOf(extents));
  harness::Generator generator = {.seed = harness::Mix(read_.size()), .low = low, .high = high};
  if (inputs_ == Inputs::kWhole) generator = {generator.seed, -kLargestWhole, kLargestWhole, true};
  int64_t number = 0;
  for (float& value : buffer.floats()) value = static_cast<float>(generator(number++));
  buffer.MakeReadOnly();
  bytes_ += buffer.floats().size_bytes();
  return buffer.floats().data();
}

float* Problem::Out(Extents extents) {
  output_ = written_.emplace_back(ElementsOf(extents)).floats();
  bytes_ += output_.size_bytes();
  return output_.data();
}

float* Problem::Temporary(Extents extents) {
  return written_.emplace_back(ElementsOf(extents)).floats().data();
}

void Problem::Poison() {
  for (GuardedFloats& buffer : written_) buffer.Poison();
}

Verdict Problem::Check() const {
  if (!std::ranges::all_of(written_, &GuardedFloats::GuardIsIntact)) {
    return {"it wrote before the start of a tensor"};
  }
  const auto nan = std::ranges::find_if(output_, [](float value) { return std::isnan(value); });
  if (nan != output_.end()) {
    return {StringPrintf("element %td is NaN, or was not written", nan - output_.begin())};
  }
  std::vector<double> got(expected_.numbers.size());
  for (size_t i = 0; i < got.size(); ++i) got[i] = output_[expected_.numbers[i]];
  const auto position = [](int64_t offset) { return StringPrintf("[%ld]", offset); };
  Verdict verdict;
  verdict.failure =
      CompareWithReference({"output", kF32, position}, expected_, got, verdict.errors);
  return verdict;
}

Verdict Problem::RunAndCheck(Engine& engine) {
  Poison();
  run(engine);
  return Check();
}

void Define(Op& op, const std::string& timed_case,
            std::function<void(const Params&, Problem&)> define, Op::Where where) {
  op.Types({kF32}).Variants({"scalar", "auto", "simd", "threaded"});
  // A CPU's caches are always hot, so its ids need no "/hot" to tell two cases apart.
  op.Suite("buddy", timed_case, Cache::kCold, where).DefineOnCpu(std::move(define));
}

}  // namespace kernelgate::cpu
