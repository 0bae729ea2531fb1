#include "kernelgate/perf_gates/resources/baseline_file.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/text_format.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/policy/text_errors.h"
#include "kernelgate/perf_gates/policy/thresholds_file.h"

namespace kernelgate::perf_gates {
namespace {

absl::Status ParseText(const std::string& text, const std::string& path,
                       google::protobuf::Message& message) {
  FirstError errors;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  if (parser.ParseFromString(DecodeUnicode(text), &message) && !errors.fault) {
    return absl::OkStatus();
  }
  const Fault fault = errors.fault.value_or(Fault{0, "malformed"});
  return absl::InvalidArgumentError(absl::StrCat(path, ":", fault.line + 1, ": ", fault.message));
}

std::string TextLine(const char* start, const std::string& value) {
  return value.empty() ? "" : absl::StrCat(start, ": \"", absl::Utf8SafeCEscape(value), "\"\n");
}

}  // namespace

std::string ResourcesPath(const std::string& architecture, const std::string& source) {
  std::string stem = std::filesystem::path(source).replace_extension();
  std::ranges::replace(stem, '/', '-');
  return absl::StrCat(FileStem(architecture), "/", FileStem(stem), ".resources.textproto");
}

absl::StatusOr<Resources> ParseResources(const std::string& text, const std::string& path) {
  Resources resources;
  const absl::Status parsed = ParseText(text, path, resources);
  const auto invalid = [&](const std::string& fault) {
    return absl::InvalidArgumentError(absl::StrCat(path, ": ", fault));
  };
  // The version comes first, so it is known even if a newer field then fails to parse.
  if (resources.version() > kResourcesVersion) {
    return invalid(absl::StrCat("version is ", resources.version(),
                                ", but this kernelgate reads up to ", kResourcesVersion,
                                ": upgrade it"));
  }
  KG_RETURN_IF_ERROR(parsed);
  if (resources.version() < 1 || resources.source().empty() || resources.compiler().empty()) {
    return invalid("it needs a version, a source and a compiler");
  }
  std::set<std::string> names;
  for (const KernelResources& kernel : resources.kernels()) {
    if (kernel.name().empty() || kernel.occupancy() == 0) {
      return invalid("every kernel needs a name and an occupancy");
    }
    if (!names.insert(kernel.name()).second) return invalid(kernel.name() + " is there twice");
  }
  return resources;
}

absl::StatusOr<DeviceObjects> ReadDeviceObjects(const std::string& path) {
  KG_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  DeviceObjects objects;
  KG_RETURN_IF_ERROR(ParseText(text, path, objects));
  if (objects.thresholds().empty()) {
    return absl::InvalidArgumentError(path + " is not a resource test's list of objects");
  }
  return objects;
}

std::string FormatFigures(const KernelResources& kernel) {
  KernelResources figures = kernel;
  figures.clear_name();
  figures.clear_reason();
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  std::string text;
  if (!printer.PrintToString(figures, &text)) return "";
  absl::StripTrailingAsciiWhitespace(&text);
  return text;
}

std::string FormatResources(const Resources& resources) {
  std::string text = absl::StrCat(
      "# `kernelgate baseline resources` writes this file, and keeps no comments.\nversion: ",
      kResourcesVersion, "\n", TextLine("source", resources.source()),
      TextLine("compiler", resources.compiler()), TextLine("reason", resources.reason()));
  for (const KernelResources& kernel : resources.kernels()) {
    absl::StrAppend(&text, "kernels {\n", TextLine("  name", kernel.name()), "  ",
                    FormatFigures(kernel), "\n", TextLine("  reason", kernel.reason()), "}\n");
  }
  return text;
}

}  // namespace kernelgate::perf_gates
