#include "kernelgate/perf_gates/reports/findings.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace kernelgate::perf_gates {
namespace {

// "a, b and c".
std::string ListInWords(std::set<std::string> names) {
  names.erase("");
  if (names.size() < 2) return absl::StrJoin(names, "");
  return absl::StrCat(absl::StrJoin(names.begin(), std::prev(names.end()), ", "), " and ",
                      *names.rbegin());
}

std::string DeviceOfRow(const CaseReport& row) { return row.device(); }
std::string GateOfRow(const CaseReport& row) { return GateName(row.gate()); }

std::set<std::string> ValuesOf(const CaseRows& rows, const RowText& key) {
  std::set<std::string> values;
  for (const CaseReport* row : rows) values.insert(key(*row));
  return values;
}

// Whether `key` alone tells the rows of `part` from the finding's others.
bool TellsApart(const RowText& key, const CaseRows& part, const Finding& finding) {
  const std::set<std::string> values = ValuesOf(part, key);
  const auto matches = [&](const CaseReport* row) { return values.contains(key(*row)); };
  return std::ranges::count_if(finding, matches) == std::ssize(part);
}

std::string PartName(const CaseRows& part, const Finding& finding) {
  if (TellsApart(GateOfRow, part, finding)) return PlacesText(part, false, true);
  return PlacesText(part, true, !TellsApart(DeviceOfRow, part, finding));
}

}  // namespace

CaseRows RowsOf(const Report& report) {
  return {report.cases().pointer_begin(), report.cases().pointer_end()};
}

std::vector<CaseRows> GroupRows(std::span<const CaseReport* const> rows, const RowText& key) {
  // Most findings have one row, and a key can be costly to make.
  if (rows.size() == 1) return {CaseRows{rows[0]}};
  std::vector<CaseRows> groups;
  std::map<std::string, size_t> positions;
  for (const CaseReport* row : rows) {
    const auto [entry, is_new] = positions.try_emplace(key(*row), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(row);
  }
  return groups;
}

std::vector<Finding> FindingsOf(std::span<const CaseReport* const> rows) {
  return GroupRows(rows, [](const CaseReport& row) {
    return absl::StrCat(row.verdict(), row.fails() ? " fails " : " passes ", row.id());
  });
}

std::string GateName(CaseReport::Gate gate) {
  return absl::AsciiStrToLower(CaseReport::Gate_Name(gate));
}

std::vector<Places> PlacesOf(const CaseRows& rows) {
  std::map<std::string, std::set<std::string>> devices_by_gates;
  for (const CaseRows& on_device : GroupRows(rows, DeviceOfRow))
    devices_by_gates[ListInWords(ValuesOf(on_device, GateOfRow))].insert(on_device[0]->device());
  std::vector<Places> places;
  places.reserve(devices_by_gates.size());
  for (const auto& [gates, devices] : devices_by_gates)
    places.push_back({ListInWords(devices), gates});
  return places;
}

std::string PlacesText(const CaseRows& rows, bool devices, bool gates) {
  if (!devices && !gates) return "";
  if (!devices || !gates) return ListInWords(ValuesOf(rows, devices ? DeviceOfRow : GateOfRow));
  return absl::StrJoin(PlacesOf(rows), "; ", [](std::string* out, const Places& places) {
    absl::StrAppend(out, places.devices, places.devices.empty() ? "" : ", ", places.gates);
  });
}

std::vector<std::string> DistinctTexts(const Finding& finding, const RowText& text) {
  std::vector<std::string> texts;
  for (const CaseRows& part : GroupRows(finding, text)) {
    std::string own = text(*part[0]);
    if (own.empty()) continue;
    texts.push_back(part.size() == finding.size()
                        ? std::move(own)
                        : absl::StrCat(PartName(part, finding), ": ", own));
  }
  return texts;
}

}  // namespace kernelgate::perf_gates
