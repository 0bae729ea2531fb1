#include "kernelgate/perf_gates/device_code/device_code.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/device_code/elf.h"

namespace kernelgate::perf_gates {
namespace {

std::string Demangle(const std::string& symbol) {
  char* text = symbol.starts_with("_Z")
                   ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                   : nullptr;
  if (text == nullptr) return symbol;
  std::string name = absl::StrReplaceAll(text, {{"(anonymous namespace)::", ""}});
  std::free(text);
  // nvcc puts what is static in a namespace that it names by a hash of the file's path.
  for (size_t at; (at = name.find("_INTERNAL_")) != std::string::npos;) {
    const size_t end = name.find("::", at);
    if (end == std::string::npos) break;
    name.erase(at, end + 2 - at);
  }
  return name.starts_with("void ") ? name.substr(5) : name;
}

std::string WithoutParameters(const std::string& name) {
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (size_t at = name.size(); at-- > 0;) {
    depth += (name[at] == ')') - (name[at] == '(');
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

void NameAndSort(Resources& resources) {
  auto& kernels = *resources.mutable_kernels();
  std::vector<std::string> symbols;
  for (const KernelResources& kernel : kernels) symbols.push_back(kernel.name());
  const std::vector<std::string> names = KernelNames(symbols);
  for (int i = 0; i < kernels.size(); ++i) kernels[i].set_name(names[i]);
  std::sort(kernels.pointer_begin(), kernels.pointer_end(),
            [](const auto* a, const auto* b) { return a->name() < b->name(); });
}

}  // namespace

std::vector<std::string> KernelNames(const std::vector<std::string>& symbols) {
  std::vector<std::string> names;
  std::map<std::string, int> short_uses, full_uses;
  for (const std::string& symbol : symbols) {
    names.push_back(Demangle(symbol));
    ++full_uses[names.back()];
    ++short_uses[WithoutParameters(names.back())];
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (const std::string brief = WithoutParameters(names[i]); short_uses[brief] == 1) {
      names[i] = brief;
    } else if (full_uses[names[i]] > 1) {
      names[i] = symbols[i];
    }
  }
  return names;
}

std::string CodeDigest(const Bytes& code) {
  uint32_t hash = 2166136261;  // FNV-1a
  for (const char byte : code.view()) hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619;
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad8));
}

absl::StatusOr<ResourcesByArchitecture> ReadDeviceCode(std::string_view object) {
  bool damaged = false;
  const Elf elf(Bytes(object, damaged));
  if (damaged) return absl::DataLossError("it is not a whole ELF object file");
  if (elf.Find("__nv_relfatbin").size > 0 ||
      object.find("__CLANG_OFFLOAD_BUNDLE__hip-") != std::string_view::npos) {
    return absl::UnimplementedError("relocatable device code has no resources until it is linked");
  }
  ResourcesByArchitecture found;
  if (const Bytes bundle = elf.Find(".hip_fatbin").contents; !bundle.empty()) {
    KG_ASSIGN_OR_RETURN(found, ReadAmdBundle(bundle));
  } else if (const Bytes fatbin = elf.Find(".nv_fatbin").contents; !fatbin.empty()) {
    KG_ASSIGN_OR_RETURN(found, ReadNvidiaFatbin(fatbin));
  }
  if (damaged) return absl::DataLossError("its device code is damaged, or in an unknown format");
  for (auto& [architecture, resources] : found) NameAndSort(resources);
  return found;
}

}  // namespace kernelgate::perf_gates
