#include "kernelgate/testing/spec/cases.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate::testing {
namespace {

using Kind = Parameter::Kind;
using Entries = std::vector<Params::Entry>;

constexpr size_t kMaxCases = 100'000;

template <class... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

bool Contains(const std::vector<std::string>& list, const std::string& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

// Names end up in ids, which are flags' values, globs and keys.
bool IsPlainName(const std::string& name) {
  return !name.empty() && std::all_of(name.begin(), name.end(),
                                      [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

absl::Status CheckOp(const OpSpec& op) {
  if (!op.define) return Invalid("op ", op.name, " never calls Define");
  std::vector<std::string> variants = op.variants;
  variants.insert(variants.end(), op.peers.begin(), op.peers.end());
  std::vector<std::string> parameters = {"variant"};
  std::vector<const std::vector<std::string>*> lists = {&op.variants, &variants, &parameters};
  for (const Parameter& parameter : op.parameters) {
    parameters.push_back(parameter.name);
    if (parameter.kind == Kind::kChoice) lists.push_back(&parameter.choices);
  }
  for (const auto* names : lists) {
    if (names->empty()) return Invalid("op ", op.name, " has an empty list of choices or variants");
    for (const std::string& name : *names) {
      if (!IsPlainName(name) || std::count(names->begin(), names->end(), name) > 1) {
        return Invalid("op ", op.name, ": the name '", name,
                       "' is taken, or is not made of letters, digits and _");
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> ParseSize(const std::string& name, const std::string& text) {
  int64_t size = 0;
  if (absl::SimpleAtoi(text, &size)) {
    if (size >= 0) return size;
    return Invalid(name, " is ", text, ", but a size cannot be negative");
  }
  const bool digits = !text.empty() && std::all_of(text.begin(), text.end(), absl::ascii_isdigit);
  return Invalid(name, " is '", text, "', which ",
                 digits ? "overflows 64 bits" : "is not a whole number");
}

absl::StatusOr<Params::Value> ParseValue(const Parameter& parameter, const std::string& text) {
  if (parameter.kind == Kind::kChoice) {
    if (Contains(parameter.choices, text)) return text;
    return Invalid(parameter.name, " is '", text, "', but must be one of ",
                   absl::StrJoin(parameter.choices, ", "));
  }
  if (parameter.kind == Kind::kReal) {
    double real = 0;
    if (absl::SimpleAtod(text, &real) && std::isfinite(real)) return real;
    return Invalid(parameter.name, " is '", text, "', which is not a finite number");
  }
  if (parameter.kind == Kind::kSize) return ParseSize(parameter.name, text);
  std::vector<int64_t> list;
  for (const std::string& item : std::vector<std::string>(absl::StrSplit(text, 'x'))) {
    KG_ASSIGN_OR_RETURN(const int64_t size, ParseSize("an item of " + parameter.name, item));
    list.push_back(size);
  }
  return list;
}

absl::StatusOr<std::vector<Params::Value>> Alternatives(const Parameter& parameter,
                                                        const std::vector<std::string>& given) {
  const std::vector<std::string>& texts = given.empty() ? parameter.choices : given;
  std::vector<Params::Value> values;
  for (const std::string& text : texts) {
    KG_ASSIGN_OR_RETURN(values.emplace_back(), ParseValue(parameter, text));
  }
  if (values.empty() && parameter.fallback) values.push_back(*parameter.fallback);
  if (values.empty()) return Invalid(parameter.name, " needs a value");
  return values;
}

std::string Id(const OpSpec& op, const Entries& entries, const std::string& variant, Cache cache) {
  std::vector<std::string> parts = {op.name};
  std::vector<std::string> numbers;
  for (size_t i = 0; i < entries.size(); ++i) {
    const Parameter& parameter = op.parameters[i];
    if (parameter.kind == Kind::kChoice) {
      parts.push_back(ToString(entries[i].value));
    } else if (parameter.fallback != entries[i].value) {
      numbers.push_back(parameter.name + ToString(entries[i].value));
    }
  }
  if (!numbers.empty()) parts.push_back(absl::StrJoin(numbers, "_"));
  if (cache == Cache::kHot) parts.emplace_back("hot");
  if (variant != op.variants.front()) parts.push_back(variant);
  return absl::StrJoin(parts, "/");
}

Case MakeCase(const OpSpec& op, const Entries& entries, const std::string& variant, Cache cache) {
  return {&op, Id(op, entries, variant, cache), Params(op.name, entries, variant), cache,
          Contains(op.peers, variant)};
}

absl::Status CheckVariants(const OpSpec& op, const std::vector<std::string>& variants) {
  for (const std::string& variant : variants) {
    if (Contains(op.variants, variant) || Contains(op.peers, variant)) continue;
    return Invalid("op ", op.name, " has no variant '", variant, "'; it has ",
                   absl::StrJoin(op.variants, ", "), op.peers.empty() ? "" : ", ",
                   absl::StrJoin(op.peers, ", "));
  }
  return absl::OkStatus();
}

void RemoveRepeats(std::vector<Case>& cases) {
  std::set<std::string> seen;
  std::erase_if(cases, [&](const Case& each) { return !seen.insert(each.id).second; });
}

absl::StatusOr<std::vector<Case>> Declared(const OpSpec& op, const std::set<Purpose>& purposes) {
  std::vector<Case> cases;
  // Every spec is expanded, so a mistake in a GPU's cases shows on the emulator too.
  for (const CaseSpec& spec : op.cases) {
    const auto expanded =
        ExpandCases(op, absl::StrSplit(spec.text, ' ', absl::SkipEmpty()), spec.cache);
    const std::string where = absl::StrCat(spec.where.file_name(), ":", spec.where.line(), ": ");
    if (!expanded.ok()) return Invalid(where, expanded.status().message());
    if (spec.suite && !IsPlainName(*spec.suite)) {
      return Invalid(where, "the suite '", *spec.suite,
                     "' is not named with letters, digits and _");
    }
    for (const Case& each : *expanded) {
      if (each.peer) return Invalid(where, each.id, " is a peer, which is never tested or gated");
      if (purposes.contains(spec.purpose)) cases.push_back(each);
    }
  }
  RemoveRepeats(cases);
  return cases;
}

// Adds what the tier has beyond a device's presubmit cases.
absl::StatusOr<std::vector<Case>> Widen(const OpSpec& op, std::vector<Case> cases, Tier tier) {
  if (tier == Tier::kPresubmit) return cases;
  KG_ASSIGN_OR_RETURN(std::vector<Case> more, Declared(op, {Purpose::kPerf, Purpose::kFull}));
  for (Case& each : more) cases.emplace_back(std::move(each)).full_only = true;
  RemoveRepeats(cases);
  return cases;
}

}  // namespace

std::string ToString(const Params::Value& value) {
  if (const auto* size = std::get_if<int64_t>(&value)) return absl::StrCat(*size);
  if (const auto* real = std::get_if<double>(&value)) return absl::StrFormat("%.15g", *real);
  if (const auto* list = std::get_if<std::vector<int64_t>>(&value))
    return absl::StrJoin(*list, "x");
  return std::get<std::string>(value);
}

absl::StatusOr<std::vector<const OpSpec*>> FindOps(const std::vector<OpSpec>& ops,
                                                   const std::vector<std::string>& names) {
  if (ops.empty()) return Invalid("this program holds no op: define one with KERNELGATE_OP");
  std::vector<std::string> known;
  std::vector<const OpSpec*> found;
  for (const OpSpec& op : ops) {
    if (Contains(known, op.name)) return Invalid("two ops are named ", op.name);
    known.push_back(op.name);
    if (!names.empty() && !Contains(names, op.name)) continue;
    KG_RETURN_IF_ERROR(CheckOp(op));
    found.push_back(&op);
  }
  for (const std::string& name : names) {
    if (!Contains(known, name)) {
      return absl::NotFoundError(
          absl::StrCat("unknown op '", name, "'; the ops are ", absl::StrJoin(known, ", ")));
    }
  }
  return found;
}

absl::StatusOr<std::vector<Case>> ExpandCases(const OpSpec& op,
                                              const std::vector<std::string>& words, Cache cache) {
  std::map<std::string, std::vector<std::string>> given = {{"variant", {}}};
  std::vector<std::string> names;
  for (const Parameter& parameter : op.parameters) {
    given[parameter.name] = {};
    names.push_back(parameter.name);
  }
  for (const std::string& word : words) {
    const std::pair<std::string, std::string> pair = absl::StrSplit(word, absl::MaxSplits('=', 1));
    const auto values = given.find(pair.first);
    if (values == given.end()) {
      return Invalid("op ", op.name, " has no parameter '", pair.first, "'; it has ",
                     absl::StrJoin(names, ", "));
    }
    if (!values->second.empty()) return Invalid(pair.first, " is given twice");
    values->second = absl::StrSplit(pair.second, ',');
  }

  std::vector<Entries> grid = {{}};
  for (const Parameter& parameter : op.parameters) {
    KG_ASSIGN_OR_RETURN(const auto values, Alternatives(parameter, given[parameter.name]));
    if (grid.size() * values.size() > kMaxCases) {
      return Invalid("these values make more than ", kMaxCases, " cases");
    }
    std::vector<Entries> wider;
    for (const Entries& entries : grid) {
      for (const Params::Value& value : values) {
        wider.emplace_back(entries).push_back({parameter.name, value});
      }
    }
    grid = std::move(wider);
  }

  const std::vector<std::string>& variants =
      given["variant"].empty() ? op.variants : given["variant"];
  KG_RETURN_IF_ERROR(CheckVariants(op, variants));
  std::vector<Case> cases;
  for (const Entries& entries : grid) {
    for (const std::string& variant : variants)
      cases.push_back(MakeCase(op, entries, variant, cache));
  }
  RemoveRepeats(cases);
  return cases;
}

absl::StatusOr<std::vector<Case>> TestCases(const OpSpec& op, bool emulated, Tier tier) {
  std::set<Purpose> purposes = {Purpose::kTest};
  if (!emulated) purposes.insert(Purpose::kGpuTest);
  KG_ASSIGN_OR_RETURN(std::vector<Case> cases, Declared(op, purposes));
  if (cases.empty()) return Invalid("op ", op.name, " has no case to check: call Test");
  return Widen(op, std::move(cases), tier);
}

absl::StatusOr<std::vector<Case>> PerfCases(const OpSpec& op, bool emulated, Tier tier) {
  KG_ASSIGN_OR_RETURN(std::vector<Case> cases,
                      Declared(op, {emulated ? Purpose::kCounted : Purpose::kPerf}));
  if (!cases.empty()) return Widen(op, std::move(cases), tier);
  if (emulated) return TestCases(op, emulated, tier);
  return Invalid("op ", op.name, " has no case to time: call Perf");
}

absl::StatusOr<std::vector<Case>> WithVariants(const std::vector<Case>& cases,
                                               const std::vector<std::string>& variants) {
  std::vector<Case> varied;
  for (const Case& each : cases) {
    KG_RETURN_IF_ERROR(CheckVariants(*each.op, variants));
    for (const std::string& variant : variants) {
      varied.push_back(MakeCase(*each.op, each.params.entries(), variant, each.cache));
      varied.back().full_only = each.full_only;
    }
  }
  RemoveRepeats(varied);
  return varied;
}

absl::StatusOr<std::vector<Case>> SelectCases(std::vector<Case> cases,
                                              const std::vector<std::string>& globs,
                                              const std::vector<std::string>& ids) {
  if (globs.empty() && ids.empty()) return cases;
  std::set<std::string> wanted(ids.begin(), ids.end());
  for (const std::string& glob : globs) {
    bool matched = false;
    for (const Case& each : cases) {
      if (fnmatch(glob.c_str(), each.id.c_str(), 0) != 0) continue;
      matched = true;
      wanted.insert(each.id);
    }
    if (!matched) return absl::NotFoundError(absl::StrCat("no case matches '", glob, "'"));
  }
  std::erase_if(cases, [&](const Case& each) { return wanted.erase(each.id) == 0; });
  if (!wanted.empty()) return absl::NotFoundError("there is no case " + *wanted.begin());
  return cases;
}

}  // namespace kernelgate::testing
