#include "kernelgate/perf_gates/policy/thresholds_file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "google/protobuf/text_format.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/policy/text_errors.h"
#include "kernelgate/perf_gates/policy/text_fields.h"

namespace kernelgate::perf_gates {
namespace {

namespace pb = google::protobuf;

constexpr char kExtension[] = ".textproto";
// These files are the resource gate's.
constexpr char kResourcesExtension[] = ".resources.textproto";
constexpr size_t kMaxBytes = size_t{256} << 20;
constexpr double kLargestValue = 1e18;

// Finds the first fault in one message, and its line.
class Checker {
 public:
  Checker(const pb::Message& message, const pb::TextFormat::ParseInfoTree& tree, int line)
      : message_(message), tree_(tree), line_(line) {
    std::vector<const pb::FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    for (const pb::FieldDescriptor* field : fields) {
      if (field->type() != pb::FieldDescriptor::TYPE_DOUBLE) continue;
      const double value = message.GetReflection()->GetDouble(message, field);
      Require(value >= 0 && value < kLargestValue, std::string(field->name()),
              "must be finite and not negative");
    }
  }

  void Require(bool holds, const std::string& name, const char* demand) {
    if (holds || fault_) return;
    const pb::FieldDescriptor* field = message_.GetDescriptor()->FindFieldByName(name);
    const int line = tree_.GetLocation(field, -1).line;
    fault_ = {line >= 0 ? line : line_, absl::StrCat(name, " ", demand)};
  }

  template <typename Exception>
  void RequireReasonAndExpiry(const Exception& exception, const std::string& name) {
    Require(!absl::StripAsciiWhitespace(exception.reason()).empty(), name, "needs a reason");
    Require(ParseDay(exception.expires()).has_value(), name, "needs expires: \"YYYY-MM-DD\"");
  }

  const std::optional<Fault>& fault() const { return fault_; }

 private:
  const pb::Message& message_;
  const pb::TextFormat::ParseInfoTree& tree_;
  int line_;
  std::optional<Fault> fault_;
};

void CheckCase(const CaseThreshold& c, Checker& check) {
  check.Require(!c.id().empty(), "id", "is missing");
  check.Require(!c.has_time_ns() || c.time_ns() > 0, "time_ns", "must be above zero");
  check.Require(!c.has_tail_ns() || c.tail_ns() > 0, "tail_ns", "must be above zero");
  check.Require(!c.has_host_ns() || c.host_ns() > 0, "host_ns", "must be above zero");
  check.Require(!c.has_time_ns() || !c.has_counts(), "counts", "and time_ns cannot both be set");
  check.Require(!c.has_counts() || c.counts().ByteSizeLong() > 0, "counts", "is empty");
  check.Require(c.processes() >= 0, "processes", "must not be negative");
  if (c.has_quarantine()) check.RequireReasonAndExpiry(c.quarantine(), "quarantine");
  if (c.has_waiver()) check.RequireReasonAndExpiry(c.waiver(), "waiver");
  const double limit = c.waiver().up_to_percent();
  check.Require(limit >= 0 && limit < kLargestValue, "waiver",
                "needs an up_to_percent that is finite and not negative");
}

std::optional<Fault> CheckFile(const Thresholds& file, const pb::TextFormat::ParseInfoTree& tree) {
  Checker check_file(file, tree, 0);
  check_file.Require(file.version() >= 1, "version", "is missing: start the file with version: 1");
  if (check_file.fault()) return check_file.fault();
  const pb::FieldDescriptor* cases = Thresholds::descriptor()->FindFieldByName("cases");
  std::set<std::string_view> ids;
  for (int i = 0; i < file.cases_size(); ++i) {
    const CaseThreshold& c = file.cases(i);
    Checker check(c, *tree.GetTreeForNested(cases, i),
                  std::max(0, tree.GetLocation(cases, i).line));
    CheckCase(c, check);
    check.Require(ids.insert(c.id()).second, "id", "is that of an earlier case");
    if (const auto& fault = check.fault()) {
      return Fault{fault->line, absl::StrCat("case \"", c.id(), "\": ", fault->message)};
    }
  }
  return std::nullopt;
}

// Looked for in the text, as a newer file may not parse.
std::optional<Fault> CheckVersion(std::string_view text) {
  for (const TextField& field : ScanFields(text)) {
    if (field.name != "version") continue;
    std::string digits(text.substr(field.begin, field.end - field.begin));
    std::erase_if(digits, [](char c) { return !absl::ascii_isdigit(c); });
    if (int version; absl::SimpleAtoi(digits, &version) && version > kThresholdsVersion) {
      return Fault{static_cast<int>(std::count(text.begin(), text.begin() + field.begin, '\n')),
                   absl::StrCat("version is ", version, ", but this kernelgate reads up to ",
                                kThresholdsVersion, ": upgrade it")};
    }
  }
  return std::nullopt;
}

// Whether `folder` is the device's own, where the folder above it was meant.
bool IsFolderOfDevice(const std::string& folder, const std::string& device) {
  if ((std::filesystem::path(folder) / "").parent_path().filename() != FileStem(device))
    return false;
  const absl::StatusOr<std::vector<std::string>> paths = ListDirectory(folder);
  return paths.ok() && std::ranges::any_of(*paths, [](const std::string& path) {
           return path.ends_with(kExtension);
         });
}

}  // namespace

absl::StatusOr<Thresholds> ParseThresholds(std::string_view bytes, const std::string& path) {
  const std::string text = DecodeUnicode(bytes);
  Thresholds thresholds;
  FirstError errors;
  pb::TextFormat::ParseInfoTree tree;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  parser.WriteLocationsTo(&tree);
  std::optional<Fault> fault = CheckVersion(text);
  if (!fault) {
    const bool parsed = parser.ParseFromString(text, &thresholds) && !errors.fault;
    fault = parsed ? CheckFile(thresholds, tree) : errors.fault.value_or(Fault{0, "malformed"});
  }
  if (!fault) return thresholds;
  return absl::InvalidArgumentError(absl::StrCat(path, ":", fault->line + 1, ": ", fault->message));
}

std::optional<absl::CivilDay> ParseDay(const std::string& text) {
  absl::CivilDay day;
  if (text.size() != 10 || !absl::ParseCivilTime(text, &day) ||
      absl::FormatCivilTime(day) != text) {
    return std::nullopt;
  }
  return day;
}

absl::CivilDay Today() { return absl::ToCivilDay(absl::Now(), absl::UTCTimeZone()); }

std::string FileStem(std::string_view name) {
  std::string stem(name.substr(0, 200));
  std::replace_if(
      stem.begin(), stem.end(),
      [](char c) { return !absl::ascii_isalnum(c) && c != '-' && c != '.'; }, '_');
  return stem.empty() || stem[0] == '.' ? "_" + stem : stem;
}

std::string DeviceThresholds::RelativePath(const std::string& op) const {
  return absl::StrCat(FileStem(device), "/", op, kExtension);
}

absl::StatusOr<DeviceThresholds> LoadThresholds(const std::string& folder,
                                                const std::string& device,
                                                const std::set<std::string>& ops) {
  DeviceThresholds loaded = {.device = device};
  const std::string device_folder = absl::StrCat(folder, "/", FileStem(device));
  if (!PathExists(device_folder)) {
    if (!IsFolderOfDevice(folder, device)) return loaded;
    return absl::InvalidArgumentError(
        folder + " is one device's folder: give --thresholds the folder above it");
  }
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> paths, ListDirectory(device_folder));
  std::map<std::string, std::string> path_by_id;
  for (const std::string& path : paths) {
    if (!path.ends_with(kExtension) || path.ends_with(kResourcesExtension)) continue;
    loaded.gated = true;
    const std::string op = std::filesystem::path(path).stem();
    if (!ops.empty() && !ops.contains(op)) continue;
    ThresholdsFile& file = loaded.by_op[op];
    KG_ASSIGN_OR_RETURN(file.text, ReadFile(path, kMaxBytes));
    KG_ASSIGN_OR_RETURN(file.thresholds, ParseThresholds(file.text, path));
    for (const CaseThreshold& c : file.thresholds.cases()) {
      if (const auto [other, added] = path_by_id.emplace(c.id(), path); !added) {
        return absl::InvalidArgumentError(
            absl::StrCat(path, ": case \"", c.id(), "\" is also in ", other->second));
      }
    }
  }
  return loaded;
}

absl::StatusOr<std::vector<DeviceThresholds>> LoadAllThresholds(const std::string& folder) {
  std::vector<DeviceThresholds> devices;
  if (!PathExists(folder)) return devices;
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> paths, ListDirectory(folder));
  for (const std::string& path : paths) {
    if (!IsDirectory(path)) continue;
    KG_ASSIGN_OR_RETURN(DeviceThresholds device,
                        LoadThresholds(folder, std::filesystem::path(path).filename()));
    devices.push_back(std::move(device));
  }
  return devices;
}

}  // namespace kernelgate::perf_gates
