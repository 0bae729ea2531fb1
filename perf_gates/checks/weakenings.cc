#include "kernelgate/perf_gates/checks/weakenings.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernelgate/perf_gates/checks/record.h"

namespace kernelgate::perf_gates {
namespace {

using Doubles = google::protobuf::RepeatedField<double>;

// The same mathematics in another order moves a double by less than this share of its size.
constexpr double kLastBits = 1e-12;
// It also moves a derived bound: a wide one by a small share, and one of a few roundings by a few
// more, though never to more than three times itself.
constexpr double kBoundShare = 0.1;
constexpr double kMaxExtraRoundings = 16;
constexpr double kMaxExtraBounds = 2;
// The bytes that Setup leaves are told from poison by their values, so their count is not exact.
constexpr double kPreparedShare = 0.25;
constexpr double kPreparedBytes = 16;

bool Fell(double before, double after) { return before - after > kLastBits * std::abs(after); }

std::string FromTo(double before, double after) {
  return absl::StrFormat("%.9g -> %.9g", before, after);
}

double MeanMagnitude(const Doubles& values) {
  double mean = 0;
  for (const double value : values) {
    if (std::isfinite(value)) mean += std::abs(value) / values.size();
  }
  return mean;
}

// A NaN is at no distance from another, and infinitely far from any number.
double Distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : INFINITY;
}

double SizeOfValue(double value, double mean) {
  return std::isfinite(value) ? std::max(std::abs(value), mean) : mean;
}

// A reference that was too costly to run has only its tolerance, so it borrows the other's values.
ReferenceSamples WithValues(ReferenceSamples samples, const ReferenceSamples& other) {
  if (!samples.values().empty() || !samples.has_tolerance()) return samples;
  *samples.mutable_values() = other.values();
  for (const double value : other.values()) {
    samples.add_bounds(samples.tolerance().absolute() +
                       samples.tolerance().relative() * SizeOfValue(value, 0));
  }
  return samples;
}

std::string ToleranceText(const ReferenceSamples::Tolerance& tolerance) {
  return absl::StrFormat("%g + %g * |expected|", tolerance.absolute(), tolerance.relative());
}

Weakening LooserBound(const ReferenceSamples& base, const ReferenceSamples& head, int i,
                      const TensorChecks& output) {
  return {"the error bound is looser",
          absl::StrFormat("%s: %.3g -> %.3g, where %.3g is expected", output.name(), base.bounds(i),
                          head.bounds(i), base.values(i))};
}

Weakening OtherValues(const ReferenceSamples& base, const ReferenceSamples& head, int i,
                      const TensorChecks& output) {
  return {"the reference gives other values",
          absl::StrCat(output.name(), ": ", FromTo(base.values(i), head.values(i)))};
}

// Such a bound follows the reference's roundings. It may be wide, but the test also refuses a far
// smaller error that many elements share, so the values must stay where they are.
std::optional<Weakening> CompareMeasured(const ReferenceSamples& base, const ReferenceSamples& head,
                                         const TensorChecks& output) {
  if (head.tolerance().absolute() > 0 || head.tolerance().relative() > 0) {
    return Weakening{"a tolerance replaces the derived bound",
                     absl::StrCat(output.name(), ": ", ToleranceText(head.tolerance()))};
  }
  const double noise = kLastBits + (head.has_tolerance() ? output.epsilon() : 0);
  const double mean_value = MeanMagnitude(base.values());
  for (int i = 0; i < std::min(base.values_size(), head.values_size()); ++i) {
    const double bound = base.bounds(i);
    if (!std::isfinite(bound)) continue;
    if (Distance(base.values(i), head.values(i)) >
        kBoundShare * bound + noise * SizeOfValue(base.values(i), mean_value)) {
      return OtherValues(base, head, i, output);
    }
    if (!(head.bounds(i) <= bound + kMaxExtraBounds * bound))
      return LooserBound(base, head, i, output);
  }
  return std::nullopt;
}

// The head is weaker if it accepts a result that the base refuses.
std::optional<Weakening> CompareReferences(const ReferenceSamples& recorded_base,
                                           const ReferenceSamples& recorded_head,
                                           const TensorChecks& output) {
  if (recorded_base.measured_bounds()) return CompareMeasured(recorded_base, recorded_head, output);
  const ReferenceSamples base = WithValues(recorded_base, recorded_head);
  const ReferenceSamples head = WithValues(recorded_head, recorded_base);
  if (base.has_tolerance() && head.has_tolerance() &&
      (Fell(head.tolerance().absolute(), base.tolerance().absolute()) ||
       Fell(head.tolerance().relative(), base.tolerance().relative()))) {
    return Weakening{"the tolerance is looser",
                     absl::StrCat(output.name(), ": ", ToleranceText(base.tolerance()), " -> ",
                                  ToleranceText(head.tolerance()))};
  }
  if (head.may_truncate() && !base.may_truncate() && !head.has_tolerance()) {
    return Weakening{"the error bound is looser",
                     absl::StrCat(output.name(), ": its sums now allow for NVIDIA's tensor cores")};
  }
  // ExpectHost rounds its values to the output's type.
  const double noise =
      kLastBits + (base.has_tolerance() || head.has_tolerance() ? output.epsilon() : 0);
  const double mean_value = MeanMagnitude(base.values()), mean_bound = MeanMagnitude(base.bounds());
  for (int i = 0; i < std::min(base.values_size(), head.values_size()); ++i) {
    const double bound = base.bounds(i);
    if (!std::isfinite(bound)) continue;
    const double size = SizeOfValue(base.values(i), mean_value);
    const double allowed = bound + kBoundShare * bound +
                           std::min(kMaxExtraBounds * std::max(bound, mean_bound),
                                    kMaxExtraRoundings * base.unit_roundoff() * size);
    if (!(head.bounds(i) <= allowed)) return LooserBound(base, head, i, output);
    if (Distance(base.values(i), head.values(i)) + head.bounds(i) > allowed + noise * size)
      return OtherValues(base, head, i, output);
  }
  return std::nullopt;
}

class CaseComparison {
 public:
  CaseComparison(const CaseChecks& base, const CaseChecks& head)
      : base_(base), head_(head), matches_(MatchTensors(base, head)) {}

  std::vector<Weakening> Run(CaseChecks::Use use) {
    const bool measured = use == CaseChecks::TIMED || use == CaseChecks::COUNTED;
    CompareTensors();
    // All else differs between two problems, and would say nothing more.
    if (!found_.empty()) return found_;
    if (Fell(base_.flops(), head_.flops()))
      Add("it declares fewer flops", FromTo(base_.flops(), head_.flops()));
    if (Fell(base_.bytes(), head_.bytes()))
      Add("it declares fewer bytes", FromTo(base_.bytes(), head_.bytes()));
    if (base_.deterministic() && !head_.deterministic()) Add("it is now Nondeterministic");
    if (base_.exact() && !head_.exact()) Add("the exact pass is gone");
    if (const auto weakening = ComparePasses(base_.random(), head_.random())) {
      found_.push_back(*weakening);
    } else if (!measured) {
      CompareStress();
      CompareHardValues();
    }
    CompareSetup();
    CompareCalls();
    return found_;
  }

 private:
  void Add(std::string what, std::string detail = "") {
    found_.push_back({std::move(what), std::move(detail)});
  }

  void CompareTensors() {
    for (int i = 0; i < base_.tensors_size(); ++i) {
      const TensorChecks& before = base_.tensors(i);
      if (matches_[i] < 0) {
        Add(before.role() == TensorChecks::IN ? "an input is gone"
                                              : "an output is no longer checked",
            before.description());
        continue;
      }
      const TensorChecks& after = head_.tensors(matches_[i]);
      if (before.layout() != after.layout()) {
        Add("it is another problem", before.description() + " -> " + after.description());
      } else if (Fell(after.low(), before.low()) || Fell(before.high(), after.high())) {
        Add("an input's range is narrower",
            absl::StrFormat("%s: [%g, %g] -> [%g, %g]", after.name(), before.low(), before.high(),
                            after.low(), after.high()));
      }
    }
    for (int j = 0; j < head_.tensors_size(); ++j) {
      if (head_.tensors(j).generated() && std::ranges::count(matches_, j) == 0)
        Add("a new input is computed on the host", head_.tensors(j).description());
    }
  }

  std::optional<Weakening> CompareInputs(const PassChecks& base, const PassChecks& head) const {
    for (int i = 0; i < base.inputs_size() && !head.inputs().empty(); ++i) {
      const Doubles& before = base.inputs(i).values();
      const Doubles& after = head.inputs(matches_[i]).values();
      const double mean = MeanMagnitude(before);
      for (int k = 0; k < std::min(before.size(), after.size()); ++k) {
        // The last bits of a generated value may round it the other way.
        const double noise =
            base_.tensors(i).epsilon() * SizeOfValue(before[k], 0) + kLastBits * mean;
        if (Distance(before[k], after[k]) <= noise) continue;
        return Weakening{"an input has other values",
                         absl::StrCat(base_.tensors(i).name(), ": ", FromTo(before[k], after[k]))};
      }
    }
    return std::nullopt;
  }

  std::optional<Weakening> ComparePasses(const PassChecks& base, const PassChecks& head) const {
    if (auto weakening = CompareInputs(base, head)) return weakening;
    for (const ReferenceSamples& before : base.references()) {
      // An output may have several references, and must meet each.
      std::optional<Weakening> weakening;
      if (!head.inputs().empty()) {
        weakening = {"an output no longer has a reference for each element",
                     base_.tensors(before.tensor()).name()};
      }
      for (const ReferenceSamples& after : head.references()) {
        if (after.tensor() != matches_[before.tensor()]) continue;
        weakening = CompareReferences(before, after, base_.tensors(before.tensor()));
        if (!weakening) break;
      }
      if (weakening) return weakening;
    }
    for (const ConditionSamples& before : base.conditions()) {
      if (head.inputs().empty()) break;
      if (auto weakening = CompareWithEach(before, head)) return weakening;
    }
    return std::nullopt;
  }

  // A condition is known by its samples, as its name may change.
  std::optional<Weakening> CompareWithEach(const ConditionSamples& before,
                                           const PassChecks& head) const {
    Weakening weakening = {"the check of '" + before.name() + "' is gone"};
    for (const ConditionSamples& after : head.conditions()) {
      const auto kept = [&](int tensor) {
        return std::ranges::count(after.tensors(), matches_[tensor]) > 0;
      };
      if (after.is_list() != before.is_list() || !std::ranges::all_of(before.tensors(), kept))
        continue;
      const std::optional<Weakening> difference = CompareConditions(before, after);
      if (!difference) return std::nullopt;
      if (after.name() != before.name()) continue;
      weakening = {"in the check of '" + before.name() + "', " + difference->what,
                   difference->detail};
    }
    return weakening;
  }

  std::optional<Weakening> CompareConditions(const ConditionSamples& before,
                                             const ConditionSamples& after) const {
    if (after.any_order() && !before.any_order()) return Weakening{"any order is now accepted"};
    if (after.points() < before.points()) {
      return Weakening{"fewer indices are checked",
                       absl::StrCat(before.points(), " -> ", after.points())};
    }
    for (int i = 0; i < std::min(before.samples_size(), after.samples_size()); ++i) {
      const ReferenceSamples& samples = before.samples(i);
      if (auto weakening =
              CompareReferences(samples, after.samples(i), base_.tensors(samples.tensor())))
        return weakening;
    }
    return std::nullopt;
  }

  void CompareHardValues() {
    for (int i = 0; i < base_.tensors_size(); ++i) {
      const TensorChecks& after = head_.tensors(matches_[i]);
      if (!base_.tensors(i).gets_hard_values() || after.gets_hard_values()) continue;
      Add("an input no longer gets large values", after.name());
    }
  }

  // A pass is known by its values, as its name may change.
  void CompareStress() {
    for (const PassChecks& before : base_.stress()) {
      Weakening weakening = {"the stress pass '" + before.name() + "' is gone"};
      const bool kept = std::ranges::any_of(head_.stress(), [&](const PassChecks& after) {
        const std::optional<Weakening> difference = ComparePasses(before, after);
        if (difference && after.name() == before.name()) {
          weakening = {"in the stress pass '" + before.name() + "', " + difference->what,
                       difference->detail};
        }
        return !difference;
      });
      if (!kept) found_.push_back(weakening);
    }
  }

  void CompareSetup() {
    if (head_.has_setup() && !base_.has_setup())
      return Add("it now has a Setup, which is not timed");
    if (!base_.has_setup_work() || !head_.has_setup_work()) return;
    const SetupWork& before = base_.setup_work();
    const SetupWork& after = head_.setup_work();
    const auto add = [&](const char* measure, uint64_t from, uint64_t to) {
      Add("its Setup, which is not timed, does more", absl::StrCat(measure, " ", from, " -> ", to));
    };
    const auto prepared = static_cast<double>(before.prepared_bytes());
    if (after.launches() > before.launches()) {
      add("launches", before.launches(), after.launches());
    } else if (after.bytes() > before.bytes()) {
      add("bytes moved", before.bytes(), after.bytes());
    } else if (static_cast<double>(after.prepared_bytes()) >
               (prepared == 0 ? 0 : prepared + kPreparedShare * prepared + kPreparedBytes)) {
      add("bytes prepared", before.prepared_bytes(), after.prepared_bytes());
    }
  }

  void CompareCalls() {
    if (!base_.has_call_work() || !head_.has_call_work()) return;
    const CallWork& before = base_.call_work();
    const CallWork& after = head_.call_work();
    // Kernels that were never instrumented may be split or fused at will.
    if (after.uninstrumented_launches() > before.uninstrumented_launches() &&
        (before.uninstrumented_launches() == 0 ||
         after.instrumented_launches() < before.instrumented_launches())) {
      return Add("a kernel is not instrumented, so its accesses are neither checked nor counted");
    }
    constexpr char kMoved[] = "work has left the kernels, for the host or for Setup";
    if (after.host_writes() && !before.host_writes())
      return Add(kMoved, "the host writes to an output or a workspace");
    for (int i = 0; i < base_.tensors_size(); ++i) {
      const TensorChecks& tensor = head_.tensors(matches_[i]);
      if (!tensor.bypassed() || base_.tensors(i).bypassed()) continue;
      return Add(kMoved, "no kernel of the call uses " + tensor.name());
    }
  }

  const CaseChecks& base_;
  const CaseChecks& head_;
  const std::vector<int> matches_;
  std::vector<Weakening> found_;
};

}  // namespace

std::vector<Weakening> FindWeakenings(const CaseChecks& base, const CaseChecks& head,
                                      CaseChecks::Use use) {
  if (head.hot() && !base.hot()) return {{"its caches are now hot"}};
  if (base.has_unsupported()) {
    // Only its parameters tell what another device would run.
    if (base.id() == head.id() || std::ranges::includes(head.numbers(), base.numbers())) return {};
    return {{"it is another problem"}};
  }
  if (head.has_unsupported()) return {{"it is now Unsupported", head.unsupported()}};
  return CaseComparison(base, head).Run(use);
}

}  // namespace kernelgate::perf_gates
