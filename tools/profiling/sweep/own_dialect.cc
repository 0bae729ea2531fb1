// Our own dialect: `ops:` maps each op to grids of its parameters.

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/readers/fields.h"
#include "kernelgate/tools/profiling/sweep/dialects.h"
#include "kernelgate/tools/profiling/sweep/grid.h"

namespace kernelgate::sweep {
namespace {

using perf_gates::Quoted;
using testing::OpSpec;
using testing::Parameter;
using Entries = std::vector<Node::Entry>;

// "m=n=k" gives three parameters one value.
std::vector<std::string> NamesIn(const std::string& key) {
  std::vector<std::string> names = absl::StrSplit(key, '=');
  for (std::string& name : names) absl::StripAsciiWhitespace(&name);
  return names;
}

absl::StatusOr<std::vector<NodePtr>> MapsIn(const Node::Entry& entry) {
  const std::vector<NodePtr> maps =
      entry.value->is_list() ? entry.value->items : std::vector<NodePtr>{entry.value};
  const auto other = std::ranges::find_if_not(maps, &Node::is_map);
  if (!maps.empty() && other == maps.end()) return maps;
  return (maps.empty() ? entry.place : (*other)->place)
      .Mistake(entry.key, " takes a map from parameters to values, or a list of such maps");
}

// Has the op parse one value by itself, so that a mistake names that value's line.
absl::Status CheckValue(const OpSpec* op, const std::string& name, const Value& value) {
  if (value.text.find(',') != std::string::npos) {
    return value.place.Mistake(name, " is ", Quoted(value.text),
                               "; write a number with no comma, and alternatives as [A, B]");
  }
  if (name == "cache") {
    if (value.text == "cold" || value.text == "hot") return absl::OkStatus();
    return value.place.Mistake("cache is ", Quoted(value.text), ", but must be cold or hot");
  }
  if (op == nullptr) return absl::OkStatus();
  OpSpec alone = {.name = op->name, .label = "", .variants = op->variants, .peers = op->peers};
  const auto parameter = std::ranges::find(op->parameters, name, &Parameter::name);
  if (parameter != op->parameters.end()) alone.parameters = {*parameter};
  const bool known = parameter != op->parameters.end() || name == "variant";
  const absl::Status status =
      KG_CATCH(ExpandCases(known ? alone : *op, {name + "=" + value.text}, Cache::kCold)).status();
  return status.ok() ? status : value.place.Mistake(Printable(StringView(status.message())));
}

struct Grid {
  std::string function;
  // Null if this program has none of that name.
  const OpSpec* op;
  Place place;
  std::vector<Axis> axes = {};
};

class OwnReader {
 public:
  OwnReader(std::string level, const Reading& reading)
      : level_(std::move(level)), reading_(reading), axes_(Dialect::kOwn, reading.sweep.warnings) {}

  absl::Status AddOp(const Node::Entry& op_entry) {
    KG_ASSIGN_OR_RETURN(const OpSpec* const op, reading_.FindOp(op_entry.key));
    KG_ASSIGN_OR_RETURN(const std::vector<NodePtr> maps, MapsIn(op_entry));
    for (const NodePtr& map : maps) {
      KG_RETURN_IF_ERROR(AddGrids({op_entry.key, op, map->place}, map->entries));
    }
    return absl::OkStatus();
  }

  // Nothing is expanded until all is counted.
  absl::Status Expand() {
    for (const Grid& grid : grids_) {
      for (const Axis& axis : grid.axes) {
        for (const std::string& name : NamesIn(axis.name)) {
          for (const Value& value : *axis.values) {
            KG_RETURN_IF_ERROR(CheckValue(grid.op, name, value));
          }
        }
      }
      KG_RETURN_IF_ERROR(ForEachPoint(grid.axes, [&](const std::vector<const Value*>& point) {
        return AddPoint(grid, point);
      }));
    }
    return absl::OkStatus();
  }

 private:
  // `each` makes a grid for each of its maps, whose entries take its place.
  absl::Status AddGrids(Grid grid, const Entries& entries) {
    const auto each = std::ranges::find(entries, "each", &Node::Entry::key);
    if (each == entries.end()) return AddGrid(std::move(grid), entries);
    KG_ASSIGN_OR_RETURN(const std::vector<NodePtr> maps, MapsIn(*each));
    for (const NodePtr& map : maps) {
      Entries joined(entries.begin(), each);
      joined.insert(joined.end(), map->entries.begin(), map->entries.end());
      joined.insert(joined.end(), each + 1, entries.end());
      if (std::ranges::count(joined, "each", &Node::Entry::key) > 0) {
        return each->place.Mistake("a grid takes one `each`, and this one has more");
      }
      grid.place = map->place;
      KG_RETURN_IF_ERROR(AddGrid(grid, joined));
    }
    return absl::OkStatus();
  }

  absl::Status AddGrid(Grid grid, const Entries& entries) {
    std::set<std::string> given;
    for (const Node::Entry& entry : entries) {
      for (const std::string& name : NamesIn(entry.key)) {
        if (!given.insert(name).second) return entry.place.Mistake(name, " is given twice");
      }
      KG_ASSIGN_OR_RETURN(grid.axes.emplace_back(), axes_.Of(entry.key, *entry.value));
    }
    // A choice that is left out takes each of its values.
    double choices = 1;
    for (size_t i = 0; grid.op != nullptr && i < grid.op->parameters.size(); ++i) {
      const Parameter& parameter = grid.op->parameters[i];
      if (parameter.kind == Parameter::Kind::kChoice && !given.contains(parameter.name)) {
        choices *= static_cast<double>(parameter.choices.size());
      }
    }
    KG_RETURN_IF_ERROR(CountProblems(grid.axes, choices, grid.place, reading_.sweep.counted));
    grids_.push_back(std::move(grid));
    return absl::OkStatus();
  }

  absl::Status AddPoint(const Grid& grid, const std::vector<const Value*>& point) {
    std::vector<std::string> words;
    std::string variant = grid.op == nullptr ? "" : grid.op->variants.front();
    Cache cache = Cache::kCold;
    std::string id = grid.function;
    for (size_t i = 0; i < point.size(); ++i) {
      for (const std::string& name : NamesIn(grid.axes[i].name)) {
        const std::string& text = point[i]->text;
        absl::StrAppend(&id, "/", name, "=", text);
        if (name == "cache") {
          cache = text == "hot" ? Cache::kHot : Cache::kCold;
        } else if (name == "variant") {
          variant = text;
        } else {
          words.push_back(absl::StrCat(name, "=", text));
        }
      }
    }
    std::vector<testing::Case> cases = {{.id = id, .params = {}}};
    if (grid.op != nullptr) {
      const SweepOptions& options = reading_.options;
      words.push_back("variant=" + (options.variant.empty() ? variant : options.variant));
      auto expanded = KG_CATCH(ExpandCases(*grid.op, words, options.cache.value_or(cache)));
      if (!expanded.ok()) return grid.place.Mistake(expanded.status().message());
      cases = *std::move(expanded);
    }
    for (testing::Case& each : cases) {
      if (!ids_.insert(each.id).second) continue;
      reading_.sweep.problems.push_back({level_, grid.function, grid.place, std::move(each)});
    }
    return absl::OkStatus();
  }

  std::string level_;
  const Reading& reading_;
  Axes axes_;
  std::vector<Grid> grids_;
  std::set<std::string> ids_;
};

}  // namespace

absl::Status AddOwnProblems(const Node& document, std::string level, const Reading& reading) {
  Place level_place = document.place;
  bool has_level = false;
  for (const auto& [key, place, value] : document.entries) {
    if (key == "version" && value->text != "1") {
      return place.Mistake("version is ", Quoted(value->text), ", and this profiler reads 1");
    }
    if (key == "level") {
      if (std::exchange(has_level, true) && level != value->text) {
        return place.Mistake("level is given twice");
      }
      level = value->text;
      level_place = place;
    } else if (key != "version" && key != "definitions" && key != "ops") {
      return place.Mistake("unknown key ", Quoted(key),
                           "; the keys are version, level, definitions and ops");
    }
  }
  if (!IsFolderName(level)) {
    return level_place.Mistake("the level is ", Quoted(level), ", but `level:` ", kFolderNameRule);
  }
  OwnReader reader(std::move(level), reading);
  for (const auto& [key, place, value] : document.entries) {
    if (key != "ops") continue;
    if (value->entries.empty()) {
      return place.Mistake("ops takes a map from ops' names to their parameters");
    }
    for (const Node::Entry& op : value->entries) KG_RETURN_IF_ERROR(reader.AddOp(op));
  }
  return reader.Expand();
}

}  // namespace kernelgate::sweep
