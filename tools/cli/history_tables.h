// What `kernelgate history` shows of a history.
#ifndef KERNELGATE_TOOLS_CLI_HISTORY_TABLES_H_
#define KERNELGATE_TOOLS_CLI_HISTORY_TABLES_H_

#include <string>
#include <vector>

#include "kernelgate/perf_gates/history/search.h"
#include "kernelgate/perf_gates/history/store.h"
#include "kernelgate/perf_gates/runner/advice.h"

namespace kernelgate::perf_gates {

// "sm_90-h100, branch main, tag nightly".
std::string TimelineName(const RunLabels& labels);

std::string RunsTable(const std::vector<Timeline>& timelines);
// A line for each case; for a single case, its value in each run too.
std::string TrendTables(const std::vector<Timeline>& timelines);
std::string HistoryCsv(const std::vector<Timeline>& timelines);

// That it was undone or is unconfirmed, and what else changed with it; may be empty.
std::string ShiftNote(const Timeline& timeline, const FoundShift& found);
// Empty unless it is a step or a suspect that holds, between two known commits.
std::string BisectCommand(const Timeline& timeline, const FoundShift& found,
                          const Words& kernelgate);

struct Changes {
  std::string text;
  int recent_slowdowns = 0;  // which ended in a timeline's last `recent` runs, and still hold
  int recent_suspects = 0;   // the same, but unconfirmed
};
Changes ListChanges(const std::vector<Timeline>& timelines, double tolerance, int recent,
                    const Words& kernelgate);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_CLI_HISTORY_TABLES_H_
