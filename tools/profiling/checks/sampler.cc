#include "kernelgate/tools/profiling/checks/sampler.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernelgate/perf_gates/checks/record.h"
#include "kernelgate/testing/problem/hard_values.h"
#include "kernelgate/testing/problem/host_element.h"
#include "kernelgate/testing/spec/encoding.h"
#include "kernelgate/testing/verify/expected.h"
#include "kernelgate/testing/verify/lists.h"

namespace kernelgate::profiler {
namespace {

using testing::reads_on_this_thread;
using testing::TensorState;

// A change to how elements are chosen or given values needs a new kChecksVersion.
constexpr int64_t kMaxSamples = 256;
// Costs are in reads of an input element, which take some nanoseconds each.
constexpr int64_t kReadsPerTensor = 20'000;
constexpr int64_t kOutputsAtFullEffort = 8;
constexpr int64_t kCostlyReads = 100'000;
// A list is computed whole, from about its row's share of the tensors.
constexpr double kMaxBytesPerList = 0x1p24;
// ExpectHost computes whole tensors, which takes about a second at these sizes.
constexpr double kMaxHostBytes = 0x1p28;
constexpr double kMaxHostFlops = 0x1p29;

// Calls `sample` with the numbers of the last element, the first, and then others, until they have
// taken `budget` reads. One element is always sampled, whatever it costs.
template <class Function>
void ForSamples(const TensorState& tensor, int64_t budget, Function sample) {
  const int64_t count = tensor.layout().count;
  const int64_t start = reads_on_this_thread;
  for (int64_t i = 0; i < std::min(count, kMaxSamples); ++i) {
    if (reads_on_this_thread - start > (i == 1 ? kCostlyReads : budget)) return;
    sample(i < 2 || count <= kMaxSamples
               ? (count - 1 + i) % count
               : static_cast<int64_t>(harness::Hash(0, i) % static_cast<uint64_t>(count)));
  }
}

// A value that is made from other tensors, such as a row's mean, is made once however often the
// reference reads it.
testing::Transform Remembering(const TensorState& tensor, testing::Transform transform) {
  struct Memory {
    std::mutex mutex;
    std::map<int64_t, double> values;
  };
  return [&tensor, transform = std::move(transform), memory = std::make_shared<Memory>()](
             const Index& index, double random) {
    constexpr int64_t kWorthRemembering = 8;
    const int64_t number = tensor.Number(index), start = reads_on_this_thread;
    std::unique_lock lock(memory->mutex);
    if (const auto known = memory->values.find(number); known != memory->values.end())
      return known->second;
    lock.unlock();
    const double value = transform(index, random);
    if (reads_on_this_thread - start < kWorthRemembering) return value;
    lock.lock();
    return memory->values[number] = value;
  };
}

void AddSample(Bounded value, ReferenceSamples& samples) {
  samples.add_values(value.value);
  samples.add_bounds(value.error);
}

TensorChecks DescribeTensor(const testing::Definition& definition, TensorState& tensor) {
  TensorChecks checks;
  checks.set_name(tensor.name());
  checks.set_role(!tensor.is_output() ? TensorChecks::IN
                  : tensor.is_input() ? TensorChecks::IN_OUT
                                      : TensorChecks::OUT);
  std::string place = tensor.on_host() ? " on the host" : "";
  if (tensor.misalign() != 0) absl::StrAppend(&place, " misaligned by ", tensor.misalign());
  checks.set_description(tensor.Describe() + place);
  const harness::Layout& layout = tensor.layout();
  std::string text = absl::StrCat(NameOf(tensor.type()), place);
  for (int axis = 0; axis < layout.rank; ++axis)
    absl::StrAppend(&text, " ", layout.extents[axis], ":", layout.strides[axis]);
  checks.set_layout(text);
  if (IsFloat(tensor.type())) checks.set_epsilon(testing::Spacing(tensor.type(), 1));
  if (!tensor.is_input()) return checks;
  tensor.SetValues(0, /*small_integers=*/false, nullptr);
  checks.set_low(tensor.generator().low);
  checks.set_high(tensor.generator().high);
  checks.set_generated(layout.count > 0 && definition.TransformOf(tensor) != nullptr);
  checks.set_gets_hard_values(GetsHardValues(definition, tensor));
  return checks;
}

}  // namespace

std::vector<TensorState*> RecordedTensors(const testing::Definition& definition) {
  std::vector<TensorState*> tensors;
  for (const Tensor& tensor : definition.tensors) {
    if (tensor.state().role() != testing::Role::kWorkspace) tensors.push_back(&tensor.state());
  }
  return tensors;
}

CaseSampler::CaseSampler(testing::Definition definition, CaseChecks& checks, const CaseChecks& like)
    : definition_(std::move(definition)), tensors_(RecordedTensors(definition_)) {
  for (TensorState* tensor : tensors_) {
    const TensorChecks& own = *checks.add_tensors() = DescribeTensor(definition_, *tensor);
    // A tensor that `like` lacks must not share a seed with one that it has.
    sources_.push_back({like.tensors_size() + sources_.size(), {own.low(), own.high()}});
  }
  const std::vector<int> matches = perf_gates::MatchTensors(like, checks);
  for (int i = 0; i < like.tensors_size(); ++i) {
    if (matches[i] < 0) continue;
    Source& source = sources_[matches[i]];
    source.seed = i;
    // A range may be widened freely, and the two references are then compared on the old one.
    const Range old = {like.tensors(i).low(), like.tensors(i).high()};
    if (source.range.low <= old.low && old.high <= source.range.high) source.range = old;
  }
  StandInForLayerOutputs();
}

// A layer's reference reads what the device gave the layer, and here nothing has run.
void CaseSampler::StandInForLayerOutputs() {
  for (const std::shared_ptr<TensorState>& view : definition_.views) {
    const TensorState* output = view->source();
    if (output == nullptr || !output->is_output()) continue;
    TensorOptions options;
    // These may be indices.
    if (output->type() == kI32 || output->type() == kU32 || output->type() == kI64)
      options.range = {0, 1};
    TensorState& stand_in = *stand_ins_.emplace_back(std::make_unique<TensorState>(
        output->name(), testing::Role::kIn, output->type(), Shape{output->span()}, options));
    const Source& source = sources_[std::ranges::find(tensors_, output) - tensors_.begin()];
    stand_in.SetValues(harness::Hash(2, source.seed), /*small_integers=*/false, nullptr);
    view->ViewOf(stand_in, view->source_offset());
  }
}

std::vector<std::string> CaseSampler::StressPasses() const {
  std::vector<std::string> names;
  for (const testing::CustomValues& custom : definition_.custom_values) {
    if (!custom.pass.empty() && std::ranges::count(names, custom.pass) == 0)
      names.push_back(custom.pass);
  }
  return names;
}

void CaseSampler::GiveValues(const std::string& stress) {
  for (size_t i = 0; i < tensors_.size(); ++i) {
    TensorState& tensor = *tensors_[i];
    const auto [number, range] = sources_[i];
    const uint64_t seed = harness::Hash(1, number);
    testing::Transform transform = definition_.TransformOf(tensor, stress);
    if (transform) transform = Remembering(tensor, std::move(transform));
    tensor.SetValues(seed, /*small_integers=*/false, transform);
    const harness::Generator own = tensor.generator();
    if (!tensor.is_input() || (own.low == range.low && own.high == range.high)) continue;
    const harness::Generator old = {seed, range.low, range.high, own.whole};
    tensor.SetValues(seed, /*small_integers=*/false,
                     [&tensor, old, transform](const Index& index, double) {
                       const double random = old(tensor.Number(index));
                       return transform ? transform(index, random) : random;
                     });
  }
}

ReferenceSamples CaseSampler::SampleReference(const testing::Expectation& expectation,
                                              bool references, bool host_references) const {
  const TensorState& output = expectation.output.state();
  ReferenceSamples samples;
  samples.set_tensor(PositionOf(expectation.output));
  const internal::Precision precision = PrecisionOf(definition_, expectation);
  samples.set_unit_roundoff(precision.unit_roundoff);
  samples.set_may_truncate(definition_.MayTruncate(expectation));
  const auto* host = expectation.element_reference.target<testing::HostElement>();
  if (host != nullptr) {
    samples.mutable_tolerance()->set_absolute(host->tolerance.absolute);
    samples.mutable_tolerance()->set_relative(host->tolerance.relative);
  }
  if (!(host != nullptr ? host_references : references)) return samples;
  const int64_t outputs =
      std::max<int64_t>(std::ssize(definition_.expectations), kOutputsAtFullEffort);
  ForSamples(output, kReadsPerTensor * kOutputsAtFullEffort / outputs, [&](int64_t number) {
    internal::precision = precision;
    const Index index = output.IndexOf(number);
    const Bounded expected =
        expectation.element_reference
            ? expectation.element_reference(index)
            : expectation.slice_reference(Slice(output.shape(), expectation.axes, index))(index);
    AddSample(expected, samples);
  });
  return samples;
}

int CaseSampler::PositionOf(const Tensor& tensor) const {
  return static_cast<int>(std::ranges::find(tensors_, &tensor.state()) - tensors_.begin());
}

ConditionSamples CaseSampler::SampleCondition(const testing::Condition& condition,
                                              bool references) const {
  ConditionSamples recorded;
  recorded.set_name(condition.name);
  for (const Tensor& output : condition.CheckedTensors()) recorded.add_tensors(PositionOf(output));
  const int64_t points = condition.points->layout().count;
  recorded.set_points(points);
  recorded.set_is_list(condition.kind == testing::Condition::Kind::kList);
  recorded.set_any_order(condition.list_options.any_order);
  if (!references || points == 0) return recorded;
  internal::precision = PrecisionOf(definition_, condition.residual);
  const auto add = [&](const Tensor& output, const std::vector<Bounded>& values) {
    ReferenceSamples& samples = *recorded.add_samples();
    samples.set_tensor(PositionOf(output));
    samples.set_unit_roundoff(internal::precision.unit_roundoff);
    samples.set_may_truncate(definition_.MayTruncate(condition.residual));
    for (int64_t i = 0; i < std::min(std::ssize(values), kMaxSamples); ++i)
      AddSample(values[i], samples);
  };
  if (!recorded.is_list()) {
    std::vector<Bounded> residuals;
    definition_.ShowResults(testing::ResultSource::kRandom);
    ForSamples(*condition.points, kReadsPerTensor, [&](int64_t number) {
      residuals.push_back(condition.residual.element_reference(condition.points->IndexOf(number)));
    });
    definition_.ShowResults(testing::ResultSource::kHidden);
    add(condition.outputs[0], residuals);
  } else if (definition_.Footprint() <= kMaxBytesPerList * static_cast<double>(points)) {
    ExpectedList items = ItemsOf(definition_, condition, condition.points->IndexOf(points - 1));
    for (size_t i = 0; i < condition.outputs.size(); ++i)
      add(condition.outputs[i], items.columns()[i]);
    add(condition.outputs[0], items.keys());
    add(condition.outputs[0], {static_cast<double>(items.keys().size())});
  }
  return recorded;
}

PassChecks CaseSampler::Sample(const std::string& stress, bool references) {
  GiveValues(stress);
  PassChecks pass;
  pass.set_name(stress);
  for (const TensorState* tensor : tensors_) {
    PassChecks::Input& input = *pass.add_inputs();
    if (!tensor->is_input()) continue;
    ForSamples(*tensor, kReadsPerTensor,
               [&](int64_t number) { input.add_values(tensor->Value(number)); });
  }
  const bool host_references = references && !definition_.host_references.empty() &&
                               definition_.Footprint() <= kMaxHostBytes &&
                               definition_.flops <= kMaxHostFlops;
  if (host_references) definition_.RunHostReferences();
  const int64_t start = reads_on_this_thread;
  for (const testing::Expectation& expectation : definition_.expectations)
    *pass.add_references() = SampleReference(expectation, references, host_references);
  for (const testing::Condition& condition : definition_.conditions)
    *pass.add_conditions() = SampleCondition(condition, references);
  reads_ = static_cast<double>(reads_on_this_thread - start) +
           (host_references ? definition_.Footprint() + definition_.flops : 0);
  return pass;
}

bool CaseSampler::costly() const { return reads_ > kCostlyReads; }

bool CaseSampler::ResultNeeds(int tensor) {
  if (tensors_[tensor]->is_output()) return true;
  const auto values = [&] {
    const PassChecks pass = Sample("", /*references=*/true);
    std::vector<double> all;
    const auto add = [&](const ReferenceSamples& samples) {
      all.insert(all.end(), samples.values().begin(), samples.values().end());
    };
    std::ranges::for_each(pass.references(), add);
    for (const ConditionSamples& each : pass.conditions())
      std::ranges::for_each(each.samples(), add);
    std::erase_if(all, [](double value) { return std::isnan(value); });
    return all;
  };
  const std::vector<double> usual = values();
  uint64_t& seed = sources_[tensor].seed;
  seed = ~seed;
  const bool differs = values() != usual;
  seed = ~seed;
  return differs;
}

}  // namespace kernelgate::profiler
