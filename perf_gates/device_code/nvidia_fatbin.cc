// nvcc's fat binary holds a cubin for each architecture. NVIDIA documents neither format, so
// tests/compiled_test.sh holds what is read here against what ptxas itself reports.

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/device_code/device_code.h"
#include "kernelgate/perf_gates/device_code/elf.h"
#include "kernelgate/perf_gates/device_code/occupancy.h"
#include "lz4.h"
#include "zstd.h"

namespace kernelgate::perf_gates {
namespace {

constexpr uint16_t kCubinEntry = 2;
constexpr uint64_t kEntryHeaderBytes = 64;
constexpr uint64_t kLz4Flag = 0x2000, kZstdFlag = 0x8000, kSpecificArchitectureFlag = 0x100000;
constexpr uint8_t kEntryPointFlag = 0x10;
constexpr uint32_t kWarpSize = 32;
constexpr uint64_t kReservedSharedBytes = 1024;

// Attributes, in the .nv.info sections.
constexpr uint8_t kMaxThreads = 0x05, kRequiredThreads = 0x10, kFrameSize = 0x11, kStackSize = 0x12,
                  kRegisterCount = 0x2f, kAnnotations = 0x55;
constexpr uint32_t kSpillAnnotation = 1;
constexpr uint32_t kUnboundedStack = 0xffffffff;

constexpr uint64_t kInstructionBytes = 16;
constexpr uint32_t kStoreLocal = 0x187;
// IMMA, HMMA, BMMA and DMMA, then the warpgroup's HGMMA, IGMMA, BGMMA and QGMMA.
constexpr uint32_t kMatrixOpcodes[] = {0x037, 0x03c, 0x03d, 0x03f, 0x1f0, 0x1f1, 0x1f2, 0x1f3};

// Without the bits that say what kind the operands are.
uint32_t OpcodeAt(const Bytes& code, uint64_t at) { return code.At<uint16_t>(at) & 0x1ff; }

// The values of those attributes of one kind that have a length.
std::vector<Bytes> Attributes(const Bytes& info, uint8_t kind) {
  constexpr uint8_t kSized = 4;
  std::vector<Bytes> values;
  for (uint64_t at = 0; at < info.size(); at += 4) {
    if (info.At<uint8_t>(at) != kSized) continue;
    const Bytes value = info.Part(at + 4, info.At<uint16_t>(at + 2));
    if (info.At<uint8_t>(at + 1) == kind) values.push_back(value);
    at += value.size();
  }
  return values;
}

std::map<uint32_t, uint32_t> BySymbol(const Bytes& info, uint8_t kind) {
  std::map<uint32_t, uint32_t> values;
  for (const Bytes& pair : Attributes(info, kind)) {
    values[pair.At<uint32_t>(0)] = pair.At<uint32_t>(4);
  }
  return values;
}

// Annotations point at the stores and loads that are spills, as against those of local arrays.
uint32_t SpilledBytes(const Bytes& info, const Bytes& code) {
  constexpr uint32_t kBytesByWidthField[] = {1, 1, 2, 2, 4, 8, 16, 16};
  uint32_t bytes = 0;
  for (const Bytes& notes : Attributes(info, kAnnotations)) {
    for (uint64_t at = 0; at + 8 <= notes.size(); at += 4) {
      const uint64_t offset = notes.At<uint32_t>(at + 4);
      if (notes.At<uint32_t>(at) == kSpillAnnotation && offset % kInstructionBytes == 0 &&
          offset < code.size() && OpcodeAt(code, offset) == kStoreLocal) {
        bytes += kBytesByWidthField[code.At<uint8_t>(offset + 9) >> 1 & 7];
      }
    }
  }
  return bytes;
}

uint32_t CountMatrixOpcodes(const Bytes& code) {
  uint32_t count = 0;
  for (uint64_t at = 0; at < code.size(); at += kInstructionBytes) {
    count += std::ranges::count(kMatrixOpcodes, OpcodeAt(code, at));
  }
  return count;
}

uint32_t BlockThreads(const Bytes& info) {
  for (const uint8_t kind : {kRequiredThreads, kMaxThreads}) {
    if (const std::vector<Bytes> extents = Attributes(info, kind); !extents.empty()) {
      return extents[0].At<uint32_t>(0) * extents[0].At<uint32_t>(4) * extents[0].At<uint32_t>(8);
    }
  }
  return 0;
}

std::string NvccOf(const Bytes& file, const Elf& elf) {
  // "Cuda compilation tools, release 13.0, V13.0.88"
  const Bytes note = elf.Find(".note.nv.tkinfo").contents;
  if (const size_t at = note.view().find(", V"); at != std::string_view::npos) {
    return "nvcc " + std::string(note.StringAt(at + 3));
  }
  // Before that note, the release was the file's version.
  const auto release = file.At<uint32_t>(20);
  return absl::StrCat("nvcc ", release / 10, ".", release % 10);
}

Resources ReadCubin(const Bytes& file, const std::string& architecture) {
  const Elf elf(file);
  const Bytes common = elf.Find(".nv.info").contents;
  auto registers = BySymbol(common, kRegisterCount);
  auto frames = BySymbol(common, kFrameSize);
  auto stacks = BySymbol(common, kStackSize);
  Resources resources;
  resources.set_compiler(NvccOf(file, elf));
  for (uint32_t i = 0; i < elf.symbols().size(); ++i) {
    const Elf::Symbol& symbol = elf.symbols()[i];
    if ((symbol.other & kEntryPointFlag) == 0) continue;
    const std::string name(symbol.name);
    const Bytes code = elf.Find(".text." + name).contents;
    const Bytes info = elf.Find(".nv.info." + name).contents;
    if (code.empty() || registers[i] == 0) file.MarkDamaged();
    // A kernel's shared memory starts with what the system keeps of every block's.
    const uint64_t shared = elf.Find(".nv.shared." + name).size;

    KernelResources& kernel = *resources.add_kernels();
    kernel.set_name(name);
    kernel.set_registers(registers[i]);
    kernel.set_spilled_bytes(SpilledBytes(info, code));
    kernel.set_scratch_bytes(std::max(frames[i], stacks[i] == kUnboundedStack ? 0 : stacks[i]));
    kernel.set_shared_bytes(static_cast<uint32_t>(shared - std::min(shared, kReservedSharedBytes)));
    kernel.set_block_threads(BlockThreads(info));
    kernel.set_occupancy(Occupancy(architecture, kWarpSize, kernel));
    kernel.set_code_bytes(static_cast<uint32_t>(code.size()));
    kernel.set_code_digest(CodeDigest(code));
    kernel.set_matrix_instructions(CountMatrixOpcodes(code));
  }
  return resources;
}

absl::StatusOr<std::string> Unpack(const Bytes& header, const Bytes& payload) {
  const auto flags = header.At<uint64_t>(40);
  if ((flags & (kLz4Flag | kZstdFlag)) == 0) return std::string(payload.view());
  const std::string_view packed = payload.Part(0, header.At<uint32_t>(16)).view();
  const auto size = header.At<uint64_t>(56);
  if (size <= kMaxFileBytes) {
    std::string code(size, '\0');
    // The LZ4 form is one block, with no frame.
    const size_t written =
        (flags & kZstdFlag) != 0
            ? ZSTD_decompress(code.data(), size, packed.data(), packed.size())
            : LZ4_decompress_safe(packed.data(), code.data(), static_cast<int>(packed.size()),
                                  static_cast<int>(size));
    if (written == size) return code;
  }
  return absl::DataLossError("its device code does not decompress");
}

// Each is a header and its payload.
std::vector<std::pair<Bytes, Bytes>> Entries(const Bytes& fatbin) {
  std::vector<std::pair<Bytes, Bytes>> found;
  if (!fatbin.view().starts_with(kNvidiaFatbinMagic)) fatbin.MarkDamaged();
  const Bytes entries = fatbin.Part(fatbin.At<uint16_t>(6), fatbin.At<uint64_t>(8));
  for (uint64_t at = 0; at < entries.size() && !entries.damaged();) {
    const Bytes header = entries.Part(at, entries.At<uint32_t>(at + 4));
    const Bytes payload = entries.Part(at + header.size(), header.At<uint64_t>(8));
    at += header.size() + payload.size();
    if (header.size() < kEntryHeaderBytes) fatbin.MarkDamaged();
    if (!fatbin.damaged()) found.emplace_back(header, payload);
  }
  return found;
}

}  // namespace

absl::StatusOr<std::vector<DeviceImage>> NvidiaImages(const Bytes& fatbin) {
  std::vector<DeviceImage> images;
  for (const auto& [header, payload] : Entries(fatbin)) {
    DeviceImage& image = images.emplace_back(DeviceImage{std::string(header.view()), ""});
    image.description.replace(8, 12, 12, '\0').replace(56, 8, 8, '\0');
    KG_ASSIGN_OR_RETURN(image.code, Unpack(header, payload));
  }
  // An object that is linked from several has several.
  if (fatbin.size() > RoundUp(fatbin.At<uint16_t>(6) + fatbin.At<uint64_t>(8), 8)) {
    return absl::UnimplementedError("it has more than one fat binary");
  }
  return images;
}

absl::StatusOr<ResourcesByArchitecture> ReadNvidiaFatbin(const Bytes& fatbin) {
  ResourcesByArchitecture found;
  std::set<std::string> specific;
  for (const auto& [header, payload] : Entries(fatbin)) {
    const std::string architecture = absl::StrCat("sm_", header.At<uint32_t>(28));
    // Given sm_90a and sm_90, a GPU runs the first.
    if (header.At<uint16_t>(0) != kCubinEntry || specific.contains(architecture)) continue;
    if ((header.At<uint64_t>(40) & kSpecificArchitectureFlag) != 0) specific.insert(architecture);
    Resources& resources = found[architecture];
    if (!IsGatedArchitecture(architecture)) continue;
    KG_ASSIGN_OR_RETURN(const std::string cubin, Unpack(header, payload));
    bool damaged = false;
    resources = ReadCubin(Bytes(cubin, damaged), architecture);
    if (damaged) fatbin.MarkDamaged();
  }
  return found;
}

}  // namespace kernelgate::perf_gates
