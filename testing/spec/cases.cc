#include "kernelgate/testing/spec/cases.h"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "kernelgate/common/string_util.h"

namespace kernelgate::testing {
namespace {

using Kind = Parameter::Kind;
using Entries = std::vector<Params::Entry>;

constexpr size_t kMaxCases = 100'000;

template <class... Parts>
[[noreturn]] void Refuse(const Parts&... parts) {
  throw std::invalid_argument((std::string() + ... + parts));
}

bool Contains(const std::vector<std::string>& list, const std::string& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

// Names end up in ids, which are flags' values, globs and keys.
bool IsPlainName(const std::string& name) {
  return !name.empty() && std::all_of(name.begin(), name.end(),
                                      [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

void CheckOp(const OpSpec& op) {
  if (!op.define && !op.define_on_cpu) Refuse("op ", op.name, " never calls Define");
  std::vector<std::string> variants = op.variants;
  variants.insert(variants.end(), op.peers.begin(), op.peers.end());
  std::vector<std::string> parameters = {"variant"};
  std::vector<const std::vector<std::string>*> lists = {&op.variants, &variants, &parameters};
  for (const Parameter& parameter : op.parameters) {
    parameters.push_back(parameter.name);
    if (parameter.kind == Kind::kChoice) lists.push_back(&parameter.choices);
  }
  for (const auto* names : lists) {
    if (names->empty()) Refuse("op ", op.name, " has an empty list of choices or variants");
    for (const std::string& name : *names) {
      if (!IsPlainName(name) || std::count(names->begin(), names->end(), name) > 1) {
        Refuse("op ", op.name, ": the name '", name,
               "' is taken, or is not made of letters, digits and _");
      }
    }
  }
}

int64_t ParseSize(const std::string& name, const std::string& text) {
  if (const std::optional<int64_t> size = ToNumber<int64_t>(text)) {
    if (*size >= 0) return *size;
    Refuse(name, " is ", text, ", but a size cannot be negative");
  }
  const bool digits = !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
  Refuse(name, " is '", text, "', which ", digits ? "overflows 64 bits" : "is not a whole number");
}

Params::Value ParseValue(const Parameter& parameter, const std::string& text) {
  if (parameter.kind == Kind::kChoice) {
    if (Contains(parameter.choices, text)) return text;
    Refuse(parameter.name, " is '", text, "', but must be one of ",
           JoinStrings(parameter.choices, ", "));
  }
  if (parameter.kind == Kind::kReal) {
    if (const auto real = ToNumber<double>(text); real && std::isfinite(*real)) return *real;
    Refuse(parameter.name, " is '", text, "', which is not a finite number");
  }
  if (parameter.kind == Kind::kSize) return ParseSize(parameter.name, text);
  std::vector<int64_t> list;
  for (const std::string& item : SplitFields(text, "x")) {
    list.push_back(ParseSize("an item of " + parameter.name, item));
  }
  return list;
}

std::vector<Params::Value> Alternatives(const Parameter& parameter,
                                        const std::vector<std::string>& given) {
  const std::vector<std::string>& texts = given.empty() ? parameter.choices : given;
  std::vector<Params::Value> values;
  for (const std::string& text : texts) values.push_back(ParseValue(parameter, text));
  if (values.empty() && parameter.fallback) values.push_back(*parameter.fallback);
  if (values.empty()) Refuse(parameter.name, " needs a value");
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
  if (!numbers.empty()) parts.push_back(JoinStrings(numbers, "_"));
  if (cache == Cache::kHot) parts.emplace_back("hot");
  // A CPU op has no default variant.
  if (op.define_on_cpu || variant != op.variants.front()) parts.push_back(variant);
  return JoinStrings(parts, "/");
}

Case MakeCase(const OpSpec& op, const Entries& entries, const std::string& variant, Cache cache) {
  return {&op, Id(op, entries, variant, cache), Params(op.name, entries, variant), cache,
          Contains(op.peers, variant)};
}

void CheckVariants(const OpSpec& op, const std::vector<std::string>& variants) {
  for (const std::string& variant : variants) {
    if (Contains(op.variants, variant) || Contains(op.peers, variant)) continue;
    Refuse("op ", op.name, " has no variant '", variant, "'; it has ",
           JoinStrings(op.variants, ", "), op.peers.empty() ? "" : ", ",
           JoinStrings(op.peers, ", "));
  }
}

void RemoveRepeats(std::vector<Case>& cases) {
  std::set<std::string> seen;
  std::erase_if(cases, [&](const Case& each) { return !seen.insert(each.id).second; });
}

std::vector<Case> Declared(const OpSpec& op, const std::set<Purpose>& purposes) {
  std::vector<Case> cases;
  // Every spec is expanded, so a mistake in a GPU's cases shows on the emulator too.
  for (const CaseSpec& spec : op.cases) {
    const std::string where = StringPrintf("%s:%u: ", spec.where.file_name(), spec.where.line());
    std::vector<Case> expanded;
    try {
      expanded = ExpandCases(op, SplitWords(spec.text), spec.cache);
    } catch (const std::invalid_argument& mistake) {
      Refuse(where, mistake.what());
    }
    if (spec.suite && !IsPlainName(*spec.suite)) {
      Refuse(where, "the suite '", *spec.suite, "' is not named with letters, digits and _");
    }
    for (const Case& each : expanded) {
      if (each.peer) Refuse(where, each.id, " is a peer, which is never tested or gated");
      if (purposes.contains(spec.purpose)) cases.push_back(each);
    }
  }
  RemoveRepeats(cases);
  return cases;
}

// Adds what the tier has beyond a device's presubmit cases.
std::vector<Case> WithTier(const OpSpec& op, std::vector<Case> cases, Tier tier) {
  if (tier == Tier::kPresubmit) return cases;
  std::vector<Case> more = Declared(op, {Purpose::kPerf, Purpose::kFull});
  for (Case& each : more) cases.emplace_back(std::move(each)).full_only = true;
  RemoveRepeats(cases);
  return cases;
}

}  // namespace

std::string ToString(const Params::Value& value) {
  if (const auto* size = std::get_if<int64_t>(&value)) return std::to_string(*size);
  if (const auto* real = std::get_if<double>(&value)) return StringPrintf("%.15g", *real);
  if (const auto* list = std::get_if<std::vector<int64_t>>(&value)) {
    std::string text;
    for (const int64_t item : *list) text += (text.empty() ? "" : "x") + std::to_string(item);
    return text;
  }
  return std::get<std::string>(value);
}

std::vector<const OpSpec*> FindOps(const std::vector<OpSpec>& ops,
                                   const std::vector<std::string>& names) {
  if (ops.empty()) Refuse("this program holds no op: define one with KERNELGATE_OP");
  std::vector<std::string> known;
  std::vector<const OpSpec*> found;
  for (const OpSpec& op : ops) {
    if (Contains(known, op.name)) Refuse("two ops are named ", op.name);
    known.push_back(op.name);
    if (!names.empty() && !Contains(names, op.name)) continue;
    CheckOp(op);
    found.push_back(&op);
  }
  for (const std::string& name : names) {
    if (!Contains(known, name)) {
      Refuse("unknown op '", name, "'; the ops are ", JoinStrings(known, ", "));
    }
  }
  return found;
}

std::vector<Case> ExpandCases(const OpSpec& op, const std::vector<std::string>& words,
                              Cache cache) {
  std::map<std::string, std::vector<std::string>> given = {{"variant", {}}};
  std::vector<std::string> names;
  for (const Parameter& parameter : op.parameters) {
    given[parameter.name] = {};
    names.push_back(parameter.name);
  }
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    const auto values = given.find(name);
    if (values == given.end()) {
      Refuse("op ", op.name, " has no parameter '", name, "'; it has ", JoinStrings(names, ", "));
    }
    if (!values->second.empty()) Refuse(name, " is given twice");
    values->second = SplitFields(word.substr(std::min(name.size() + 1, word.size())), ",");
  }

  std::vector<Entries> grid = {{}};
  for (const Parameter& parameter : op.parameters) {
    const auto values = Alternatives(parameter, given[parameter.name]);
    if (grid.size() * values.size() > kMaxCases) {
      Refuse("these values make more than ", std::to_string(kMaxCases), " cases");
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
  CheckVariants(op, variants);
  std::vector<Case> cases;
  for (const Entries& entries : grid) {
    for (const std::string& variant : variants)
      cases.push_back(MakeCase(op, entries, variant, cache));
  }
  RemoveRepeats(cases);
  return cases;
}

std::vector<Case> TestCases(const OpSpec& op, bool emulated, Tier tier) {
  std::set<Purpose> purposes = {Purpose::kTest};
  if (!emulated) purposes.insert(Purpose::kGpuTest);
  std::vector<Case> cases = Declared(op, purposes);
  if (cases.empty()) Refuse("op ", op.name, " has no case to check: call Test");
  return WithTier(op, std::move(cases), tier);
}

std::vector<Case> PerfCases(const OpSpec& op, bool emulated, Tier tier) {
  std::vector<Case> cases = Declared(op, {emulated ? Purpose::kCounted : Purpose::kPerf});
  if (!cases.empty()) return WithTier(op, std::move(cases), tier);
  if (emulated) return TestCases(op, emulated, tier);
  Refuse("op ", op.name, " has no case to time: call Perf");
}

std::vector<Case> WithVariants(const std::vector<Case>& cases,
                               const std::vector<std::string>& variants) {
  std::vector<Case> varied;
  for (const Case& each : cases) {
    CheckVariants(*each.op, variants);
    for (const std::string& variant : variants) {
      varied.push_back(MakeCase(*each.op, each.params.entries(), variant, each.cache));
      varied.back().full_only = each.full_only;
    }
  }
  RemoveRepeats(varied);
  return varied;
}

std::vector<Case> SelectCases(std::vector<Case> cases, const std::vector<std::string>& globs,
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
    if (!matched) Refuse("no case matches '", glob, "'");
  }
  std::erase_if(cases, [&](const Case& each) { return wanted.erase(each.id) == 0; });
  if (!wanted.empty()) Refuse("there is no case ", *wanted.begin());
  return cases;
}

}  // namespace kernelgate::testing
