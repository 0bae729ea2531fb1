#include "kernelgate/perf_gates/device_code/read_binaries.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <memory>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/device_code/archive.h"
#include "kernelgate/perf_gates/device_code/device_code.h"
#include "kernelgate/perf_gates/device_code/kernel_names.h"
#include "kernelgate/perf_gates/device_code/mapped_file.h"

namespace kernelgate::perf_gates {
namespace {

// Each holds one part in memory, which may be hundreds of megabytes.
constexpr unsigned kMaxReaderThreads = 8;

absl::Status InFile(const std::string& place, const absl::Status& error) {
  return {error.code(), absl::StrCat(place, ": ", error.message())};
}

bool HasDeviceExtension(std::string_view path) {
  return std::ranges::any_of(std::initializer_list<const char*>{".hsaco", ".co", ".cubin"},
                             [&](const char* extension) { return path.ends_with(extension); });
}

absl::Status ForeignError(std::string_view bytes) {
  return absl::InvalidArgumentError(
      bytes.empty() ? "it is empty"
                    : "it is no ELF file, static library, offload bundle or fat binary; compile a "
                      "source file, or unpack a package, first");
}

struct PlacedPart {
  // A path, or such as "libfoo.a(bar.o)".
  std::string place;
  std::shared_ptr<const MappedFile> file;
  DevicePart part;
  absl::StatusOr<PartContents> contents = PartContents();
};

// Lists the parts of files, which touches little more than their headers.
class PartFinder {
 public:
  absl::Status AddPath(const std::string& path) {
    std::error_code error;
    // A library's links would count its kernels again, and a folder's could form a loop.
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    if (error) return InFile(path, absl::ErrnoToStatus(error.value(), "cannot open"));
    if (!seen_.insert(real).second) return absl::OkStatus();
    if (!IsDirectory(path)) return AddFile(path);
    KG_ASSIGN_OR_RETURN(const std::vector<std::string> entries, ListDirectory(path));
    for (const std::string& entry : entries) {
      if (std::filesystem::is_regular_file(entry, error) || IsDirectory(entry)) {
        KG_RETURN_IF_ERROR(AddPath(entry));
      }
    }
    return absl::OkStatus();
  }

  std::vector<PlacedPart> TakeParts() {
    std::erase_if(parts_, [&](const PlacedPart& each) {
      return device_linked_ && each.part.unread == kRelocatableCuda;
    });
    return std::move(parts_);
  }
  const std::map<std::string, absl::Status>& foreign() const { return foreign_; }

 private:
  using File = std::shared_ptr<const MappedFile>;

  absl::Status AddFile(const std::string& path) {
    const absl::StatusOr<File> file = MappedFile::Open(path);
    if (!file.ok()) return InFile(path, file.status());
    const std::string_view bytes = (*file)->bytes();
    const bool thin = bytes.starts_with(kThinArchiveMagic);
    if (!thin && !bytes.starts_with(kArchiveMagic)) return AddBytes(path, *file, bytes);
    bool damaged = false;
    const std::vector<ArchiveMember> members = ArchiveMembers(Bytes(bytes, damaged));
    if (damaged) return absl::DataLossError(path + ": it is not a whole archive");
    for (const auto& [name, contents] : members) {
      KG_RETURN_IF_ERROR(thin ? AddPath(std::filesystem::path(path).parent_path() / name)
                              : AddBytes(absl::StrCat(path, "(", name, ")"), *file, contents));
    }
    return absl::OkStatus();
  }

  absl::Status AddBytes(const std::string& place, const File& file, std::string_view bytes) {
    const absl::StatusOr<DeviceParts> found = FindDeviceParts(bytes);
    if (!found.ok()) return InFile(place, found.status());
    if (found->foreign) foreign_[place] = InFile(place, ForeignError(bytes));
    if (found->parts.empty() && HasDeviceExtension(place)) {
      return found->foreign ? foreign_[place] : InFile(place, DamagedError());
    }
    for (const DevicePart& part : found->parts) parts_.push_back({place, file, part});
    device_linked_ |= found->device_linked;
    file->Release(bytes);
    return absl::OkStatus();
  }

  std::set<std::filesystem::path> seen_;
  std::vector<PlacedPart> parts_;
  std::map<std::string, absl::Status> foreign_;
  bool device_linked_ = false;
};

void ReadInParallel(std::vector<PlacedPart>& parts, const ReadOptions& options) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i; (i = next++) < parts.size();) {
      parts[i].contents = ReadDevicePart(parts[i].part, options);
      parts[i].file->Release(parts[i].part.bytes);
    }
  };
  const auto count =
      std::min<size_t>({std::thread::hardware_concurrency(), kMaxReaderThreads, parts.size()});
  std::vector<std::jthread> others;
  for (size_t i = 1; i < count; ++i) others.emplace_back(work);
  work();
}

struct Image {
  MachineCode* code;
  std::string file;  // without its folder or archive, which differ between builds
};

std::string FileOf(const std::string& place) {
  const size_t start = place.find_last_of(place.ends_with(')') ? "/(" : "/") + 1;
  return ValidUtf8(place.substr(start, place.size() - start - (place.ends_with(')') ? 1 : 0)));
}

// Names each image in a way that outlasts a change to its code. Linking loses the file's name,
// which leaves the names of its kernels. Its place would change with the order of the link.
std::vector<std::string> OriginsOf(const std::vector<Image>& images) {
  std::map<std::string, int> images_in_file;
  for (const Image& image : images) ++images_in_file[image.file];
  std::vector<std::string> origins;
  for (const Image& image : images) {
    std::set<std::string> symbols;
    for (const KernelResources& kernel : image.code->kernels) symbols.insert(kernel.name());
    const std::string joined = absl::StrJoin(symbols, " ");
    bool damaged = false;
    origins.push_back(images_in_file[image.file] == 1 ? image.file
                                                      : CodeDigest(Bytes(joined, damaged)));
  }
  return origins;
}

Resources Gather(const std::vector<Image>& images) {
  const std::vector<std::string> origins = OriginsOf(images);
  std::vector<KernelResources*> builds;
  std::vector<std::string> symbols;
  std::set<std::string> compilers;
  for (size_t i = 0; i < images.size(); ++i) {
    MachineCode* image = images[i].code;
    if (!image->compiler.empty() && !image->kernels.empty()) compilers.insert(image->compiler);
    for (KernelResources& kernel : image->kernels) {
      kernel.add_origins(origins[i]);
      builds.push_back(&kernel);
      symbols.push_back(std::exchange(*kernel.mutable_name(), {}));
    }
  }
  std::vector<std::string> names = KernelNames(symbols);
  std::map<std::pair<std::string, std::string>, KernelResources*> distinct;
  std::map<std::string_view, int> builds_of_name;
  for (size_t i = 0; i < builds.size(); ++i) {
    const auto [at, added] =
        distinct.try_emplace({ValidUtf8(names[i]), FiguresKey(*builds[i])}, builds[i]);
    if (added) {
      ++builds_of_name[at->first.first];
    } else {
      at->second->set_copies(CopiesOf(*at->second) + 1);
      at->second->add_origins(builds[i]->origins(0));
    }
  }
  Resources resources;
  resources.set_compiler(compilers.empty() ? "an unnamed compiler"
                                           : ValidUtf8(absl::StrJoin(compilers, " and ")));
  for (const auto& [key, kernel] : distinct) {
    kernel->set_name(key.first);
    if (builds_of_name[key.first] == 1) kernel->clear_origins();
    std::ranges::sort(*kernel->mutable_origins());
    *resources.add_kernels() = std::move(*kernel);
  }
  return resources;
}

}  // namespace

bool BinaryContents::HasKernels() const {
  return std::ranges::any_of(by_architecture,
                             [](const auto& entry) { return !entry.second.kernels().empty(); });
}

std::string BinaryContents::DescribeUnread() const {
  std::vector<std::string> kinds;
  for (const auto& [kind, places] : unread) {
    kinds.push_back(absl::StrCat(kind, " in ", *places.begin()));
    if (places.size() > 1) absl::StrAppend(&kinds.back(), " and ", places.size() - 1, " more");
  }
  return "there is no machine code, and so no figures, for the " + absl::StrJoin(kinds, ", ") +
         "; build or link it for a GPU architecture";
}

absl::StatusOr<BinaryContents> ReadBinaries(const std::vector<std::string>& paths,
                                            const ReadOptions& options) {
  PartFinder finder;
  for (const std::string& path : paths) KG_RETURN_IF_ERROR(finder.AddPath(path));
  std::vector<PlacedPart> parts = finder.TakeParts();
  ReadInParallel(parts, options);

  BinaryContents contents;
  contents.foreign = finder.foreign();
  std::map<std::string, std::vector<Image>> images;
  std::set<std::string> digests;
  for (PlacedPart& part : parts) {
    if (!part.contents.ok()) return InFile(part.place, part.contents.status());
    for (MachineCode& code : part.contents->machine_code) {
      if (code.architecture.empty() || !options.wanted(code.architecture)) continue;
      images[ValidUtf8(code.architecture)].push_back({&code, FileOf(part.place)});
    }
    if (part.contents->unread.empty()) continue;
    contents.unread[std::string(part.contents->unread)].insert(part.place);
    digests.insert(part.contents->digest);
  }
  bool damaged = false;
  const std::string joined = absl::StrJoin(digests, "");
  for (const auto& [architecture, codes] : images) {
    Resources& resources = contents.by_architecture[architecture] = Gather(codes);
    if (!digests.empty()) resources.set_unread_digest(CodeDigest(Bytes(joined, damaged)));
  }
  return contents;
}

std::string FiguresKey(const KernelResources& kernel) {
  KernelResources figures = kernel;
  figures.clear_name();
  figures.clear_reason();
  figures.clear_copies();
  figures.clear_origins();
  return figures.SerializeAsString();
}

}  // namespace kernelgate::perf_gates
