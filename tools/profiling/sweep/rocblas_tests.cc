#include "kernelgate/tools/profiling/sweep/rocblas_tests.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/readers/fields.h"

namespace kernelgate::sweep {
namespace {

using perf_gates::Quoted;

// What `*c_scan_value` stands for.
constexpr char kScanned[] = "-999";
constexpr char kScannable[] =
    " M N K KL KU lda ldb ldc ldd incx incy batch_count stride_a stride_b stride_c stride_d "
    "stride_x stride_y ";
// Maps of `Dictionary lists to expand` may hold more such lists.
constexpr int kMaxMerges = 64;

// Sorted, which is the order of the axes.
using Test = std::map<std::string, Node::Entry>;

class Expander {
 public:
  Expander(const Node& document, Sweep& sweep)
      : document_(document), sweep_(sweep), axes_(Dialect::kRocblas, sweep.warnings) {
    for (const NodePtr& item : document["Arguments"].items) {
      for (const Node::Entry& entry : item->entries) arguments_.insert(entry.key);
    }
    for (const NodePtr& item : document["Datatypes"].items) {
      for (const Node::Entry& entry : item->entries) {
        if (entry.value->is_text()) type_names_[entry.key] = entry.value->text;
      }
    }
    for (const Node::Entry& entry : document["Defaults"].entries) {
      const Node& value = *entry.value;
      // Most are plain values, which need not be carried through the expansion.
      if (value.is_text() && !absl::StrContains(value.text, "..")) {
        defaults_[entry.key] = {value.text, value.place};
      } else {
        expanded_defaults_[entry.key] = entry;
      }
    }
  }

  absl::Status Count(const Node& entry) {
    return ForEachGrid(entry, [&](const std::vector<Axis>& grid) {
      return CountProblems(grid, 1, entry.place, sweep_.counted);
    });
  }

  absl::Status Expand(const Node& entry,
                      absl::FunctionRef<absl::Status(const RocblasTest&)> visit) {
    return ForEachGrid(entry, [&](const std::vector<Axis>& grid) {
      return ForEachPoint(grid, [&](const std::vector<const Value*>& point) {
        RocblasTest test = {entry.place, {}, defaults_};
        for (size_t i = 0; i < grid.size(); ++i) test.given.emplace(grid[i].name, *point[i]);
        ResolveNames(test);
        if (!seen_.insert(Identity(test)).second) return absl::OkStatus();
        KG_RETURN_IF_ERROR(ResolveScan(test));
        return visit(test);
      });
    });
  }

  void WarnOfRepeats(const Node& map, const std::string& only = "") {
    std::map<std::string, const Node::Entry*> last;
    for (const Node::Entry& entry : map.entries) {
      const Node::Entry* const earlier = std::exchange(last[entry.key], &entry);
      if (earlier == nullptr || (!only.empty() && entry.key != only) ||
          earlier->value->kind == Node::Kind::kNothing) {
        continue;
      }
      Warn(entry.place, absl::StrCat(Quoted(entry.key), " replaces the one at ",
                                     earlier->place.Name(), ", as it does in rocBLAS"));
    }
  }

 private:
  using GridVisitor = absl::FunctionRef<absl::Status(const std::vector<Axis>&)>;

  void Warn(const Place& place, const std::string& message) {
    if (warned_.insert(place.Name() + message).second) {
      sweep_.warnings.push_back(place.Says(message));
    }
  }

  absl::Status Overlay(const Node& map, const std::string& list, Test& test) {
    if (!map.is_map()) return map.place.Mistake("each item of ", list, " must be a map");
    WarnOfRepeats(map);
    for (const Node::Entry& entry : map.entries) test[entry.key] = entry;
    return absl::OkStatus();
  }

  absl::Status ForEachGrid(const Node& entry, GridVisitor visit) {
    Test test = expanded_defaults_;
    KG_RETURN_IF_ERROR(Overlay(entry, "Tests", test));
    return MergeLists(std::move(test), 0, visit);
  }

  // Lays each map of the first dictionary list that the test has over it, and starts again.
  absl::Status MergeLists(Test test, int merges, GridVisitor visit) {
    for (const NodePtr& name : document_["Dictionary lists to expand"].items) {
      const bool pairs = name->entries.size() == 1;  // `function: precision`
      const auto found = test.find(pairs ? name->entries.front().key : name->text);
      if (found == test.end()) continue;
      const Node::Entry list = found->second;
      if (!list.value->is_map() && (pairs || !list.value->is_list())) continue;
      if (merges == kMaxMerges) return list.place.Mistake(list.key, " expands without end");
      test.erase(found);
      if (pairs) return MergePairs(test, list, name->entries.front().value->text, merges, visit);
      const std::vector<NodePtr> maps =
          list.value->is_map() ? std::vector<NodePtr>{list.value} : list.value->items;
      if (maps.empty()) return GivesNothing(list);
      for (const NodePtr& map : maps) {
        Test merged = test;
        KG_RETURN_IF_ERROR(Overlay(*map, list.key, merged));
        KG_RETURN_IF_ERROR(MergeLists(std::move(merged), merges + 1, visit));
      }
      return absl::OkStatus();
    }
    for (const NodePtr& name : document_["Dictionary lists to expand"].items) {
      const auto found = name->entries.size() == 1 ? test.find(name->entries[0].key) : test.end();
      if (found == test.end() || !HoldsMap(*found->second.value)) continue;
      const Node::Entry& list = found->second;
      if (merges == kMaxMerges) return list.place.Mistake(list.key, " expands without end");
      return MergeListOfPairs(test, list, merges, visit);
    }
    KG_ASSIGN_OR_RETURN(const std::vector<Axis> grid, GridOf(test));
    return visit(grid);
  }

  static bool HoldsMap(const Node& list) {
    return std::ranges::any_of(
        list.items, [](const NodePtr& item) { return item->is_map() || HoldsMap(*item); });
  }

  // For `function: [copy: *single, swap: *double]`. rocBLAS reaches such a list as it would any
  // other, in the order of the keys, so the arguments before it vary more slowly.
  absl::Status MergeListOfPairs(const Test& test, const Node::Entry& list, int merges,
                                GridVisitor visit) {
    KG_ASSIGN_OR_RETURN(const std::vector<Axis> outer,
                        GridOf(Test(test.begin(), test.find(list.key))));
    if (std::ranges::any_of(outer, [](const Axis& axis) { return axis.values->empty(); })) {
      return visit(outer);
    }
    int64_t points = 0;
    KG_RETURN_IF_ERROR(CountProblems(outer, 1, list.place, points));
    return ForEachPoint(outer, [&](const std::vector<const Value*>& point) {
      Test chosen = test;
      for (size_t i = 0; i < outer.size(); ++i) chosen[outer[i].name].value = NodeOf(*point[i]);
      for (const NodePtr& item : list.value->items) {
        chosen[list.key].value = item;
        KG_RETURN_IF_ERROR(MergeLists(chosen, merges + 1, visit));
      }
      return absl::OkStatus();
    });
  }

  const NodePtr& NodeOf(const Value& value) {
    NodePtr& node = made_nodes_[absl::StrCat(value.place.Name(), " ", value.text)];
    if (node == nullptr) {
      node = std::make_shared<Node>(Node{Node::Kind::kText, value.place, value.text});
    }
    return node;
  }

  absl::Status MergePairs(Test test, const Node::Entry& pairs, const std::string& partner,
                          int merges, GridVisitor visit) {
    Test sorted;
    KG_RETURN_IF_ERROR(Overlay(*pairs.value, pairs.key, sorted));
    if (sorted.empty()) return GivesNothing(pairs);
    for (const auto& [name, pair] : sorted) {
      test[pairs.key] = {pairs.key, pair.place, NodeOf({name, pair.place})};
      test[partner] = {partner, pair.place, pair.value};
      KG_RETURN_IF_ERROR(MergeLists(test, merges + 1, visit));
    }
    return absl::OkStatus();
  }

  absl::Status GivesNothing(const Node::Entry& list) {
    Warn(list.place, list.key + " is empty, so it gives no problem");
    return CountProblems({}, 1, list.place, sweep_.counted);
  }

  absl::StatusOr<std::vector<Axis>> GridOf(const Test& test) {
    const std::vector<NodePtr>& kept_whole = document_["Lists to not expand"].items;
    std::vector<Axis> grid;
    for (const auto& [name, entry] : test) {
      if (!arguments_.empty() && !arguments_.contains(name) && name != "stride_scale" &&
          name != "rocblas_function") {
        Warn(entry.place, Quoted(name) + " is none of rocBLAS's arguments, and is ignored");
      } else if (std::ranges::find(kept_whole, name, &Node::text) == kept_whole.end()) {
        KG_ASSIGN_OR_RETURN(grid.emplace_back(), axes_.Of(name, *entry.value));
      }
    }
    return grid;
  }

  void ResolveNames(RocblasTest& test) const {
    // As rocBLAS's logs name a function: `rocblas_saxpy`.
    if (const auto typed = test.given.extract("rocblas_function")) {
      const auto& [name, place] = typed.mapped();
      test.given["function"] = {name.starts_with("rocblas_") ? name.substr(8) : name, place};
      for (const Node::Entry& entry : document_["Functions"][name].entries) {
        test.given[entry.key] = {entry.value->text, place};
      }
    }
    for (auto& [name, value] : test.given) {
      const auto type = type_names_.find(value.text);
      if (name.ends_with("_type") && type != type_names_.end()) value.text = type->second;
    }
    std::erase_if(test.given, [&](const auto& given) {
      const auto usual = defaults_.find(given.first);
      return usual != defaults_.end() && usual->second.text == given.second.text;
    });
  }

  // rocBLAS drops a problem that equals an earlier one in every argument, the test's name too.
  static std::string Identity(const RocblasTest& test) {
    std::string identity;
    for (const auto& [name, value] : test.given) {
      absl::StrAppend(&identity, name, "=", value.text, "\n");
    }
    return identity;
  }

  static absl::Status ResolveScan(RocblasTest& test) {
    const auto scan = test.given.extract("scan");
    for (auto& [name, value] : test.given) {
      if (value.text != kScanned || !absl::StrContains(kScannable, " " + name + " ")) continue;
      if (!scan || scan.mapped().text == kScanned) {
        return test.place.Mistake(name, " is *c_scan_value, but this test has no `scan:`");
      }
      value = scan.mapped();
    }
    return absl::OkStatus();
  }

  const Node& document_;
  Sweep& sweep_;
  Axes axes_;
  std::set<std::string> arguments_;
  std::map<std::string, std::string> type_names_;
  std::map<std::string, Value> defaults_;
  Test expanded_defaults_;
  // Keys of pairs and single values of lists, as nodes that last as long as `axes_`.
  std::map<std::string, NodePtr> made_nodes_;
  std::set<std::string> seen_;
  std::set<std::string> warned_;
};

}  // namespace

const Value* RocblasTest::Find(const std::string& name) const {
  if (const auto found = given.find(name); found != given.end()) return &found->second;
  const auto found = defaults.find(name);
  return found == defaults.end() ? nullptr : &found->second;
}

absl::Status ForEachRocblasTest(const Node& document, Sweep& sweep,
                                absl::FunctionRef<absl::Status(const RocblasTest&)> visit) {
  const Node& tests = document["Tests"];
  // So ends rocblas_template.yaml.
  if (tests.kind == Node::Kind::kNothing) return absl::OkStatus();
  if (!tests.is_list()) return tests.place.Mistake("Tests must be a list: start each with `- `");
  Expander expander(document, sweep);
  expander.WarnOfRepeats(document, "Tests");
  for (const NodePtr& entry : tests.items) KG_RETURN_IF_ERROR(expander.Count(*entry));
  for (const NodePtr& entry : tests.items) KG_RETURN_IF_ERROR(expander.Expand(*entry, visit));
  return absl::OkStatus();
}

}  // namespace kernelgate::sweep
