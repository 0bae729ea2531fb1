#include "kernelgate/tools/project/gpus.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/runtime/products.h"

namespace kernelgate::perf_gates {
namespace {

using Strings = std::vector<std::string>;

constexpr char kRocrVariable[] = "ROCR_VISIBLE_DEVICES";

// Newer drivers call the reasons clocks_event_reasons, and still answer to this name.
constexpr char kGpuQuery[] =
    "--query-gpu=index,uuid,compute_cap,driver_version,mig.mode.current,clocks.sm,clocks.max.sm,"
    "power.limit,power.default_limit,clocks_throttle_reasons.hw_slowdown,"
    "clocks_throttle_reasons.sw_thermal_slowdown,name";
// clang-format off
enum Field { kIndex, kUuid, kCapability, kDriver, kMig, kClock, kMaxClock, kPower, kDefaultPower,
             kHardwareSlowdown, kThermalSlowdown, kName, kFields };
// clang-format on

// 0 for "[N/A]" and the like.
int64_t Number(const std::string& text) { return std::strtoll(text.c_str(), nullptr, 10); }

// Only the last field may hold a comma.
absl::StatusOr<std::vector<Strings>> AskNvidiaSmi(const char* query, int fields) {
  KG_ASSIGN_OR_RETURN(ProcessResult result,
                      RunProcess({"nvidia-smi", query, "--format=csv,noheader,nounits"},
                                 {.timeout = absl::Seconds(30)}));
  if (!result.ok()) {
    result.err += result.out;  // where it explains itself
    return absl::UnavailableError("nvidia-smi " + result.Describe());
  }
  std::vector<Strings> rows;
  for (const auto line : absl::StrSplit(result.out, '\n', absl::SkipWhitespace())) {
    if (absl::StartsWith(line, "No running processes")) continue;
    rows.push_back(
        absl::StrSplit(absl::StripAsciiWhitespace(line), absl::MaxSplits(", ", fields - 1)));
    if (std::ssize(rows.back()) != fields) {
      return absl::UnavailableError(absl::StrCat("nvidia-smi gave an unexpected line: ", line));
    }
  }
  return rows;
}

Gpu NvidiaGpu(const Strings& row) {
  Gpu gpu = {.backend = "cuda", .index = row[kIndex], .selector = row[kUuid]};
  gpu.unit_id = row[kUuid];
  gpu.key =
      runtime::NvidiaKey("sm_" + absl::StrReplaceAll(row[kCapability], {{".", ""}}), row[kName]);
  gpu.description = absl::StrCat(row[kName], ", driver ", row[kDriver]);
  gpu.product = row[kName];
  gpu.driver_version = row[kDriver];
  if (Number(row[kMaxClock]) > 0) {
    gpu.clocks = absl::StrCat(row[kClock], " of ", row[kMaxClock], " MHz");
  }
  gpu.throttled = row[kHardwareSlowdown] == "Active" || row[kThermalSlowdown] == "Active";
  gpu.split_by_mig = row[kMig] == "Enabled";
  const int64_t watts = Number(row[kPower]), usual_watts = Number(row[kDefaultPower]);
  if (watts > 0 && watts < usual_watts) {
    gpu.limit = absl::StrCat("its power is limited to ", watts, " of ", usual_watts, " W");
    gpu.limit_remedy = absl::StrCat("sudo nvidia-smi -i ", gpu.index, " -pl ", usual_watts);
  }
  return gpu;
}

std::string Contents(const std::string& path) {
  return std::string(absl::StripAsciiWhitespace(ReadFile(path).value_or("")));
}

// Those named by a number, in its order.
Strings NumberedEntries(const std::string& folder) {
  Strings entries = ListDirectory(folder).value_or(Strings());
  std::ranges::sort(entries, {}, [](const auto& path) { return std::pair(path.size(), path); });
  return entries;
}

void ReadAmdClocks(const std::string& card, Gpu& gpu) {
  // Lines read "1: 2100Mhz", with " *" after the current one.
  int64_t current = 0, highest = 0;
  const Strings lines = absl::StrSplit(Contents(card + "/pp_dpm_sclk"), '\n');
  for (const std::string& line : lines) {
    const int64_t mhz = Number(line.substr(line.find(':') + 1));
    highest = std::max(highest, mhz);
    if (absl::StrContains(line, '*')) current = mhz;
  }
  if (highest > 0) gpu.clocks = absl::StrCat(current, " of ", highest, " MHz");
  const std::string control = card + "/power_dpm_force_performance_level";
  if (const std::string level = Contents(control);
      level == "low" || level.starts_with("profile_min")) {
    gpu.limit = "its performance level is " + level;
    gpu.limit_remedy = "echo auto | sudo tee " + ShellQuote(control);
  }
  for (const std::string& hwmon : ListDirectory(card + "/hwmon").value_or(Strings())) {
    for (const char* sensor : {"/temp1", "/temp2", "/temp3"}) {
      const int64_t critical = Number(Contents(hwmon + sensor + "_crit"));
      gpu.throttled |= critical > 0 && Number(Contents(hwmon + sensor + "_input")) >= critical;
    }
  }
}

void ReadAmdUsers(const std::string& gpu_id, Gpu& gpu) {
  const std::string processes = HostPath("/sys/class/kfd/kfd/proc");
  gpu.users_known = IsDirectory(processes);
  for (const std::string& process : NumberedEntries(processes)) {
    if (Number(Contents(absl::StrCat(process, "/vram_", gpu_id))) == 0) continue;
    gpu.users.push_back(std::filesystem::path(process).filename());
  }
}

// All partitions of a card share it.
std::string AmdBusAddress(std::map<std::string, int64_t>& node) {
  const int64_t location = node["location_id"];
  return absl::StrCat(absl::Hex(node["domain"], absl::kZeroPad4), ":",
                      absl::Hex(location >> 8 & 0xff, absl::kZeroPad2), ":",
                      absl::Hex(location >> 3 & 0x1f, absl::kZeroPad2), ".0");
}

// The render nodes of all partitions but the first lead to a stand-in, which has no card's files.
std::string AmdCardFolder(std::map<std::string, int64_t>& node, const std::string& render) {
  const std::string card = HostPath("/sys/bus/pci/devices/" + AmdBusAddress(node));
  return node["location_id"] != 0 && IsDirectory(card)
             ? card
             : HostPath("/sys/class/drm/" + render + "/device");
}

// The variable lists UUIDs, or places among `gpus` if the runtime counts them in that order.
std::vector<Gpu> ChosenBy(const char* variable, const std::vector<Gpu>& gpus, bool in_order) {
  const char* list = std::getenv(variable);
  if (list == nullptr) return gpus;
  std::vector<Gpu> chosen;
  for (const std::string& item : Strings(absl::StrSplit(list, ',', absl::SkipWhitespace()))) {
    if (int place = 0; absl::SimpleAtoi(item, &place)) {
      // The runtime ignores the rest of the list too.
      if (place < 0 || place >= std::ssize(gpus)) break;
      if (!in_order) return gpus;
      chosen.push_back(gpus[place]);
      continue;
    }
    const auto named =
        std::ranges::find_if(gpus, [&](const Gpu& gpu) { return gpu.selector.starts_with(item); });
    if (named == gpus.end()) return gpus;
    chosen.push_back(*named);
  }
  return chosen;
}

std::string AmdKeyOrGlob(std::map<std::string, int64_t>& node) {
  const int64_t version = node["gfx_target_version"];  // 90010 is gfx90a
  const std::string architecture = absl::StrCat(
      "gfx", version / 10000, absl::Hex(version / 100 % 100), absl::Hex(version % 100));
  const auto pci_id = static_cast<int>(node["device_id"]);
  const auto units = node["simd_count"] / std::max<int64_t>(1, node["simd_per_cu"]);
  const std::string key =
      runtime::AmdKey(architecture, "unlisted", pci_id, static_cast<int>(units));
  return absl::StrContains(key, "-unlisted-")
             ? absl::StrCat(architecture, "-*-", absl::Hex(pci_id, absl::kZeroPad4), "-*cu")
             : key;
}

}  // namespace

std::string HostPath(const std::string& path) {
  const char* root = std::getenv("KERNELGATE_HOST_ROOT");
  return root == nullptr ? path : root + path;
}

absl::StatusOr<std::vector<Gpu>> FindNvidiaGpus() {
  const auto rows = AskNvidiaSmi(kGpuQuery, kFields);
  if (absl::IsNotFound(rows.status())) return std::vector<Gpu>();
  KG_RETURN_IF_ERROR(rows.status());
  const auto users = AskNvidiaSmi("--query-compute-apps=gpu_uuid,pid,process_name", 3);
  std::vector<Gpu> gpus;
  for (const Strings& row : *rows) {
    Gpu& gpu = gpus.emplace_back(NvidiaGpu(row));
    gpu.users_known = users.ok();
    for (const Strings& user : users.value_or(std::vector<Strings>())) {
      if (user[0] == gpu.selector) gpu.users.push_back(absl::StrCat(user[1], " (", user[2], ")"));
    }
  }
  return gpus;
}

std::vector<Gpu> FindAmdGpus() {
  std::vector<Gpu> gpus;
  int usable = 0;
  for (const std::string& folder : NumberedEntries(HostPath("/sys/class/kfd/kfd/topology/nodes"))) {
    std::map<std::string, int64_t> node;
    const std::string properties = Contents(folder + "/properties");
    for (const auto line : absl::StrSplit(properties, '\n')) {
      const std::pair<std::string, std::string> property = absl::StrSplit(line, ' ');
      node[property.first] = Number(property.second);
    }
    if (node["simd_count"] == 0) continue;  // a CPU
    const std::string render = absl::StrCat("renderD", node["drm_render_minor"]);
    const std::string card = AmdCardFolder(node, render);
    Gpu gpu = {.backend = "rocm", .index = std::to_string(gpus.size()), .key = AmdKeyOrGlob(node)};
    gpu.key += runtime::AmdMemoryModeSuffix(Contents(card + "/current_memory_partition"));
    gpu.unit_id = AmdBusAddress(node);
    gpu.description = Contents(card + "/product_name");
    if (gpu.description.empty()) gpu.description = "an AMD GPU";
    for (const std::string& file : {"/dev/dri/" + render, std::string("/dev/kfd")}) {
      if (access(HostPath(file).c_str(), R_OK | W_OK) != 0) gpu.forbidden_file = file;
    }
    // The runtime counts only those that it can open.
    if (gpu.forbidden_file.empty()) gpu.selector = std::to_string(usable++);
    ReadAmdClocks(card, gpu);
    ReadAmdUsers(Contents(folder + "/gpu_id"), gpu);
    gpus.push_back(std::move(gpu));
  }
  return gpus;
}

absl::StatusOr<std::vector<Gpu>> FindGpus() {
  KG_ASSIGN_OR_RETURN(std::vector<Gpu> gpus, FindNvidiaGpus());
  return gpus.empty() ? FindAmdGpus() : gpus;
}

std::vector<Gpu> VisibleGpus(std::vector<Gpu> gpus) {
  std::erase_if(gpus, [](const Gpu& gpu) { return gpu.selector.empty(); });
  if (gpus.empty()) return gpus;
  const std::string variable = VisibilityVariable(gpus[0].backend);
  if (gpus[0].backend == "cuda") {
    // CUDA puts the fastest first, so its order is the host's only among GPUs of one kind.
    const bool alike =
        std::ranges::all_of(gpus, [&](const Gpu& gpu) { return gpu.key == gpus[0].key; });
    return ChosenBy(variable.c_str(), gpus, /*in_order=*/alike);
  }
  if (variable != kRocrVariable) gpus = ChosenBy(kRocrVariable, gpus, /*in_order=*/true);
  return ChosenBy(variable.c_str(), gpus, /*in_order=*/true);
}

const char* VisibilityVariable(const std::string& backend) {
  if (backend == "cuda") return "CUDA_VISIBLE_DEVICES";
  // HIP reads these, and they choose among what ROCR_VISIBLE_DEVICES leaves.
  for (const char* name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    if (std::getenv(name) != nullptr) return name;
  }
  return kRocrVariable;
}

}  // namespace kernelgate::perf_gates
