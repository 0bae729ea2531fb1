// A report has a row for each case, device and gate. People want to read of each case once, so the
// rows of one case that ended in the same way make one finding.

#ifndef KERNELGATE_PERF_GATES_REPORTS_FINDINGS_H_
#define KERNELGATE_PERF_GATES_REPORTS_FINDINGS_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

using CaseRows = std::vector<const CaseReport*>;
// Never empty. Its rows differ in device or gate, and may differ in their figures.
using Finding = CaseRows;
using RowText = std::function<std::string(const CaseReport&)>;

CaseRows RowsOf(const Report& report);

// The rows that have the same `key`, in the order first seen.
std::vector<CaseRows> GroupRows(std::span<const CaseReport* const> rows, const RowText& key);

// Each finding takes the position of its first row, so the worst stays first.
std::vector<Finding> FindingsOf(std::span<const CaseReport* const> rows);

// "paired", "stored" or "correctness".
std::string GateName(CaseReport::Gate gate);

// Each of these devices in each of these gates, as lists such as "paired and stored".
struct Places {
  std::string devices;
  std::string gates;
};
// Where the rows come from. There are several entries only if the devices differ in their gates.
std::vector<Places> PlacesOf(const CaseRows& rows);

// "emu-wave32 and emu-wave64, paired and stored", or only the devices or the gates.
std::string PlacesText(const CaseRows& rows, bool devices, bool gates);

// Each different text of the finding's rows, once. One that only some rows have starts with their
// places, as in "emu-wave64: launches 1 -> 2". Empty texts are left out.
std::vector<std::string> DistinctTexts(const Finding& finding, const RowText& text);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_REPORTS_FINDINGS_H_
