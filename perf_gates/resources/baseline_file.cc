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
#include "kernelgate/perf_gates/device_code/kernel_names.h"
#include "kernelgate/perf_gates/policy/text_errors.h"
#include "kernelgate/perf_gates/policy/thresholds_file.h"

namespace kernelgate::perf_gates {
namespace {

// A comparison takes memory for each.
constexpr uint32_t kMaxCopies = 100000;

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

std::string OneLine(const google::protobuf::Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  std::string text;
  if (!printer.PrintToString(message, &text)) return "";
  absl::StripTrailingAsciiWhitespace(&text);
  return text;
}

// Says what a file of version 1 cannot hold, if the kernels have any of it.
std::string BeyondVersion1(const Resources& resources) {
  std::set<std::string_view> names;
  for (const KernelResources& kernel : resources.kernels()) {
    if (kernel.occupancy() == 0) return "every kernel needs a name and an occupancy";
    if (!names.insert(kernel.name()).second || kernel.copies() > 0) {
      return kernel.name() + " is there twice";
    }
  }
  return "";
}

// A file holds a kernel's symbol if its writer could not demangle that, or if 0.1.0 found two
// kernels with one name.
void NameSymbols(Resources& resources) {
  std::vector<std::string> names;
  for (const KernelResources& kernel : resources.kernels()) names.push_back(kernel.name());
  if (std::ranges::none_of(names, [](const auto& name) { return name.starts_with("_Z"); })) return;
  names = KernelNames(names);
  for (int i = 0; i < resources.kernels_size(); ++i)
    resources.mutable_kernels(i)->set_name(names[i]);
}

}  // namespace

std::string BinaryResourcesPath(const std::string& architecture, const std::string& name) {
  std::string stem = name.substr(std::min(name.find_first_not_of("@/:"), name.size()));
  std::ranges::replace(stem, ':', '/');
  // The last extension is dropped.
  return ResourcesPath(architecture, stem + ".binary.o");
}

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
  for (const KernelResources& kernel : resources.kernels()) {
    if (kernel.name().empty()) return invalid("every kernel needs a name");
    if (kernel.copies() > kMaxCopies) return invalid(kernel.name() + " has too many copies");
  }
  if (resources.version() == 1) {
    if (const std::string fault = BeyondVersion1(resources); !fault.empty()) return invalid(fault);
  }
  NameSymbols(resources);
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
  figures.clear_instructions();
  figures.clear_origins();
  return OneLine(figures);
}

std::string FormatResources(const Resources& resources) {
  // The lowest version that will do keeps an op's files as they are.
  const bool plain = resources.architecture().empty() && resources.unread_digest().empty() &&
                     BeyondVersion1(resources).empty();
  std::string text = absl::StrCat(
      "# `kernelgate baseline resources` writes this file, and keeps no comments.\nversion: ",
      plain ? 1 : kResourcesVersion, "\n", TextLine("source", resources.source()),
      TextLine("architecture", resources.architecture()),
      TextLine("compiler", resources.compiler()), TextLine("reason", resources.reason()),
      TextLine("unread_digest", resources.unread_digest()));
  for (const KernelResources& kernel : resources.kernels()) {
    absl::StrAppend(&text, "kernels {\n", TextLine("  name", kernel.name()), "  ",
                    FormatFigures(kernel), "\n");
    if (kernel.has_instructions()) {
      absl::StrAppend(&text, "  instructions { ", OneLine(kernel.instructions()), " }\n");
    }
    for (const std::string& origin : kernel.origins()) text += TextLine("  origins", origin);
    absl::StrAppend(&text, TextLine("  reason", kernel.reason()), "}\n");
  }
  return text;
}

}  // namespace kernelgate::perf_gates
