#include "kernelgate/runtime/products.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace kernelgate::runtime {
namespace {

struct AmdProduct {
  int pci_id;
  int compute_units;
  const char* name;
  double bytes_per_second;
};

// HIP sees each of the two dies of an MI250 or MI250X as a device.
constexpr AmdProduct kAmdProducts[] = {
    {0x7408, 110, "mi250x", 1.6384e12},   {0x740c, 110, "mi250x", 1.6384e12},
    {0x740c, 104, "mi250", 1.6384e12},    {0x740f, 104, "mi210", 1.6384e12},
    {0x74a0, 228, "mi300a", 5.325e12},    {0x74a1, 304, "mi300x", 5.325e12},
    {0x74b5, 304, "mi300x-vf", 5.325e12}, {0x74a5, 304, "mi325x", 6.144e12},
    {0x74b9, 304, "mi325x-vf", 6.144e12},
};

// Lower-case words joined by hyphens: safe as a folder's name.
std::string Slug(const std::string& name) {
  std::string slug;
  for (const char c : name) {
    if (absl::ascii_isalnum(c)) {
      slug += absl::ascii_tolower(c);
    } else if (!slug.empty() && slug.back() != '-') {
      slug += '-';
    }
  }
  return slug.empty() ? "unnamed" : std::string(absl::StripSuffix(slug, "-"));
}

}  // namespace

std::string NvidiaKey(const std::string& architecture, const std::string& product) {
  const std::string slug = Slug(product);
  std::string name(absl::StripPrefix(slug, "nvidia-"));
  if (name == "h100-80gb-hbm3") {
    name = "h100";
  } else if (name == "h100") {
    // A card that calls itself just that is not the 80 GB SXM part.
    name = "nvidia-h100";
  }
  return absl::StrCat(architecture, "-", name);
}

std::string AmdKey(const std::string& architecture, const std::string& product, int pci_id,
                   int compute_units) {
  const AmdProduct* partitioned = nullptr;
  for (const AmdProduct& known : kAmdProducts) {
    if (known.pci_id != pci_id) continue;
    if (known.compute_units == compute_units) return absl::StrCat(architecture, "-", known.name);
    partitioned = &known;
  }
  const std::string name =
      partitioned != nullptr ? partitioned->name
                             : absl::StrCat(Slug(product), "-", absl::Hex(pci_id, absl::kZeroPad4));
  return absl::StrCat(architecture, "-", name, "-", compute_units, "cu");
}

std::string AmdMemoryModeSuffix(const std::string& mode) {
  return mode.starts_with("NPS") && mode != "NPS1" ? "-" + Slug(mode) : "";
}

double Peak16BitFlops(const std::string& architecture, int compute_units, int clock_khz) {
  int per_unit_and_cycle = 0;
  if (architecture == "gfx90a") per_unit_and_cycle = 1024;
  if (architecture == "sm_80" || architecture == "gfx942") per_unit_and_cycle = 2048;
  if (architecture == "sm_90") per_unit_and_cycle = 4096;
  return 1e3 * clock_khz * compute_units * per_unit_and_cycle;
}

double AmdPeakBytesPerSecond(int pci_id) {
  const auto* known = std::ranges::find(kAmdProducts, pci_id, &AmdProduct::pci_id);
  return known == std::end(kAmdProducts) ? 0 : known->bytes_per_second;
}

int64_t AmdLastLevelCacheBytes(const std::string& architecture, int64_t l2_bytes) {
  // The most that any product of the family has, since a flush may be too large but not too small.
  int64_t megabytes = 8;
  if (architecture.starts_with("gfx94") || architecture.starts_with("gfx95")) megabytes = 256;
  if (architecture.starts_with("gfx103")) megabytes = 128;
  if (architecture.starts_with("gfx11") || architecture.starts_with("gfx12")) megabytes = 96;
  return std::max(megabytes << 20, l2_bytes);
}

}  // namespace kernelgate::runtime
