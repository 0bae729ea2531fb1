// One case, set up on a device and ready to be called.

#ifndef KERNELGATE_TESTING_DEVICE_INSTANCE_H_
#define KERNELGATE_TESTING_DEVICE_INSTANCE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/testing/device/guarded_buffer.h"
#include "kernelgate/testing/device/session.h"
#include "kernelgate/testing/problem/definition.h"
#include "kernelgate/testing/spec/cases.h"

namespace kernelgate::testing {

// Runs the op's definition, which needs no device. Returns Unimplemented if the op calls
// Unsupported.
absl::StatusOr<Definition> Define(const Case& test_case);
// Also returns Unimplemented if a case that only the full tier has is too large for the device.
absl::StatusOr<Definition> Define(const Case& test_case, const runtime::DeviceInfo& device);

// Returns the timed and GPU-only cases whose offsets exceed 32 bits, but which touch so little
// memory that the emulator can check them.
std::vector<Case> SparseCases(const OpSpec& op, const runtime::DeviceInfo& emulator);

class Instance {
 public:
  static absl::StatusOr<Instance> Create(Session& session, std::string id, Definition definition);

  const std::string& id() const { return id_; }
  const Definition& definition() const { return definition_; }
  Session& session() const { return *session_; }
  const GuardedBuffer& BufferOf(const Tensor& tensor) const;

  // This seed chooses the output elements to check, so that new inputs get other elements.
  uint64_t SampleSeed() const { return session_->options().seed + (draw_ << 32); }

  absl::Status Load(const Pass& pass);

  // Timed calls alternate between two sets of inputs. Call CacheInputs after each Load, and
  // KeepInputs before the second. The references know only the values of the last Load.
  absl::Status CacheInputs();
  void KeepInputs();
  // Queues work that gives the inputs the kept values, or the loaded ones again.
  absl::Status UseInputs(bool kept);

  // Poisons the outputs and the workspace, then runs the op's set-up.
  absl::Status Prepare(uint8_t poison);
  absl::Status Poison(uint8_t poison, bool with_workspace);
  // Tells the emulator that the poison is not a value.
  void MarkUnwritten(bool with_workspace) const;
  // Clears the inputs, and queues their values and the outputs' poison behind a delay.
  absl::Status ArriveLate(uint8_t poison);

  // These four are queued: use them inside Session::Run.
  absl::Status ResetOutputs(uint8_t poison);
  absl::Status CallSetup();
  absl::Status Call();
  absl::Status FingerprintOutputs(uint64_t* device_sum) const;

  // Hashes the outputs and their guard regions, as they are now.
  absl::StatusOr<uint64_t> OutputFingerprint() const;

  // Narrows Call to one layer of a model, or widens it again.
  void CallOnly(std::optional<int> layer) { only_layer_ = layer; }
  // Copies the outputs to the host, for conditions and for the references of a model's layers.
  absl::Status FetchOutputs() const;

  // Returns DataLoss if an input differs from what Load left, or the workspace was overrun.
  absl::Status CheckInputsAndWorkspace() const;

 private:
  Instance(Session& session, std::string id, Definition definition);
  absl::StatusOr<std::vector<uint64_t>> InputFingerprints() const;

  Session* session_;
  std::string id_;
  Definition definition_;
  // These are in the order of the definition's tensors.
  std::vector<GuardedBuffer> buffers_;
  // A model's hundreds of outputs lie side by side, so that one launch poisons or hashes them all.
  runtime::Memory pool_;
  int64_t pool_bytes_ = 0;
  std::optional<int> only_layer_;
  uint64_t draw_ = 0;
  bool using_kept_inputs_ = false;
  runtime::Memory fingerprint_memory_;
  std::vector<uint64_t> loaded_fingerprints_;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_DEVICE_INSTANCE_H_
