#include "kernelgate/perf_gates/verdict/layers.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/units.h"
#include "kernelgate/perf_gates/statistics/summary.h"
#include "kernelgate/perf_gates/verdict/counts.h"

namespace kernelgate::perf_gates {
namespace {

using Layer = LayerCosts::Layer;

constexpr size_t kMaxNamed = 5;
// Less than this share of its own time is within a layer's noise.
constexpr double kMinRise = 0.03;
// Layers that add less than this share of the whole slowdown are named only if no other is.
constexpr double kMinShare = 0.1;

// "blocks.3.fc1" is "blocks.*.fc1".
std::string FamilyOf(const std::string& name) {
  std::vector<std::string> parts = absl::StrSplit(name, '.');
  for (std::string& part : parts) {
    if (!part.empty() && std::all_of(part.begin(), part.end(), absl::ascii_isdigit)) part = "*";
  }
  return absl::StrJoin(parts, ".");
}

// One layer or the sum of several.
struct Suspect {
  std::string name;
  Layer base = {};
  Layer head = {};
  bool is_new = false;

  // In nanoseconds, or as the share by which a count rose most; 0 if it did not rise.
  double Rise() const {
    if (head.has_counts()) {
      if (is_new) return INFINITY;
      const CountChange counts = CompareCounts(base.counts(), head.counts(), 0);
      return counts.verdict == CaseReport::REGRESSION ? counts.change.value_or(INFINITY) : 0;
    }
    const double added = head.time_ns() - base.time_ns();
    return added > kMinRise * base.time_ns() ? added : 0;
  }

  std::string Text() const {
    if (is_new) {
      return absl::StrCat(name, " (new", head.has_counts() ? "" : ", ",
                          head.has_counts() ? "" : FormatDuration(head.time_ns()), ")");
    }
    return absl::StrCat(name, " (",
                        head.has_counts() ? CompareCounts(base.counts(), head.counts(), 0).message
                                          : absl::StrCat(FormatDuration(base.time_ns()), " -> ",
                                                         FormatDuration(head.time_ns())),
                        ")");
  }
};

void Accumulate(const Layer& layer, Layer& total) {
  if (!layer.has_counts()) return total.set_time_ns(total.time_ns() + layer.time_ns());
  const auto& reflection = *Counts::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(layer.counts(), &fields);
  for (const auto* field : fields) {
    reflection.SetUInt64(
        total.mutable_counts(), field,
        reflection.GetUInt64(total.counts(), field) + reflection.GetUInt64(layer.counts(), field));
  }
}

// The family as one, unless a few of its members account for the rise.
std::vector<Suspect> SuspectsOf(const std::string& family, std::vector<Suspect> members) {
  Suspect whole = {absl::StrCat(family, ", ", members.size(), " layers")};
  whole.is_new = true;
  size_t risen = 0;
  double largest = 0;
  for (const Suspect& member : members) {
    if (!member.is_new) Accumulate(member.base, whole.base);
    Accumulate(member.head, whole.head);
    whole.is_new &= member.is_new;
    risen += member.Rise() > 0 ? 1 : 0;
    largest = std::max(largest, member.Rise());
  }
  const bool one_stands_out = !whole.head.has_counts() && largest > 0.75 * whole.Rise();
  if (risen < 2 || 2 * risen <= members.size() || one_stands_out) return members;
  return {whole};
}

double TotalTime(const Measured& side) {
  double total = 0;
  for (const Layer& layer : side.layers().layer()) total += layer.time_ns();
  return total;
}

std::string BlameLayers(const Measured& base, const Measured& head) {
  std::map<std::string, const Layer*> before;
  for (const Layer& layer : base.layers().layer()) before[layer.name()] = &layer;
  std::map<std::string, std::vector<Suspect>> families;
  for (const Layer& layer : head.layers().layer()) {
    const auto found = before.find(layer.name());
    const bool is_new = found == before.end();
    families[FamilyOf(layer.name())].push_back(
        {layer.name(), is_new ? Layer() : *found->second, layer, is_new});
  }

  std::vector<Suspect> suspects;
  for (auto& [family, members] : families) {
    for (Suspect& suspect : SuspectsOf(family, std::move(members))) {
      if (suspect.Rise() > 0) suspects.push_back(std::move(suspect));
    }
  }
  const double slowdown = head.has_counts() ? 0 : head.time_ns() - base.time_ns();
  const auto is_small = [&](const Suspect& each) { return each.Rise() <= kMinShare * slowdown; };
  // As when a kernel that many families share gets slower. Noise alone adds up to little.
  const bool spread = std::all_of(suspects.begin(), suspects.end(), is_small) &&
                      TotalTime(head) - TotalTime(base) > slowdown / 2;
  if (!spread) std::erase_if(suspects, is_small);
  if (suspects.empty()) {
    return head.has_counts() ? "no layer does more work by itself"
                             : "no layer or family of layers accounts for a tenth of the slowdown";
  }
  std::stable_sort(suspects.begin(), suspects.end(),
                   [](const Suspect& a, const Suspect& b) { return a.Rise() > b.Rise(); });
  std::vector<std::string> texts;
  for (size_t i = 0; i < std::min(suspects.size(), kMaxNamed); ++i) {
    texts.push_back(suspects[i].Text());
  }
  if (suspects.size() > kMaxNamed) {
    texts.push_back(absl::StrCat("and ", suspects.size() - kMaxNamed, " more"));
  }
  return absl::StrCat("layers responsible", spread ? ", none for over a tenth: " : ": ",
                      absl::StrJoin(texts, "; "));
}

}  // namespace

LayerCosts TypicalLayers(const std::vector<LayerCosts>& processes) {
  std::map<std::string, std::vector<double>> times;
  for (const LayerCosts& process : processes) {
    for (const Layer& layer : process.layer()) {
      const bool usable = layer.time_ns() > 0 && layer.time_ns() < 1e18;
      if (usable) times[layer.name()].push_back(layer.time_ns());
    }
  }
  LayerCosts typical = processes.empty() ? LayerCosts() : processes.front();
  for (Layer& layer : *typical.mutable_layer()) {
    const std::vector<double>& own = times[layer.name()];
    own.empty() ? layer.clear_time_ns() : layer.set_time_ns(std::round(Median(own)));
  }
  return typical;
}

void ExplainByLayers(CaseReport& row) {
  const bool slower =
      row.verdict() == CaseReport::REGRESSION || row.verdict() == CaseReport::WAIVED;
  if (slower && row.base().has_layers() && row.head().has_layers()) {
    row.set_explanation(absl::StrCat(BlameLayers(row.base(), row.head()),
                                     row.explanation().empty() ? "" : "\n", row.explanation()));
    return;
  }
  if (row.base().has_layers()) row.mutable_base()->clear_layers();
  if (row.head().has_layers()) row.mutable_head()->clear_layers();
}

}  // namespace kernelgate::perf_gates
