#include "kernelgate/testing/device/instance.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/runtime/call_watch.h"
#include "kernelgate/testing/problem/hard_values.h"
#include "kernelgate/testing/problem/sparse.h"

namespace kernelgate::testing {
namespace {

// The emulator takes seconds to fill and scan this much memory.
constexpr double kMaxEmulatedBytes = 16e6;
constexpr double kMaxEmulatedFlops = 5e8;
// The driver and the timer need the rest. Free memory is not the measure: a case must not be
// excused because another program is on the device.
constexpr double kUsableMemory = 0.9;

bool IsPooled(const Definition& definition, const TensorState& tensor) {
  return !definition.layers.empty() && tensor.role() == Role::kOut && !tensor.on_host();
}

absl::Status CheckFits(const Definition& definition, const runtime::DeviceInfo& device) {
  const double touched = device.emulated ? TouchedBytes(definition) : 0;
  if (device.emulated && (touched > kMaxEmulatedBytes || definition.flops > kMaxEmulatedFlops)) {
    return absl::UnimplementedError(absl::StrFormat(
        "too large for the emulator: %.0f MB and %.1f GFLOP, where it takes %.0f MB and %.1f GFLOP",
        touched / 1e6, definition.flops / 1e9, kMaxEmulatedBytes / 1e6, kMaxEmulatedFlops / 1e9));
  }
  const double bytes = definition.Footprint();
  const auto memory = static_cast<double>(device.memory_bytes);
  if (bytes > kUsableMemory * memory) {
    return absl::UnimplementedError(absl::StrFormat(
        "too little memory: it needs %.1f GB, and the device has %.1f", bytes / 1e9, memory / 1e9));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Definition> Define(const Case& test_case) {
  Definition definition;
  Problem problem(definition);
  test_case.op->define(test_case.params, problem);
  KG_RETURN_IF_ERROR(definition.Check());
  AddSpecialValues(definition);
  return definition;
}

absl::StatusOr<Definition> Define(const Case& test_case, const runtime::DeviceInfo& device) {
  KG_ASSIGN_OR_RETURN(Definition definition, Define(test_case));
  if (test_case.full_only) KG_RETURN_IF_ERROR(CheckFits(definition, device));
  return definition;
}

std::vector<Case> SparseCases(const OpSpec& op, const runtime::DeviceInfo& emulator) {
  std::vector<Case> sparse;
  for (const auto& cases :
       {KG_CATCH(TestCases(op, /*emulated=*/false)), KG_CATCH(PerfCases(op, /*emulated=*/false))}) {
    for (Case each : cases.value_or(std::vector<Case>())) {
      const absl::StatusOr<Definition> definition = Define(each);
      if (definition.ok() && HasFarOffsets(*definition) && CheckFits(*definition, emulator).ok()) {
        sparse.push_back(std::move(each));
      }
    }
  }
  return sparse;
}

Instance::Instance(Session& session, std::string id, Definition definition)
    : session_(&session), id_(std::move(id)), definition_(std::move(definition)) {}

absl::StatusOr<Instance> Instance::Create(Session& session, std::string id, Definition definition) {
  Instance instance(session, std::move(id), std::move(definition));
  const int64_t guard_bytes = session.options().guard_bytes;
  std::vector<int64_t> offsets;
  for (const Tensor& tensor : instance.definition_.tensors) {
    offsets.push_back(instance.pool_bytes_);
    if (!IsPooled(instance.definition_, tensor.state())) continue;
    instance.pool_bytes_ += (GuardedBuffer::BytesFor(tensor.state(), guard_bytes) + 255) & -256;
  }
  if (instance.pool_bytes_ > 0) {
    KG_ASSIGN_OR_RETURN(instance.pool_, runtime::Allocate(instance.pool_bytes_));
  }
  for (const Tensor& tensor : instance.definition_.tensors) {
    runtime::Memory part;
    if (IsPooled(instance.definition_, tensor.state())) {
      part = {instance.pool_,
              static_cast<std::byte*>(instance.pool_.get()) + offsets[instance.buffers_.size()]};
    }
    KG_ASSIGN_OR_RETURN(GuardedBuffer buffer, GuardedBuffer::Create(tensor.state(), session, part));
    instance.buffers_.push_back(std::move(buffer));
  }
  KG_ASSIGN_OR_RETURN(instance.fingerprint_memory_,
                      runtime::Allocate(std::ssize(instance.buffers_) * 8));
  return instance;
}

const GuardedBuffer& Instance::BufferOf(const Tensor& tensor) const {
  return *std::find_if(buffers_.begin(), buffers_.end(), [&](const GuardedBuffer& buffer) {
    return &buffer.tensor() == &tensor.state();
  });
}

absl::Status Instance::Load(const Pass& pass) {
  // An op with no products must keep the subnormal numbers that it asks to be given.
  internal::device_flushes_operands = session_->device().architecture == "gfx90a" &&
                                      (pass.kind != Pass::Kind::kSpecial || definition_.flops > 0);
  definition_.truncation = TruncationOf(session_->device().architecture);
  draw_ = pass.draw;
  definition_.ChooseValues(pass, session_->options().seed);
  for (GuardedBuffer& buffer : buffers_) {
    KG_RETURN_IF_ERROR(buffer.TakeValues());
    if (buffer.tensor().role() == Role::kIn) KG_RETURN_IF_ERROR(buffer.Reset(kPoison));
  }
  KG_ASSIGN_OR_RETURN(loaded_fingerprints_, InputFingerprints());
  return definition_.Check();
}

absl::Status Instance::CacheInputs() {
  // The two copies must leave room for whatever the op allocates.
  if (4 * definition_.Footprint() > static_cast<double>(session_->device().memory_bytes)) {
    return absl::OkStatus();
  }
  for (GuardedBuffer& buffer : buffers_) {
    if (buffer.tensor().role() == Role::kInOut) KG_RETURN_IF_ERROR(buffer.Reset(kPoison));
    KG_RETURN_IF_ERROR(buffer.CacheValues());
  }
  return absl::OkStatus();
}

void Instance::KeepInputs() {
  for (GuardedBuffer& buffer : buffers_) buffer.KeepValues();
}

absl::Status Instance::UseInputs(bool kept) {
  if (std::exchange(using_kept_inputs_, kept) == kept) return absl::OkStatus();
  for (GuardedBuffer& buffer : buffers_) {
    buffer.SwapValues();
    // ResetOutputs restores the inputs that the op changes in place.
    if (buffer.tensor().role() == Role::kIn) KG_RETURN_IF_ERROR(buffer.Reset(kPoison));
  }
  return absl::OkStatus();
}

absl::Status Instance::Prepare(uint8_t poison) {
  KG_RETURN_IF_ERROR(Poison(poison, /*with_workspace=*/true));
  return definition_.setup ? session_->Run(id_, [&] { return CallSetup(); }) : absl::OkStatus();
}

absl::Status Instance::Poison(uint8_t poison, bool with_workspace) {
  return session_->Run(id_, [&] {
    for (GuardedBuffer& buffer : buffers_) {
      const Role role = buffer.tensor().role();
      if (role == Role::kIn || (role == Role::kWorkspace && !with_workspace)) continue;
      KG_RETURN_IF_ERROR(buffer.Reset(poison));
    }
    return absl::OkStatus();
  });
}

void Instance::MarkUnwritten(bool with_workspace) const {
  for (const GuardedBuffer& buffer : buffers_) {
    TensorState& tensor = buffer.tensor();
    const bool poisoned =
        tensor.role() == Role::kOut || (tensor.role() == Role::kWorkspace && with_workspace);
    if (poisoned && !tensor.on_host()) runtime::MarkUnwritten(tensor.DevicePointer());
  }
}

absl::Status Instance::ArriveLate(uint8_t poison) {
  // A launcher may read an input in host memory at once.
  const auto is_late = [](const GuardedBuffer& buffer) {
    return buffer.tensor().is_input() && !buffer.tensor().on_host();
  };
  // Zeros are valid indices, so a kernel that does not wait is wrong and does not fault.
  KG_RETURN_IF_ERROR(session_->Run(id_, [&] {
    for (GuardedBuffer& buffer : buffers_) {
      if (is_late(buffer)) KG_RETURN_IF_ERROR(buffer.Clear());
    }
    return absl::OkStatus();
  }));
  runtime::DelayStream(session_->stream());
  for (GuardedBuffer& buffer : buffers_) {
    if (is_late(buffer) && !buffer.tensor().is_output()) KG_RETURN_IF_ERROR(buffer.Reset(kPoison));
  }
  return ResetOutputs(poison);
}

absl::Status Instance::CallSetup() {
  return runtime::ToStatus(definition_.setup(session_->stream()));
}

absl::Status Instance::ResetOutputs(uint8_t poison) {
  for (GuardedBuffer& buffer : buffers_) {
    if (IsPooled(definition_, buffer.tensor())) {
      buffer.NotePoison(poison);
    } else if (buffer.tensor().is_output()) {
      KG_RETURN_IF_ERROR(buffer.Reset(poison));
    }
  }
  return runtime::SetBytes(pool_.get(), poison, pool_bytes_, session_->stream());
}

absl::Status Instance::Call() {
  const auto& call = only_layer_ ? definition_.layers[*only_layer_].call : definition_.launch;
  return runtime::ToStatus(call(session_->stream()));
}

absl::Status Instance::FingerprintOutputs(uint64_t* device_sum) const {
  for (const GuardedBuffer& buffer : buffers_) {
    if (!buffer.tensor().is_output() || IsPooled(definition_, buffer.tensor())) continue;
    KG_RETURN_IF_ERROR(buffer.Fingerprint(device_sum));
  }
  if (pool_bytes_ == 0) return absl::OkStatus();
  return runtime::ToStatus(
      harness::Fingerprint(pool_.get(), pool_bytes_, device_sum, session_->stream()));
}

absl::StatusOr<uint64_t> Instance::OutputFingerprint() const {
  uint64_t sum = 0;
  auto* on_device = static_cast<uint64_t*>(fingerprint_memory_.get());
  KG_RETURN_IF_ERROR(runtime::SetBytes(on_device, 0, sizeof(sum), session_->stream()));
  KG_RETURN_IF_ERROR(FingerprintOutputs(on_device));
  KG_RETURN_IF_ERROR(runtime::CopyToHost(&sum, on_device, sizeof(sum), session_->stream()));
  return sum;
}

absl::Status Instance::FetchOutputs() const {
  for (const GuardedBuffer& buffer : buffers_) {
    TensorState& tensor = buffer.tensor();
    if (!tensor.is_output()) continue;
    const auto* on_device = static_cast<const std::byte*>(tensor.DevicePointer());
    for (const auto [begin, end] : RangesInUse(tensor)) {
      KG_RETURN_IF_ERROR(runtime::CopyToHost(tensor.WrittenElements() + begin, on_device + begin,
                                             end - begin, session_->stream()));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<uint64_t>> Instance::InputFingerprints() const {
  std::vector<uint64_t> sums(buffers_.size());
  auto* on_device = static_cast<uint64_t*>(fingerprint_memory_.get());
  const int64_t bytes = std::ssize(sums) * 8;
  KG_RETURN_IF_ERROR(runtime::SetBytes(on_device, 0, bytes, session_->stream()));
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i].tensor().role() != Role::kIn) continue;
    KG_RETURN_IF_ERROR(buffers_[i].Fingerprint(on_device + i));
  }
  KG_RETURN_IF_ERROR(runtime::CopyToHost(sums.data(), on_device, bytes, session_->stream()));
  return sums;
}

absl::Status Instance::CheckInputsAndWorkspace() const {
  KG_ASSIGN_OR_RETURN(const std::vector<uint64_t> fingerprints, InputFingerprints());
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const TensorState& tensor = buffers_[i].tensor();
    if (fingerprints[i] != loaded_fingerprints_[i]) {
      return absl::DataLossError("the kernel wrote to its input " + tensor.name() + ", or near it");
    }
    if (tensor.role() == Role::kWorkspace) KG_RETURN_IF_ERROR(buffers_[i].CheckOutside());
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::testing
