#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/reports/case_listing.h"
#include "kernelgate/perf_gates/reports/renderers.h"
#include "kernelgate/perf_gates/reports/wording.h"

namespace kernelgate::perf_gates {
namespace {

// XML 1.0 has no way to write most control characters, so they are spelled out.
std::string Escape(StringView printable) {
  return absl::StrReplaceAll(printable,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}
std::string Attribute(StringView text) { return Escape(Printable(text)); }
std::string Content(StringView text) { return Escape(PrintableLines(text, "")); }

// The child of <testcase> that gives its outcome. A pass has only its output.
std::string OutcomeElement(const CaseReport& row) {
  const bool of_the_change =
      row.verdict() == CaseReport::REGRESSION || row.verdict() == CaseReport::WRONG;
  if (row.fails()) return of_the_change ? "failure" : "error";
  const bool judged = row.verdict() == CaseReport::PASS || row.verdict() == CaseReport::IMPROVED;
  return judged ? "system-out" : "skipped";
}

// Viewers tell tests apart by class and name, and one case may have several devices and gates.
std::string ClassName(const CaseReport& row) {
  return absl::StrCat("kernelgate.", GateName(row.gate()), row.device().empty() ? "" : ".",
                      row.device());
}

class Suite {
 public:
  void Add(const CaseReport& row, const std::string& class_name) {
    const std::string element = OutcomeElement(row);
    ++tests_;
    ++outcomes_[element];
    absl::StrAppendFormat(
        &cases_, "    <testcase classname=\"%s\" name=\"%s\" time=\"%.9f\">\n      <%s",
        Attribute(class_name), Attribute(row.id()), row.head().time_ns() / 1e9, element);
    if (row.fails()) absl::StrAppend(&cases_, " type=\"", VerdictName(row.verdict()), "\"");
    if (element != "system-out")
      absl::StrAppend(&cases_, " message=\"", Attribute(Reason(row)), "\"");
    absl::StrAppend(&cases_, ">", Content(Details({&row})), "</", element, ">\n    </testcase>\n");
  }

  // Viewers know only tests, so a failure of the whole run becomes one.
  void AddError(const std::string& message) {
    CaseReport row;
    row.set_id(absl::StrCat("error ", outcomes_["error"] + 1));
    row.set_fails(true);
    row.set_message(message);
    Add(row, "kernelgate.run");
  }

  // A suite that skips nothing would be shown as one that passed.
  void AddNotGated(const std::string& outcome) {
    CaseReport row;
    row.set_id(outcome);
    row.set_verdict(CaseReport::NOT_GATED);
    row.set_message(kNothingCompared);
    Add(row, "kernelgate.run");
  }

  bool skips() { return outcomes_["skipped"] > 0; }
  bool fails() { return outcomes_["failure"] + outcomes_["error"] > 0; }

  std::string Write(StringView name, StringView output) {
    const std::string totals = absl::StrFormat(R"(tests="%d" failures="%d" errors="%d")", tests_,
                                               outcomes_["failure"], outcomes_["error"]);
    return absl::StrFormat(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuites name=\"kernelgate\" %s>\n"
        "  <testsuite name=\"%s\" %s skipped=\"%d\">\n"
        "%s    <system-out>%s</system-out>\n"
        "  </testsuite>\n"
        "</testsuites>\n",
        totals, Attribute(name), totals, outcomes_["skipped"], cases_, Content(output));
  }

 private:
  std::string cases_;
  int tests_ = 0;
  std::map<std::string, int> outcomes_;
};

}  // namespace

std::string RenderJunit(const Report& report) {
  Suite suite;
  for (const std::string& error : report.errors()) suite.AddError(error);
  for (const CaseReport& row : report.cases()) suite.Add(row, ClassName(row));
  for (const CaseReport& row : SkippedRows(report)) suite.Add(row, ClassName(row));
  if (report.verdict() == Report::NOT_GATED) {
    if (!suite.skips()) suite.AddNotGated(Outcome(report));
  } else if (report.verdict() != Report::PASS && !suite.fails()) {
    suite.AddError(Outcome(report));
  }

  std::string output = absl::StrCat(Outcome(report), " (", TotalsText(report), ")");
  for (const PolicyChange& change : report.policy_changes())
    absl::StrAppend(&output, "\npolicy: ", PolicyChangeText(change));
  for (const std::string& note : report.notes()) absl::StrAppend(&output, "\nnote: ", note);
  return suite.Write(report.title().empty() ? "kernelgate" : report.title(), output);
}

}  // namespace kernelgate::perf_gates
