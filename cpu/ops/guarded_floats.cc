#include "kernelgate/cpu/ops/guarded_floats.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "kernelgate/common/string_util.h"

namespace kernelgate::cpu {
namespace {

// A float with every bit set is a NaN.
constexpr int kPoisonByte = 0xff;

size_t PageBytes() { return sysconf(_SC_PAGESIZE); }

}  // namespace

GuardedFloats::GuardedFloats(int64_t count) {
  const size_t page = PageBytes();
  const size_t usable = (count * sizeof(float) + page - 1) / page * page + page;
  void* mapped = mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED ||
      mprotect(static_cast<char*>(mapped) + page, usable, PROT_READ | PROT_WRITE) != 0) {
    throw std::runtime_error(StringPrintf("too little memory for a tensor of %zu bytes", usable));
  }
  mapping_ = {static_cast<char*>(mapped), usable + 2 * page};
  const std::span all(reinterpret_cast<float*>(mapping_.data() + page), usable / sizeof(float));
  guard_ = all.first(all.size() - count);
  floats_ = all.last(count);
  std::memset(guard_.data(), kPoisonByte, guard_.size_bytes());
}

GuardedFloats::~GuardedFloats() { munmap(mapping_.data(), mapping_.size()); }

void GuardedFloats::Poison() { std::memset(floats_.data(), kPoisonByte, floats_.size_bytes()); }

void GuardedFloats::MakeReadOnly() {
  if (mprotect(guard_.data(), guard_.size_bytes() + floats_.size_bytes(), PROT_READ) != 0) {
    throw std::runtime_error("cannot make an input read-only");
  }
}

bool GuardedFloats::GuardIsIntact() const {
  return std::ranges::all_of(guard_, [](float value) { return std::bit_cast<int>(value) == -1; });
}

}  // namespace kernelgate::cpu
