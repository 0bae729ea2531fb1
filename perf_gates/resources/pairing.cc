#include "kernelgate/perf_gates/resources/pairing.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/cpp_names.h"
#include "kernelgate/perf_gates/device_code/kernel_names.h"
#include "kernelgate/perf_gates/device_code/read_binaries.h"
#include "kernelgate/perf_gates/resources/rules.h"

namespace kernelgate::perf_gates {
namespace {

using Builds = std::vector<const KernelResources*>;
using BuildsByName = std::map<std::string_view, Builds>;

BuildsByName GroupByName(const Resources& resources) {
  BuildsByName builds;
  for (const KernelResources& kernel : resources.kernels())
    builds[kernel.name()].push_back(&kernel);
  return builds;
}

// An op's baselines have no instruction mix.
std::string KeyWithoutMix(KernelResources kernel) {
  kernel.clear_instructions();
  return FiguresKey(kernel);
}

// Has an element for each copy. Builds of like size are likely to be counterparts.
Builds EveryCopy(const Builds& builds) {
  Builds copies;
  for (const KernelResources* build : builds) copies.insert(copies.end(), CopiesOf(*build), build);
  std::ranges::stable_sort(copies, {}, [](const auto* build) { return build->code_bytes(); });
  return copies;
}

// Gives as many new builds as possible an old one against which they pass, by augmenting paths.
// So builds fail only if they would however they were paired.
class BuildMatching {
 public:
  BuildMatching(const Builds& old, const Builds& now)
      : old_(old), now_(now), partners_(old.size()), tried_(old.size()) {}

  bool Place(size_t build) {
    const bool placed = Augment(build);
    if (placed) tried_.assign(old_.size(), false);
    return placed;
  }
  // For each old build.
  const std::vector<std::optional<size_t>>& partners() const { return partners_; }

 private:
  bool Augment(size_t build) {
    for (const bool displace : {false, true}) {
      for (size_t i = 0; i < old_.size(); ++i) {
        if (tried_[i] || partners_[i].has_value() != displace) continue;
        if (Regressed(*old_[i], *now_[build])) continue;
        tried_[i] = true;
        if (displace && !Augment(*partners_[i])) continue;
        partners_[i] = build;
        return true;
      }
    }
    return false;
  }

  const Builds& old_;
  const Builds& now_;
  std::vector<std::optional<size_t>> partners_;
  std::vector<bool> tried_;
};

// Has a pair for each origin that both sides have once.
std::vector<KernelPair> OfSameOrigin(const Builds& before, const Builds& after) {
  std::map<std::string_view, std::pair<Builds, Builds>> by_origin;
  for (const KernelResources* old : before) {
    for (const std::string& origin : old->origins()) by_origin[origin].first.push_back(old);
  }
  for (const KernelResources* now : after) {
    for (const std::string& origin : now->origins()) by_origin[origin].second.push_back(now);
  }
  std::vector<KernelPair> pairs;
  for (const auto& [origin, sides] : by_origin) {
    if (sides.first.size() == 1 && sides.second.size() == 1)
      pairs.push_back({sides.first[0], sides.second[0]});
  }
  return pairs;
}

// Pairs the builds of one kernel.
void PairBuilds(const Builds& before, const Builds& after, std::vector<KernelPair>& pairs) {
  if (before.size() == 1) {
    for (const KernelResources* build : after) pairs.push_back({before[0], build});
    return;
  }
  std::set<std::pair<const KernelResources*, const KernelResources*>> made;
  std::set<const KernelResources*> paired;
  const auto pair = [&](const KernelResources* old, const KernelResources* now) {
    if (made.emplace(old, now).second) pairs.push_back({old, now});
    paired.insert({old, now});
  };

  // Builds from one place are counterparts, or two could trade their figures unseen.
  Builds old_copies = EveryCopy(before), now_copies = EveryCopy(after);
  for (const auto& [old, now] : OfSameOrigin(before, after)) {
    const auto old_copy = std::ranges::find(old_copies, old);
    const auto now_copy = std::ranges::find(now_copies, now);
    if (old_copy == old_copies.end() || now_copy == now_copies.end()) continue;
    pair(old, now);
    old_copies.erase(old_copy);
    now_copies.erase(now_copy);
  }

  // Other builds with the same figures have not changed.
  std::multimap<std::string, const KernelResources*> unchanged;
  for (const KernelResources* old : old_copies) unchanged.emplace(KeyWithoutMix(*old), old);
  Builds old_left, now_left, unplaced;
  for (const KernelResources* now : now_copies) {
    const auto [same, end] = unchanged.equal_range(KeyWithoutMix(*now));
    if (same == end) {
      now_left.push_back(now);
    } else {
      pair(unchanged.extract(same).mapped(), now);
    }
  }
  for (const auto& [key, old] : unchanged) old_left.push_back(old);
  std::ranges::stable_sort(old_left, {}, [](const auto* build) { return build->code_bytes(); });

  BuildMatching matching(old_left, now_left);
  for (size_t i = 0; i < now_left.size(); ++i) {
    if (!matching.Place(i)) unplaced.push_back(now_left[i]);
  }
  auto next = unplaced.begin();
  for (size_t i = 0; i < old_left.size(); ++i) {
    if (const std::optional<size_t> partner = matching.partners()[i]) {
      pair(old_left[i], now_left[*partner]);
    } else if (next != unplaced.end()) {
      pair(old_left[i], *next++);
    }
  }
  // The loader may choose an additional build, so that must be as good as some old one.
  for (; next != unplaced.end(); ++next) {
    if (paired.contains(*next)) continue;
    const auto rank = [&](const auto* old) {
      return std::pair(Regressed(*old, **next), SizeOfLoss(*old, **next));
    };
    pair(*std::ranges::min_element(before, {}, rank), *next);
  }
  for (const KernelResources* old : before) {
    if (!paired.contains(old)) pairs.push_back({old, nullptr});
  }
}

// Pairs the names that only one side has, by the strongest evidence first.
class RenamedKernels {
 public:
  RenamedKernels(BuildsByName gone, BuildsByName added, std::vector<KernelPair>& pairs)
      : gone_(std::move(gone)), added_(std::move(added)), pairs_(pairs) {}

  void Pair(bool allow_removed) {
    // A namespace or a parameter changed.
    PairByName(WithoutNamespaces);
    PairByName([](std::string_view name) { return WithoutNamespaces(WithoutParameters(name)); });
    PairBy(InstancesOf(gone_), InstancesOf(added_), /*ties=*/false);
    PairBy(FiguresOf, FiguresOf, /*ties=*/true);
    // The only instance of a template has other arguments.
    PairByName([](std::string_view name) { return WithoutNamespaces(TemplateName(name)); });
    // One kernel went, and one came.
    if (!allow_removed) PairByName([](std::string_view) { return std::string(); });
    for (const auto& [name, builds] : gone_) {
      for (const KernelResources* old : builds) pairs_.push_back({old, nullptr});
    }
    for (const auto& [name, builds] : added_) {
      for (const KernelResources* now : builds) pairs_.push_back({nullptr, now});
    }
  }

 private:
  using Key = std::function<std::optional<std::string>(std::string_view name, const Builds&)>;

  static std::optional<std::string> FiguresOf(std::string_view /*name*/, const Builds& builds) {
    std::string key;
    for (const KernelResources* build : builds) absl::StrAppend(&key, KeyWithoutMix(*build), "/");
    return key;
  }

  // A renamed template has as many instances as before, with the same arguments.
  static Key InstancesOf(const BuildsByName& kernels) {
    std::map<std::string_view, int> instances;
    for (const auto& [name, builds] : kernels) ++instances[TemplateName(name)];
    return [instances](std::string_view name, const Builds&) -> std::optional<std::string> {
      const std::string_view stem = TemplateName(name);
      if (instances.at(stem) < 2) return std::nullopt;
      return absl::StrCat(instances.at(stem), WithoutNamespaces(name.substr(stem.size())));
    };
  }

  void PairByName(std::string (*shorten)(std::string_view)) {
    const Key key = [shorten](std::string_view name, const Builds&) { return shorten(name); };
    PairBy(key, key, /*ties=*/false);
  }

  // Unless `ties` are allowed, a key must belong to one name of each side.
  void PairBy(const Key& old_key, const Key& new_key, bool ties) {
    if (gone_.empty() || added_.empty()) return;
    std::map<std::string, std::vector<std::string_view>> old_names, new_names;
    for (const auto& [name, builds] : gone_) {
      if (const auto key = old_key(name, builds)) old_names[*key].push_back(name);
    }
    for (const auto& [name, builds] : added_) {
      if (const auto key = new_key(name, builds)) new_names[*key].push_back(name);
    }
    for (const auto& [key, olds] : old_names) {
      const std::vector<std::string_view>& news = new_names[key];
      if (!ties && (olds.size() != 1 || news.size() != 1)) continue;
      for (size_t i = 0; i < std::min(olds.size(), news.size()); ++i) {
        PairBuilds(gone_.extract(olds[i]).mapped(), added_.extract(news[i]).mapped(), pairs_);
      }
    }
  }

  BuildsByName gone_, added_;
  std::vector<KernelPair>& pairs_;
};

}  // namespace

std::vector<KernelPair> PairKernels(const Resources& before, const Resources& after,
                                    bool allow_removed) {
  BuildsByName gone = GroupByName(before), added;
  std::vector<KernelPair> pairs;
  for (const auto& [name, builds] : GroupByName(after)) {
    if (const auto old = gone.extract(name)) {
      PairBuilds(old.mapped(), builds, pairs);
    } else {
      added.emplace(name, builds);
    }
  }
  RenamedKernels(std::move(gone), std::move(added), pairs).Pair(allow_removed);
  return pairs;
}

}  // namespace kernelgate::perf_gates
