#include "kernelgate/tools/profiling/sweep/yaml.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "absl/strings/ascii.h"
#include "kernelgate/perf_gates/readers/fields.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/exceptions.h"
#include "yaml-cpp/mark.h"
#include "yaml-cpp/parser.h"

namespace kernelgate::sweep {
namespace {

// docs/profiler.md states the same figures.
constexpr int64_t kMaxNodes = 2'000'000;
constexpr int kMaxDepth = 64;

// Stops yaml-cpp's parser, which has no other way to be stopped.
struct Refusal {
  absl::Status status;
};

// A map's own keys win over merged ones, and an earlier merged map wins over a later one.
void ResolveMergeKeys(Node& map) {
  std::vector<NodePtr> sources;
  std::erase_if(map.entries, [&](const Node::Entry& entry) {
    if (entry.key != "<<") return false;
    const std::vector<NodePtr> maps =
        entry.value->is_list() ? entry.value->items : std::vector<NodePtr>{entry.value};
    if (!std::ranges::all_of(maps, &Node::is_map)) {
      throw Refusal{entry.place.Mistake("<< takes a map, or a list of maps")};
    }
    sources.insert(sources.begin(), maps.begin(), maps.end());
    return true;
  });
  if (sources.empty()) return;
  std::set<std::string> taken;
  for (const Node::Entry& entry : map.entries) taken.insert(entry.key);
  std::vector<Node::Entry> merged;
  for (const NodePtr& source : sources) {
    for (const Node::Entry& entry : source->entries) {
      if (!taken.contains(entry.key)) merged.push_back(entry);
    }
    for (const Node::Entry& entry : source->entries) taken.insert(entry.key);
  }
  map.entries.insert(map.entries.begin(), merged.begin(), merged.end());
}

// yaml-cpp's own tree has no merge keys, and lets an alias stand inside what it names.
class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const Source& source) : source_(source), latest_(source.places.front()) {}

  std::vector<NodePtr> Finish() && { return std::move(documents_); }

  absl::Status SyntaxError(const YAML::Mark& mark, const std::string& problem) const {
    if (problem == YAML::ErrorMsg::DOC_IN_SCALAR) {
      return latest_.Mistake("a quote that opens on or after this line is never closed");
    }
    std::istringstream lines(source_.text);
    std::string line;
    for (size_t i = 0; i <= LineOf(mark); ++i) std::getline(lines, line);
    std::string message =
        absl::StrCat(problem, ", at ", perf_gates::Quoted(absl::StripAsciiWhitespace(line)));
    if (line.find('\t') < line.find_first_not_of(" \t"))
      message += "; indent with spaces, not tabs";
    // A bracket that is not closed is noticed later, and perhaps in another file.
    if (!open_.empty() && open_.back().bracketed &&
        open_.back().node.place.Name() != PlaceOf(mark).Name()) {
      return open_.back().node.place.Mistake(
          "in the brackets that open here: ", PlaceOf(mark).Name(), ": ", message);
    }
    return PlaceOf(mark).Mistake(message);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp finds empty documents without end.
    if (mark.pos == document_start_) throw Refusal{SyntaxError(mark, "this is not YAML")};
    document_start_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // Its mark is that of whatever follows.
    const bool has_key = !open_.empty() && open_.back().key;
    Add({.place = has_key ? open_.back().key->place : PlaceOf(mark)}, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    Add({.kind = Node::Kind::kText, .place = PlaceOf(mark), .text = text}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw Refusal{PlaceOf(mark).Mistake("this alias stands inside what it names")};
    }
    Attach(found->second, PlaceOf(mark));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    Open(Node::Kind::kList, mark, anchor, style);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    Open(Node::Kind::kMap, mark, anchor, style);
  }
  void OnMapEnd() override { Close(); }

 private:
  struct Collection {
    Node node;
    YAML::anchor_t anchor;
    bool bracketed;
    // Of the entry whose value comes next.
    NodePtr key = nullptr;
  };

  size_t LineOf(const YAML::Mark& mark) const {
    return std::min<size_t>(std::max(mark.line, 0), source_.places.size() - 1);
  }
  const Place& PlaceOf(const YAML::Mark& mark) const { return source_.places[LineOf(mark)]; }

  static void CheckDepth(int depth, const Place& place) {
    if (depth <= kMaxDepth) return;
    throw Refusal{place.Mistake("this is nested deeper than the limit of ", kMaxDepth)};
  }

  void Open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    open_.push_back(
        {{.kind = kind, .place = PlaceOf(mark)}, anchor, style == YAML::EmitterStyle::Flow});
    CheckDepth(static_cast<int>(open_.size()), PlaceOf(mark));
  }

  void Close() {
    Collection closed = std::move(open_.back());
    open_.pop_back();
    ResolveMergeKeys(closed.node);
    Add(std::move(closed.node), closed.anchor);
  }

  void Add(Node node, YAML::anchor_t anchor) {
    const NodePtr added = std::make_shared<const Node>(std::move(node));
    if (anchor != YAML::NullAnchor) anchors_[anchor] = added;
    Attach(added, added->place);
  }

  void Attach(const NodePtr& node, const Place& place) {
    if (node->is_text()) latest_ = place;
    if (open_.empty()) {
      if (node->kind != Node::Kind::kNothing) documents_.push_back(node);
      return;
    }
    Collection& parent = open_.back();
    parent.node.depth = std::max(parent.node.depth, node->depth + 1);
    CheckDepth(parent.node.depth, place);
    parent.node.size += node->size;
    if (parent.node.size > kMaxNodes) {
      throw Refusal{place.Mistake("with its aliases written out, the file passes the limit of ",
                                  kMaxNodes, " values here")};
    }
    if (parent.node.is_list()) {
      parent.node.items.push_back(node);
    } else if (const NodePtr key = std::exchange(parent.key, nullptr)) {
      parent.node.entries.push_back({key->text, key->place, node});
    } else if (node->is_text()) {
      parent.key = node;
    } else {
      throw Refusal{place.Mistake("a key must be a name")};
    }
  }

  const Source& source_;
  // Of the last key or value that was read.
  Place latest_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, NodePtr> anchors_;
  std::vector<NodePtr> documents_;
  int document_start_ = -1;
};

}  // namespace

const Node& Node::operator[](const std::string& key) const {
  static const Node kAbsent;
  const auto found = std::ranges::find(entries.rbegin(), entries.rend(), key, &Entry::key);
  return found == entries.rend() ? kAbsent : *found->value;
}

bool Node::Has(const std::string& key) const {
  return std::ranges::find(entries, key, &Entry::key) != entries.end();
}

absl::StatusOr<std::vector<NodePtr>> ParseYaml(const Source& source) {
  TreeBuilder builder(source);
  // Without an end marker, yaml-cpp lets an open quote swallow the rest of the file.
  std::istringstream text(source.text + "...\n");
  try {
    YAML::Parser parser(text);
    while (parser.HandleNextDocument(builder)) continue;
  } catch (const YAML::Exception& error) {
    return builder.SyntaxError(error.mark, error.msg);
  } catch (const Refusal& refusal) {
    return refusal.status;
  }
  return std::move(builder).Finish();
}

}  // namespace kernelgate::sweep
