#include "kernelgate/runtime/sim/dispatch.h"

#include <algorithm>

#include "kernelgate/runtime/sim/code_object.h"
#include "kernelgate/runtime/sim/isa/bits.h"
#include "kernelgate/runtime/sim/isa/buffer.h"

namespace kernelgate::sim {
namespace {

// Assembly often states too small a size, and a scalar load may reach past the end.
std::span<char> KernargSegment(const Launch& launch, std::vector<char>& storage) {
  size_t bytes = std::max<size_t>(launch.arguments.size(), launch.kernel->descriptor.kernarg_bytes);
  for (const KernelArgument& argument : launch.kernel->arguments)
    bytes = std::max<size_t>(bytes, argument.offset + argument.bytes);
  bytes += 64;
  storage.resize(bytes + kAllocationAlignment);
  char* start = &storage[-AddressOf(storage.data()) % kAllocationAlignment];
  std::ranges::copy(launch.arguments, start);
  return {start, bytes};
}

// Registers that nothing has written read the same in every run.
void PoisonVectorRegisters(const Kernel& kernel, Wave& wave) {
  const KernelDescriptor& descriptor = kernel.descriptor;
  const bool rdna = kernel.code_object->chip().isa == Isa::kRdna3;
  const U32 all = (BitField(descriptor.rsrc1, 0, 6) + 1) * (rdna && wave.size == 64 ? 4 : 8);
  const U32 ordinary = std::min(all, rdna ? 256 : (BitField(descriptor.rsrc3, 0, 6) + 1) * 4);
  std::memset(wave.v, emu::kPoison, ordinary * sizeof(wave.v[0]));
  std::memset(wave.v + kFirstAccumulator, emu::kPoison,
              std::min(all - ordinary, 256U) * sizeof(wave.v[0]));
}

}  // namespace

Dispatch::Dispatch(const Launch& launch, AddressSpace& memory)
    : launch_(launch),
      kernarg_(KernargSegment(launch, kernarg_storage_)),
      kernarg_region_(memory, kernarg_.data(), kernarg_.size(), Region::kConstants),
      packet_region_(memory, &packet_, sizeof(packet_), Region::kConstants),
      grid_region_(memory, &grid_info_, sizeof(grid_info_), Region::kPinned),
      queue_region_(memory, &queue_, sizeof(queue_), Region::kConstants) {
  const KernelDescriptor& descriptor = kernel().descriptor;
  for (int i = 0; i < 3; ++i) {
    blocks_[i] = (launch.grid[i] - 1) / launch.block[i] + 1;
    packet_.block[i] = static_cast<uint16_t>(launch.block[i]);
  }
  packet_.dimensions = 3;
  packet_.grid = launch.grid;
  packet_.private_bytes =
      descriptor.private_bytes + (descriptor.uses_dynamic_stack() ? launch.stack_bytes : 0);
  packet_.shared_bytes = descriptor.shared_bytes + launch.dynamic_shared_bytes;
  packet_.descriptor = kernel().descriptor_address;
  packet_.kernarg = AddressOf(kernarg_.data());
  grid_info_ = {0, 0, 1, 0, Volume(launch.grid), {}, static_cast<U32>(blocks())};
  queue_.shared_aperture = kSharedAperture >> 32;
  queue_.private_aperture = kPrivateAperture >> 32;
  for (const KernelArgument& argument : kernel().arguments) {
    if (!argument.kind.starts_with("hidden_")) continue;
    const U64 value = HiddenArgument(argument.kind.substr(7), memory);
    std::memcpy(&kernarg_[argument.offset], &value,
                std::min<size_t>(argument.bytes, sizeof(value)));
  }
}

uint64_t Dispatch::HiddenArgument(const std::string& kind, AddressSpace& memory) {
  const int axis = kind.empty() ? 0 : std::clamp(kind.back() - 'x', 0, 2);
  if (kind.starts_with("block_count_")) return launch_.grid[axis] / launch_.block[axis];
  if (kind.starts_with("group_size_")) return launch_.block[axis];
  if (kind.starts_with("remainder_")) return launch_.grid[axis] % launch_.block[axis];
  if (kind == "grid_dims") return packet_.dimensions;
  if (kind == "dynamic_lds_size") return launch_.dynamic_shared_bytes;
  if (kind == "shared_base") return queue_.shared_aperture;
  if (kind == "private_base") return queue_.private_aperture;
  if (kind == "queue_ptr") return AddressOf(&queue_);
  if (kind == "multigrid_sync_arg") return AddressOf(&grid_info_);
  if (kind == "heap_v1") return kDeviceHeap;
  if (kind == "hostcall_buffer")
    return (hostcalls_ = std::make_unique<Hostcalls>(memory))->memory().begin;
  // HIP leaves these null too.
  if (kind.starts_with("global_offset_") || kind == "none" || kind == "default_queue" ||
      kind == "completion_action")
    return 0;
  throw Unsupported{"the simulator lacks the argument hidden_" + kind + " of " + kernel().symbol};
}

std::array<Span, 5> Dispatch::OwnMemory() const {
  const auto span_of = [](const auto& object) { return Span{AddressOf(&object), sizeof(object)}; };
  return {Span{AddressOf(kernarg_.data()), kernarg_.size()}, span_of(packet_), span_of(grid_info_),
          span_of(queue_), hostcalls_ ? hostcalls_->memory() : Span()};
}

Size3 Dispatch::BlockIndex(uint64_t number) const {
  return {static_cast<U32>(number % blocks_[0]), static_cast<U32>(number / blocks_[0] % blocks_[1]),
          static_cast<U32>(number / blocks_[0] / blocks_[1])};
}

Size3 Dispatch::BlockSize(const Size3& index) const {
  Size3 size = launch_.block;
  for (int i = 0; i < 3; ++i) size[i] = std::min(size[i], launch_.grid[i] - index[i] * size[i]);
  return size;
}

int Dispatch::WavesOf(uint64_t number) const {
  return static_cast<int>(Volume(BlockSize(BlockIndex(number))) - 1) /
             kernel().descriptor.wave_size() +
         1;
}

void Dispatch::StartScalarRegisters(const Size3& index, int wave_number, int waves,
                                    Wave& wave) const {
  const KernelDescriptor& descriptor = kernel().descriptor;
  std::memset(wave.s, emu::kPoison, sizeof(wave.s));
  U32* next = wave.s;
  const auto put = [&](U32 enabled, U64 value, int words) {
    if ((enabled & 1) == 0) return;
    std::memcpy(next, &value, words * sizeof(U32));
    next += words;
  };
  // Scratch memory starts at address 0. Its descriptor is swizzled, and adds each lane's number.
  put(descriptor.properties, U64{1} << 63, 2);
  put(descriptor.properties, U64{kAddThreadId} << 32 | ~0U, 2);
  put(descriptor.properties >> 1, AddressOf(&packet_), 2);
  put(descriptor.properties >> 2, AddressOf(&queue_), 2);
  put(descriptor.properties >> 3, packet_.kernarg, 2);
  put(descriptor.properties >> 4, 0, 2);
  put(descriptor.properties >> 5, 0, 2);
  put(descriptor.properties >> 6, packet_.private_bytes, 1);
  const size_t preloaded = descriptor.kernarg_preload & 31, first = descriptor.kernarg_preload >> 7;
  if (4 * (first + preloaded) > kernarg_.size())
    throw Fault{kernel().symbol + " preloads arguments that it lacks"};
  std::memcpy(next, &kernarg_[4 * first], 4 * preloaded);
  next = wave.s + BitField(descriptor.rsrc2, 1, 5);
  for (int i = 0; i < 3; ++i) put(descriptor.rsrc2 >> (7 + i), index[i], 1);
  put(descriptor.rsrc2 >> 10, U32{wave_number == 0} << 31 | waves, 1);
  put(descriptor.rsrc2, 0, 1);
}

void Dispatch::StartWave(uint64_t block_number, int wave_number, Wave& wave) const {
  const KernelDescriptor& descriptor = kernel().descriptor;
  const Size3 index = BlockIndex(block_number), size = BlockSize(index);
  wave.number = wave_number;
  wave.size = descriptor.wave_size();
  StartScalarRegisters(index, wave_number, WavesOf(block_number), wave);
  PoisonVectorRegisters(kernel(), wave);
  const U32 first = wave_number * wave.size;
  const U32 lanes = std::min<U32>(wave.size, Volume(size) - first);
  // A thread's coordinates take ten bits each, as far as the kernel asks for them.
  const U64 wanted = LowBits(10 + 10 * U64{BitField(descriptor.rsrc2, 11, 2)});
  Size3 at = {first % size[0], first / size[0] % size[1], first / size[0] / size[1]};
  for (U32 lane = 0; lane < lanes; ++lane) {
    wave.v[0][lane] = (at[0] | at[1] << 10 | at[2] << 20) & wanted;
    for (int i = 0; i < 3 && ++at[i] == size[i]; ++i) at[i] = 0;
  }
  wave.Write({Operand::kScalar, kExec, 2}, LowBits(lanes));
  wave.scc = false;
  wave.mode = BitField(descriptor.rsrc1, 12, 8) | BitField(descriptor.rsrc1, 21, 1) << 8 |
              BitField(descriptor.rsrc1, 23, 1) << 9 | BitField(descriptor.rsrc1, 26, 1) << 23;
  wave.indexed_operands = 0;
  wave.state = Wave::kRunning;
  wave.instructions = 0;
  wave.pending.RetireAll();
  wave.private_bytes = (packet_.private_bytes + 3) / 4 * 4;
  wave.scratch.assign(size_t{wave.private_bytes} * wave.size, static_cast<char>(emu::kPoison));
}

}  // namespace kernelgate::sim
