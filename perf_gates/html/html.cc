#include "kernelgate/perf_gates/html/html.h"

#include <cstdio>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/json_writer.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/html/chart_library.h"
#include "kernelgate/perf_gates/html/page_files.h"
#include "kernelgate/perf_gates/io/proto_json.h"
#include "kernelgate/perf_gates/reports/wording.h"
#include "kernelgate/perf_gates/verdict/measurements.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kNoLibrary[] =
    "this report has no plots, as plotly.js was not found: set KERNELGATE_PLOTLY to a "
    "plotly.min.js, or see docs/formats.md for how a build carries one";

// The page knows a wrong result from other problems by these first words.
constexpr char kWrongResult[] = "the result is wrong";

std::string DataElement(const Page& page) {
  std::string json;
  const std::string indented = ToJson(page);
  for (const StringView line : absl::StrSplit(indented, '\n'))
    absl::StrAppend(&json, absl::StripLeadingAsciiWhitespace(line));
  // It is only ever inside a string, and without it no name can end the element.
  absl::StrReplaceAll({{"<", "\\u003c"}}, &json);
  return absl::StrCat(R"(<script id="data" type="application/json">)", json, "</script>");
}

// The three sequences that the HTML parser acts on inside a script, which has them only in strings.
std::string LibraryElement(const std::string& library) {
  return absl::StrCat("<script>",
                      absl::StrReplaceAll(library, {{"<!--", "\\x3C!--"},
                                                    {"<script", "\\x3Cscript"},
                                                    {"</script", "\\x3C/script"}}),
                      "</script>");
}

// The scripts stay modules with no bundler: an import map gives each one's text for its name.
std::string ModulesElement(const std::map<std::string, std::string>& files) {
  const auto imports = [&](JsonWriter& json) {
    for (const auto& [name, text] : files) {
      if (!name.ends_with(".js")) continue;
      json.Field("page/" + name, "data:text/javascript;base64," + absl::Base64Escape(text));
    }
  };
  return absl::StrCat(R"(<script type="importmap">)",
                      ToJsonLine([&](JsonWriter& json) { json.Field("imports", imports); }),
                      "</script>");
}

}  // namespace

void SetReport(Report report, Page& page) {
  page.set_title(Heading(report));
  page.set_outcome(Outcome(report));
  page.set_totals(TotalsText(report));
  *page.mutable_report() = std::move(report);
}

void AddRuns(const std::string& tag, std::vector<Results> processes, Page& page) {
  std::map<std::pair<std::string, std::string>, const CaseResult*> by_device_and_id;
  std::map<std::pair<std::string, std::string>, std::string> wrong;
  for (Results& process : processes) {
    for (CaseResult& result : *process.mutable_cases()) {
      result.set_peer(false);  // or it would be left out, as for a gate
      const std::pair key(DeviceName(process.environment()), result.id());
      by_device_and_id[key] = &result;
      if (result.status() != CaseResult::WRONG) continue;
      wrong[key] =
          absl::StrCat(kWrongResult, result.message().empty() ? "" : ": ", result.message());
    }
  }
  for (const auto& [device, measurements] : GroupByDevice(processes)) {
    Page::Run& run = *page.add_runs();
    run.set_tag(tag);
    run.set_device(device);
    *run.mutable_environment() = measurements.environment;
    for (const std::string& error : measurements.errors)
      page.add_notes(tag.empty() ? error : absl::StrCat(tag, ": ", error));
    for (const auto& [id, measured] : measurements.cases) {
      const CaseResult& result = *by_device_and_id.at({device, id});
      Page::Case& row = *run.add_cases();
      row.set_id(id);
      row.set_op(measured.op);
      row.set_variant(result.variant());
      const auto why_wrong = wrong.find({device, id});
      row.set_problem(why_wrong == wrong.end() ? measured.problem : why_wrong->second);
      row.set_unsupported(measured.unsupported);
      *row.mutable_measured() = Describe(measured);
      if (row.measured().samples_ns_size() != 1) continue;
      for (const double time : result.samples_ns())
        row.add_repetitions_ns(static_cast<float>(time));
    }
  }
}

absl::StatusOr<std::string> RenderHtml(Page page) {
  KG_ASSIGN_OR_RETURN(const std::string library, ReadChartLibrary());
  if (library.empty()) {
    std::fprintf(stderr, "kernelgate: warning: %s\n", kNoLibrary);
    page.add_notes(kNoLibrary);
  }
  const std::map<std::string, std::string> files = PageFiles();
  // In one pass, so that nothing which is put in is searched again.
  return absl::StrReplaceAll(
      files.at("page.html"),
      {{"<!-- style -->", absl::StrCat("<style>", files.at("page.css"), "</style>")},
       {"<!-- modules -->", ModulesElement(files)},
       {"<!-- data -->", DataElement(page)},
       {"<!-- library -->", LibraryElement(library)}});
}

}  // namespace kernelgate::perf_gates
