#include "kernelgate/runtime/sim/isa/atomics.h"

#include "kernelgate/runtime/sim/isa/floats.h"
#include "kernelgate/runtime/sim/isa/instruction.h"

namespace kernelgate::sim {
namespace {

struct AtomicRow {
  std::string_view names;
  decltype(Atomic::function) function;
};

double AsDouble(U64 bits) { return std::bit_cast<double>(bits); }
U64 BitsOfDouble(double value) { return std::bit_cast<U64>(value); }

template <float (*kWiden)(U32), U32 (*kNarrow)(float)>
U64 AddPairs(U64 old, U64 data, U64 /*second*/) {
  return kNarrow(kWiden(old) + kWiden(data)) | kNarrow(kWiden(old >> 16) + kWiden(data >> 16))
                                                   << 16;
}

// clang-format off
// These serve unsigned integers of either width, and their names have no type.
constexpr AtomicRow kUnsignedAtomics[] = {
    {"swap wrxchg storexchg", [](U64, U64 data, U64) { return data; }},
    {"cmpswap cmpst cmpstore", [](U64 old, U64 data, U64 expected) { return old == expected ? data : old; }},
    {"add", [](U64 old, U64 data, U64) { return old + data; }},
    {"sub", [](U64 old, U64 data, U64) { return old - data; }},
    {"rsub", [](U64 old, U64 data, U64) { return data - old; }},
    {"csub", [](U64 old, U64 data, U64) { return old - std::min(old, data); }},
    {"min umin", [](U64 old, U64 data, U64) { return std::min(old, data); }},
    {"max umax", [](U64 old, U64 data, U64) { return std::max(old, data); }},
    {"and", [](U64 old, U64 data, U64) { return old & data; }},
    {"or", [](U64 old, U64 data, U64) { return old | data; }},
    {"xor", [](U64 old, U64 data, U64) { return old ^ data; }},
    {"mskor", [](U64 old, U64 mask, U64 bits) { return (old & ~mask) | bits; }},
    {"inc", [](U64 old, U64 limit, U64) { return old >= limit ? 0 : old + 1; }},
    {"dec", [](U64 old, U64 limit, U64) { return old == 0 || old > limit ? limit : old - 1; }},
    {"wrap", [](U64 old, U64 data, U64 second) { return old >= data ? old - data : old + second; }},
};

constexpr AtomicRow kTypedAtomics[] = {
    {"smin min_i32", [](U64 old, U64 data, U64) -> U64 { return std::min<I32>(old, data); }},
    {"smax max_i32", [](U64 old, U64 data, U64) -> U64 { return std::max<I32>(old, data); }},
    {"smin_x2 min_i64", [](U64 old, U64 data, U64) -> U64 { return std::min<I64>(old, data); }},
    {"smax_x2 max_i64", [](U64 old, U64 data, U64) -> U64 { return std::max<I64>(old, data); }},
    {"add_f32", [](U64 old, U64 data, U64) -> U64 { return BitsOf(AsFloat(old) + AsFloat(data)); }},
    {"min_f32", [](U64 old, U64 data, U64) -> U64 { return BitsOf(MinNumber(AsFloat(old), AsFloat(data))); }},
    {"max_f32", [](U64 old, U64 data, U64) -> U64 { return BitsOf(MaxNumber(AsFloat(old), AsFloat(data))); }},
    {"add_f64", [](U64 old, U64 data, U64) { return BitsOfDouble(AsDouble(old) + AsDouble(data)); }},
    {"min_f64", [](U64 old, U64 data, U64) { return BitsOfDouble(MinNumber(AsDouble(old), AsDouble(data))); }},
    {"max_f64", [](U64 old, U64 data, U64) { return BitsOfDouble(MaxNumber(AsDouble(old), AsDouble(data))); }},
    {"cmpswap_f32 cmpst_f32 cmpstore_f32", [](U64 old, U64 data, U64 expected) { return AsFloat(old) == AsFloat(expected) ? data : old; }},
    {"cmpst_f64 cmpstore_f64", [](U64 old, U64 data, U64 expected) { return AsDouble(old) == AsDouble(expected) ? data : old; }},
    {"pk_add_f16", AddPairs<FromHalf, ToHalf>},
    {"pk_add_bf16", AddPairs<FromBfloat, ToBfloat>},
};
// clang-format on

}  // namespace

std::optional<Atomic> Atomic::Parse(std::string_view name) {
  const int bytes = name.ends_with("64") || name.ends_with("_x2") ? 8 : 4;
  const AtomicRow* row = FindRow(kTypedAtomics, name);
  for (const char* type : {"_x2", "_b32", "_b64", "_u32", "_u64"}) ConsumeSuffix(name, type);
  if (row == nullptr) row = FindRow(kUnsignedAtomics, name);
  return row == nullptr ? std::nullopt : std::optional(Atomic{bytes, row->function});
}

uint8_t Atomic::ChangedBytes(const char* where, U64 data, U64 second) const {
  if (where == nullptr) return 0;
  alignas(U64) char after[8];
  std::memcpy(after, where, bytes);
  Apply(after, data, second);
  uint8_t changed = 0;
  for (int i = 0; i < bytes; ++i) changed |= (after[i] != where[i] ? 1 : 0) << i;
  return changed;
}

U64 Atomic::Apply(char* where, U64 data, U64 second) const {
  if (where == nullptr) return 0;
  if (AddressOf(where) % bytes != 0)
    throw Fault{"misaligned atomic of " + std::to_string(bytes) + " bytes"};
  U64 old = 0;
  std::memcpy(&old, where, bytes);
  const U64 value = function(old, data, second);
  std::memcpy(where, &value, bytes);
  return old;
}

}  // namespace kernelgate::sim
