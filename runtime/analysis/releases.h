// How blocks hand data over: a fence, then a write to a flag, which is a release, and then a read
// of that flag, which acquires it.
//
// Vector clocks would cost a word for each thread of the grid. Instead, releases form a graph in
// which each points to those that its thread had acquired, and a query searches that graph.

#ifndef KERNELGATE_RUNTIME_ANALYSIS_RELEASES_H_
#define KERNELGATE_RUNTIME_ANALYSIS_RELEASES_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <queue>
#include <span>
#include <utility>
#include <vector>

namespace kernelgate::analysis {

// A set of releases is the number of a node of the graph. Parents have lower numbers.
using Releases = size_t;
inline constexpr Releases kNoReleases = 0;
// What a block has acquired, what one of its waves has, and what one of that wave's threads has.
using View = std::array<Releases, 3>;

class ReleaseGraph {
 public:
  // The node is a release itself, and holds both sets.
  Releases NewNode(Releases first, Releases second = kNoReleases) {
    nodes_.push_back({{first, second}});
    return nodes_.size() - 1;
  }

  // A thread that polls adds the same `b` many times.
  Releases Union(Releases a, Releases b) {
    if (b == kNoReleases || a == b || nodes_[a].parents[1] == b) return a;
    return a == kNoReleases ? b : NewNode(a, b);
  }

  // From now on, every view holds the set.
  void ShareWithAll(Releases set) {
    for (std::vector<Releases> left = {set}; !left.empty();) {
      Node& node = nodes_[left.back()];
      left.pop_back();
      if (node.is_shared) continue;
      node.is_shared = true;
      left.insert(left.end(), std::begin(node.parents), std::end(node.parents));
    }
  }

  bool Holds(const View& view, Releases release) {
    if (nodes_[release].is_shared) return true;
    const auto visit = [&](Releases node) {
      if (nodes_[node].is_shared || nodes_[node].found_by_search == search_) return;
      nodes_[node].found_by_search = search_;
      frontier_.push(node);
    };
    if (std::exchange(searched_view_, view) != view) {
      ++search_;
      frontier_ = {};
      std::ranges::for_each(view, visit);
    }
    const auto is_found = [&] { return nodes_[release].found_by_search == search_; };
    while (!is_found() && !frontier_.empty() && frontier_.top() > release) {
      const Releases node = frontier_.top();
      frontier_.pop();
      std::ranges::for_each(nodes_[node].parents, visit);
    }
    return is_found();
  }

 private:
  struct Node {
    Releases parents[2];
    uint64_t found_by_search : 63 = 0;
    uint64_t is_shared : 1 = 0;
  };

  std::vector<Node> nodes_ = {Node()};
  // A search goes on from where it stopped, for as long as the view is the same.
  View searched_view_ = {};
  uint64_t search_ = 1;
  std::priority_queue<Releases> frontier_;
};

// Only a thread that polls again when it gets an old value waits for a flag. So a poll gets old
// values this many times.
inline constexpr int kMaxMisses = 16;
// After this many, its place in the code is known to wait.
inline constexpr int kMissesOfAWait = 4;

// One block's fences and releases, which are added in the order of time. A Moment has a `stamp`
// with a `time`, and says whether it `Follows` another stamp of its block.
template <typename Moment>
class ReleaseLog {
 public:
  using Stamp = decltype(Moment::stamp);

  void AddFence(Moment moment) { fences_.push_back(std::move(moment)); }
  void AddRelease(Moment moment, Releases node) { releases_.push_back({std::move(moment), node}); }

  bool HasFenceBefore(const Stamp& access) const {
    return !fences_.empty() && fences_[0].stamp.time < access.time;
  }
  bool HasFenceAfter(const Stamp& access) const {
    return std::ranges::any_of(FencesSince(access),
                               [&](const Moment& fence) { return fence.Follows(access); });
  }

  // Whether the view holds a release that comes after the access, with a fence between if need be.
  bool IsAcquired(const Stamp& access, bool needs_fence, const View& view, ReleaseGraph& graph) {
    const auto orders = [&](const Release& release) {
      return (needs_fence ? Publishes(release.moment, access) : release.moment.Follows(access)) &&
             graph.Holds(view, release.node);
    };
    // One flag usually stands for many accesses.
    if (last_found_ < releases_.size() && orders(releases_[last_found_])) return true;
    const Releases newest = std::ranges::max(view);
    auto release = std::ranges::partition_point(
        releases_, [&](const Release& each) { return each.moment.stamp.time < access.time; });
    for (; release != releases_.end() && release->node <= newest; ++release) {
      if (!orders(*release)) continue;
      last_found_ = release - releases_.begin();
      return true;
    }
    return false;
  }

 private:
  struct Release {
    Moment moment;
    Releases node;
  };

  std::span<const Moment> FencesSince(const Stamp& access) const {
    return {std::ranges::partition_point(
                fences_, [&](const Moment& fence) { return fence.stamp.time < access.time; }),
            fences_.end()};
  }

  bool Publishes(const Moment& release, const Stamp& access) const {
    for (const Moment& fence : FencesSince(access)) {
      if (fence.stamp.time > release.stamp.time) break;
      if (fence.Follows(access) && release.Follows(fence.stamp)) return true;
    }
    return false;
  }

  std::vector<Moment> fences_;
  std::vector<Release> releases_;
  size_t last_found_ = SIZE_MAX;
};

}  // namespace kernelgate::analysis

#endif  // KERNELGATE_RUNTIME_ANALYSIS_RELEASES_H_
