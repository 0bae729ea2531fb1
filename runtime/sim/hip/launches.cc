// Kernel launches, and what a program can ask about a kernel.

#include <algorithm>

#include "kernelgate/runtime/sim/code_object.h"
#include "kernelgate/runtime/sim/hip/modules.h"
#include "kernelgate/runtime/sim/hip/streams.h"
#include "kernelgate/runtime/sim/hip/work_queue.h"
#include "kernelgate/runtime/sim/scheduler.h"

namespace kernelgate::sim {
namespace {

struct Configuration {
  Dimensions blocks, block;
  size_t shared_bytes;
  Stream* stream;
};

// What <<<...>>> holds while its arguments, which may launch kernels too, are evaluated.
constexpr int kMaxNestedLaunches = 16;
thread_local Configuration configurations[kMaxNestedLaunches];
thread_local int nested_launches = 0;

constexpr int kStackLimit = 0;
size_t stack_bytes = 1024;

struct FunctionAttributes {
  int binary_version, cache_mode;
  size_t constant_bytes, local_bytes;
  int max_dynamic_shared_bytes, max_block_threads, registers, carveout, ptx_version;
  size_t shared_bytes;
};

// A launch gives a pointer to each argument, or a list of keys and values that names them all at
// once.
std::optional<std::vector<char>> PackArguments(const Kernel& kernel, void** arguments,
                                               void** extra) {
  enum Key { kBufferPointer = 1, kBufferSize = 2 };
  if (extra != nullptr) {
    if (AddressOf(extra[0]) != kBufferPointer || AddressOf(extra[2]) != kBufferSize)
      return std::nullopt;
    const auto* buffer = static_cast<const char*>(extra[1]);
    return std::vector<char>(buffer, buffer + *static_cast<const size_t*>(extra[3]));
  }
  std::vector<char> packed;
  for (const KernelArgument& argument : kernel.arguments) {
    if (argument.kind.starts_with("hidden_")) continue;
    if (arguments == nullptr) return std::nullopt;
    packed.resize(std::max<size_t>(packed.size(), argument.offset + argument.bytes));
    std::copy_n(static_cast<const char*>(*arguments++), argument.bytes,
                packed.begin() + argument.offset);
  }
  return packed;
}

Error LaunchThreads(Kernel* kernel, Size3 grid, Size3 block, size_t shared_bytes, Stream* stream,
                    void** arguments, void** extra) {
  if (kernel == nullptr) return kInvalidDeviceFunction;
  if (std::ranges::min(grid) == 0 || std::ranges::max(block) > kMaxBlockThreads ||
      Volume(block) == 0 || Volume(block) > kMaxBlockThreads) {
    return kInvalidConfiguration;
  }
  if (shared_bytes > INT32_MAX ||
      BlocksPerComputeUnit(CurrentChip(), Volume(block),
                           kernel->descriptor.shared_bytes + shared_bytes) == 0)
    return kInvalidValue;
  if (Volume(block) > kernel->max_block_threads) {
    return Submit(stream, [=] {
      throw Fault{"a block of " + std::to_string(Volume(block)) +
                  " threads is over the launch bound of " + kernel->symbol + ", which is " +
                  std::to_string(kernel->max_block_threads)};
    });
  }
  std::optional<std::vector<char>> packed = PackArguments(*kernel, arguments, extra);
  if (!packed) return kInvalidValue;
  return Submit(stream, [launch = Launch{kernel, grid, block, static_cast<uint32_t>(shared_bytes),
                                         static_cast<uint32_t>(stack_bytes), *std::move(packed)}] {
    const LaunchResult result =
        RunLaunch(launch, DeviceMemory(), TheDevice().launch_options, RunningConcurrency());
    CountWork(launch.kernel->symbol, launch.kernel->code_object->compiler(), result.counts);
    CheckAccesses({launch.kernel, nullptr, LastFootprint, result.shares_shadow});
  });
}

Error LaunchBlocks(Kernel* kernel, const Configuration& configuration, void** arguments,
                   void** extra = nullptr) {
  const auto [blocks, block, shared_bytes, stream] = configuration;
  Size3 grid;
  // A dispatch packet has 32 bits for the threads of each dimension.
  if (__builtin_mul_overflow(blocks.x, block.x, &grid[0]) ||
      __builtin_mul_overflow(blocks.y, block.y, &grid[1]) ||
      __builtin_mul_overflow(blocks.z, block.z, &grid[2])) {
    return kInvalidConfiguration;
  }
  return LaunchThreads(kernel, grid, {block.x, block.y, block.z}, shared_bytes, stream, arguments,
                       extra);
}

Error BetweenEvents(Event* start, Event* stop, Stream* stream,
                    const std::function<Error()>& launch) {
  if (start != nullptr) hipEventRecord(start, stream);
  const Error error = RunCall(launch);
  if (stop != nullptr) hipEventRecord(stop, stream);
  return error;
}

// Registers do not limit it, because the simulator has any number of them.
Error Occupancy(int* blocks, const Kernel* kernel, int64_t threads, size_t shared_bytes) {
  if (kernel == nullptr) return kInvalidDeviceFunction;
  if (threads <= 0) return kInvalidValue;
  return Answer(blocks, threads > kernel->max_block_threads
                            ? 0
                            : BlocksPerComputeUnit(CurrentChip(), threads,
                                                   kernel->descriptor.shared_bytes + shared_bytes));
}

Error LargestBlock(int* blocks, int* threads, const Kernel* kernel, size_t shared_bytes,
                   int limit) {
  if (kernel == nullptr) return kInvalidDeviceFunction;
  if (const Error error = Answer(
          threads, std::min<int>(kernel->max_block_threads, limit > 0 ? limit : kMaxBlockThreads)))
    return error;
  if (const Error error = Occupancy(blocks, kernel, *threads, shared_bytes)) return error;
  *blocks *= kComputeUnits;
  return kSuccess;
}

}  // namespace

extern "C" {

Error __hipPushCallConfiguration(Dimensions blocks, Dimensions block, size_t shared_bytes,
                                 Stream* stream) {
  if (nested_launches == kMaxNestedLaunches) Stop(Unsupported{"launches are nested too deeply"});
  configurations[nested_launches++] = {blocks, block, shared_bytes, stream};
  return kSuccess;
}

Error __hipPopCallConfiguration(Dimensions* blocks, Dimensions* block, size_t* shared_bytes,
                                Stream** stream) {
  if (nested_launches == 0) Stop(Fault{"a kernel was called with no <<<...>>>"});
  const Configuration& top = configurations[--nested_launches];
  std::tie(*blocks, *block, *shared_bytes, *stream) =
      std::tie(top.blocks, top.block, top.shared_bytes, top.stream);
  return kSuccess;
}

Error hipLaunchKernel(const void* function, Dimensions blocks, Dimensions block, void** arguments,
                      size_t shared_bytes, Stream* stream) {
  return Call([&] {
    return LaunchBlocks(RegisteredKernel(function), {blocks, block, shared_bytes, stream},
                        arguments);
  });
}

Error hipExtLaunchKernel(const void* function, Dimensions blocks, Dimensions block,
                         void** arguments, size_t shared_bytes, Stream* stream, Event* start,
                         Event* stop) {
  return BetweenEvents(start, stop, stream, [&] {
    return hipLaunchKernel(function, blocks, block, arguments, shared_bytes, stream);
  });
}

Error hipLaunchCooperativeKernel(const void* function, Dimensions blocks, Dimensions block,
                                 void** arguments, unsigned shared_bytes, Stream* stream) {
  return Call([&] {
    int resident = 0;
    if (const Error error =
            Occupancy(&resident, RegisteredKernel(function),
                      static_cast<int64_t>(Volume({block.x, block.y, block.z})), shared_bytes))
      return error;
    if (Volume({blocks.x, blocks.y, blocks.z}) > uint64_t{kComputeUnits} * resident)
      return kCooperativeLaunchTooLarge;
    return hipLaunchKernel(function, blocks, block, arguments, shared_bytes, stream);
  });
}

Error hipModuleLaunchKernel(Kernel* kernel, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                            unsigned x, unsigned y, unsigned z, unsigned shared_bytes,
                            Stream* stream, void** arguments, void** extra) {
  return Call([&] {
    return LaunchBlocks(kernel, {{blocks_x, blocks_y, blocks_z}, {x, y, z}, shared_bytes, stream},
                        arguments, extra);
  });
}

Error hipExtModuleLaunchKernel(Kernel* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                               unsigned x, unsigned y, unsigned z, size_t shared_bytes,
                               Stream* stream, void** arguments, void** extra, Event* start,
                               Event* stop) {
  return BetweenEvents(start, stop, stream, [&] {
    return LaunchThreads(kernel, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, stream,
                         arguments, extra);
  });
}

// HIP 5 declares it as C++.
[[gnu::alias("hipExtModuleLaunchKernel")]] decltype(hipExtModuleLaunchKernel)
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j;

Error hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                   size_t shared_bytes) {
  return Call([&] { return Occupancy(blocks, RegisteredKernel(function), threads, shared_bytes); });
}
Error hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function,
                                                            int threads, size_t shared_bytes) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}
Error hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel* kernel, int threads,
                                                         size_t shared_bytes) {
  return Call([&] { return Occupancy(blocks, kernel, threads, shared_bytes); });
}
Error hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, const void* function,
                                        size_t shared_bytes, int limit) {
  return Call([&] {
    return LargestBlock(blocks, threads, RegisteredKernel(function), shared_bytes, limit);
  });
}
Error hipModuleOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel* kernel,
                                              size_t shared_bytes, int limit) {
  return Call([&] { return LargestBlock(blocks, threads, kernel, shared_bytes, limit); });
}

Error hipFuncGetAttributes(void* attributes, const void* function) {
  return Call([&] {
    const Kernel* kernel = RegisteredKernel(function);
    if (kernel == nullptr) return kInvalidDeviceFunction;
    const KernelDescriptor& descriptor = kernel->descriptor;
    const int version = 10 * CurrentChip().major + CurrentChip().minor;
    return Answer(static_cast<FunctionAttributes*>(attributes),
                  {version, 0, 0, descriptor.private_bytes,
                   CurrentChip().shared_bytes - static_cast<int>(descriptor.shared_bytes),
                   static_cast<int>(kernel->max_block_threads), static_cast<int>(kernel->registers),
                   0, version, descriptor.shared_bytes});
  });
}

// These only tune a card. On AMD's, any kernel may take all of shared memory.
Error hipFuncSetAttribute(const void* /*function*/, int /*attribute*/, int /*value*/) {
  return kSuccess;
}
Error hipFuncSetCacheConfig(const void* /*function*/, int /*choice*/) { return kSuccess; }
Error hipFuncSetSharedMemConfig(const void* /*function*/, int /*choice*/) { return kSuccess; }

Error hipDeviceSetLimit(int limit, size_t value) {
  return Call([&] {
    if (limit != kStackLimit)
      throw Unsupported{"the simulator lacks hipDeviceSetLimit, but for the stack's size"};
    if (value > size_t{128} << 10) return kInvalidValue;
    stack_bytes = value;
    return kSuccess;
  });
}

Error hipDeviceGetLimit(size_t* value, int limit) {
  return Call([&] {
    if (limit != kStackLimit)
      throw Unsupported{"the simulator lacks hipDeviceGetLimit, but for the stack's size"};
    return Answer(value, stack_bytes);
  });
}

}  // extern "C"
}  // namespace kernelgate::sim
