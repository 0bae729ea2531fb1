// A graph is the list of the calls that were put off. A replay counts as they would have.

#include "kernelgate/runtime/graph.h"

#include <utility>

#include "kernelgate/runtime/emu/state.h"

namespace kernelgate::runtime {

using emu::internal::capture;

LaunchStatus Graph::Capture(Stream /*stream*/, const std::function<LaunchStatus()>& queue) {
  executable_ = nullptr;
  if (capture != nullptr) return LaunchStatus::InvalidArgument("a capture is already under way");
  auto recorded = std::make_shared<emu::internal::Capture>();
  capture = recorded.get();
  const LaunchStatus queued = queue();
  capture = nullptr;
  if (recorded->waited) {
    static_cast<void>(hipGetLastError());
    return {LaunchStatus::kRuntimeError, "a launch waited for the device while it was captured"};
  }
  if (queued.ok()) executable_ = std::move(recorded);
  return queued;
}

LaunchStatus Graph::Launch(Stream stream) const {
  for (const auto& call : static_cast<emu::internal::Capture*>(executable_.get())->calls)
    call(stream);
  return LastLaunchStatus();
}

}  // namespace kernelgate::runtime
