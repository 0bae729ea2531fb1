#include "kernelgate/perf_gates/device_code/decompress.h"

#include <dlfcn.h>

#include "kernelgate/common/files.h"

namespace kernelgate::perf_gates {
namespace {

absl::Status Undecodable() { return absl::DataLossError("its device code does not decompress"); }

}  // namespace

absl::StatusOr<std::string> DecompressLz4(const Bytes& input, uint64_t size) {
  if (size > kMaxFileBytes) return Undecodable();
  std::string output;
  uint64_t at = 0;
  // A length of 15 goes on in bytes, until one is below 255.
  const auto length = [&](uint64_t total) {
    for (bool more = total == 15; more; ++at) {
      total += input.At<uint8_t>(at);
      more = input.At<uint8_t>(at) == 255;
    }
    return total;
  };
  while (at < input.size()) {
    const auto token = input.At<uint8_t>(at++);
    const uint64_t literals = length(token >> 4);
    output += input.Part(at, literals).view();
    at += literals;
    if (at >= input.size()) break;
    const auto distance = input.At<uint16_t>(at);
    at += 2;
    const uint64_t end = output.size() + length(token & 15) + 4;
    if (distance == 0 || distance > output.size() || end > size) return Undecodable();
    while (output.size() < end) output += output[output.size() - distance];
  }
  if (output.size() != size) return Undecodable();
  return output;
}

absl::StatusOr<std::string> DecompressZstd(const Bytes& input, uint64_t size) {
  static void* const library = dlopen("libzstd.so.1", RTLD_NOW | RTLD_LOCAL);
  void* const function = library == nullptr ? nullptr : dlsym(library, "ZSTD_decompress");
  if (function == nullptr) {
    return absl::FailedPreconditionError("reading it takes libzstd.so.1: install libzstd1");
  }
  if (size > kMaxFileBytes) return Undecodable();
  std::string output(size, '\0');
  const auto decompress =
      reinterpret_cast<size_t (*)(void*, size_t, const void*, size_t)>(function);
  const std::string_view packed = input.view();
  if (decompress(output.data(), size, packed.data(), packed.size()) != size) return Undecodable();
  return output;
}

}  // namespace kernelgate::perf_gates
