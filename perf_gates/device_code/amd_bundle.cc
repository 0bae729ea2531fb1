// clang's offload bundle holds a code object for each architecture, and a note in each describes
// its kernels in MessagePack. LLVM's "User Guide for AMDGPU Backend" gives the keys.

#include <algorithm>
#include <exception>
#include <map>

#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/device_code/amd_instructions.h"
#include "kernelgate/perf_gates/device_code/device_code.h"
#include "kernelgate/perf_gates/device_code/elf.h"
#include "kernelgate/perf_gates/device_code/occupancy.h"
#include "msgpack.hpp"

namespace kernelgate::perf_gates {
namespace {

constexpr std::string_view kTriple = "amdgcn-amd-amdhsa-";
constexpr uint32_t kMetadataNote = 32;
// What a kernel with no __launch_bounds__ reports.
constexpr uint32_t kDefaultBlockLimit = 1024;
constexpr size_t kMaxMetadataDepth = 16;

using MetadataMap = std::map<std::string, msgpack::object>;

msgpack::object_handle Metadata(const Bytes& notes) {
  for (uint64_t at = 0; at < notes.size() && !notes.damaged();) {
    const uint64_t body = at + 12 + RoundUp(notes.At<uint32_t>(at), 4);
    const size_t size = notes.At<uint32_t>(at + 4);
    if (notes.At<uint32_t>(at + 8) == kMetadataNote) {
      const std::string_view note = notes.Part(body, size).view();
      // The limits keep a damaged length from taking all the memory.
      const size_t limit = note.size();
      return msgpack::unpack(note.data(), note.size(), nullptr, nullptr,
                             {limit, limit, limit, limit, limit, kMaxMetadataDepth});
    }
    at = body + RoundUp(size, 4);
  }
  return {};
}

// Such as "clang version 19.1.7", without the address and commit that follow. The device
// libraries' compiler comes after the kernel's.
std::string ClangOf(const Bytes& comments) {
  for (uint64_t at = 0; at < comments.size(); ++at) {
    const std::string_view comment = comments.StringAt(at);
    at += comment.size();
    if (comment.find("clang version") == std::string_view::npos) continue;
    std::string name(comment.substr(0, comment.find(" (")));
    // ROCm releases share a clang version, and differ in this.
    if (const size_t release = comment.find(" roc-"); release != std::string_view::npos) {
      name += comment.substr(release, comment.find(' ', release + 1) - release);
    }
    return name;
  }
  comments.MarkDamaged();
  return "";
}

Resources ReadCodeObject(const Bytes& file, const std::string& architecture) try {
  const Elf elf(file);
  const msgpack::object_handle metadata = Metadata(elf.Find(".note").contents);
  const msgpack::object kernels = metadata->as<MetadataMap>().at("amdhsa.kernels");
  Resources resources;
  for (const MetadataMap& entry : kernels.as<std::vector<MetadataMap>>()) {
    const auto number = [&](const char* key) { return entry.at(key).as<uint32_t>(); };
    const auto name = entry.at(".name").as<std::string>();
    const auto symbol = std::ranges::find(elf.symbols(), name, &Elf::Symbol::name);
    if (symbol == elf.symbols().end()) {
      file.MarkDamaged();
      break;
    }
    KernelResources& kernel = *resources.add_kernels();
    kernel.set_name(name);
    kernel.set_registers(number(".vgpr_count"));
    kernel.set_scalar_registers(number(".sgpr_count"));
    kernel.set_spilled_bytes(4 * number(".vgpr_spill_count"));
    kernel.set_scalar_spills(number(".sgpr_spill_count"));
    kernel.set_scratch_bytes(number(".private_segment_fixed_size"));
    kernel.set_shared_bytes(number(".group_segment_fixed_size"));
    const uint32_t limit = number(".max_flat_workgroup_size");
    kernel.set_block_threads(limit == kDefaultBlockLimit ? 0 : limit);
    kernel.set_occupancy(Occupancy(architecture, number(".wavefront_size"), kernel));
    kernel.set_code_bytes(static_cast<uint32_t>(symbol->size));
    kernel.set_code_digest(CodeDigest(elf.Contents(*symbol)));
    kernel.set_matrix_instructions(CountAmdMatrixInstructions(
        elf.Contents(*symbol), architecture.starts_with("gfx9") ? AmdIsa::kCdna : AmdIsa::kRdna3));
  }
  if (!resources.kernels().empty()) resources.set_compiler(ClangOf(elf.Find(".comment").contents));
  return resources;
} catch (const std::exception&) {
  // The metadata is not MessagePack, or lacks a key, or has a value of the wrong type.
  file.MarkDamaged();
  return {};
}

}  // namespace

absl::StatusOr<std::vector<DeviceImage>> AmdImages(const Bytes& bundle) {
  if (!bundle.view().starts_with(kAmdBundleMagic)) {
    return absl::UnimplementedError(
        "its device code is not a plain offload bundle: compile it without --offload-compress");
  }
  std::vector<DeviceImage> images;
  uint64_t at = kAmdBundleMagic.size() + 8;
  for (auto left = bundle.At<uint64_t>(at - 8); left > 0 && !bundle.damaged(); --left) {
    const Bytes contents = bundle.Part(bundle.At<uint64_t>(at), bundle.At<uint64_t>(at + 8));
    // Such as "hipv4-amdgcn-amd-amdhsa--gfx942:xnack-".
    const std::string_view id = bundle.Part(at + 24, bundle.At<uint64_t>(at + 16)).view();
    at += 24 + id.size();
    images.push_back({std::string(id), std::string(contents.view())});
  }
  return images;
}

absl::StatusOr<ResourcesByArchitecture> ReadAmdBundle(const Bytes& bundle) {
  KG_ASSIGN_OR_RETURN(const std::vector<DeviceImage> images, AmdImages(bundle));
  ResourcesByArchitecture found;
  for (const auto& [id, code] : images) {
    const size_t processor = id.find("gfx", id.find(kTriple));
    if (processor == std::string::npos) continue;
    const std::string architecture = id.substr(processor);
    bool damaged = false;
    found[architecture] = IsGatedArchitecture(architecture)
                              ? ReadCodeObject(Bytes(code, damaged), architecture)
                              : Resources();
    if (damaged) bundle.MarkDamaged();
  }
  return found;
}

}  // namespace kernelgate::perf_gates
