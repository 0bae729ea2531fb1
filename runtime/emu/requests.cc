#include "kernelgate/runtime/emu/requests.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "kernelgate/runtime/analysis/request_cost.h"
#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/state.h"

namespace kernelgate::emu::internal {
namespace {

using analysis::Request;

constexpr size_t kWidestAccess = 16;
// Bounds the memory of a kernel that never ends. Lanes on the two sides of it are counted apart.
constexpr size_t kMaxRecordedVisits = 1 << 24;

struct Visit {
  uintptr_t address;
  size_t bytes;
};

// The visits to one instruction, lane after lane.
struct Trace {
  struct Run {
    int lane;
    size_t begin;
    size_t end;
  };

  Space space;
  Access access;
  Form form;
  std::vector<Visit> visits = {};
  std::vector<Run> runs = {};
};

// One site can reach both memories, and a copy both reads and writes.
using TracesOfSite = std::array<Trace*, 6>;

// Never destroyed: static objects may launch late.
struct Traces {
  std::vector<TracesOfSite> by_site;
  std::vector<Trace*> in_use;
};
Traces& AllTraces() {
  static auto& traces = *new Traces;
  return traces;
}

void Count(const Request& request, Space space, const DeviceModel& device) {
  if (request.active == 0) return;
  if (space == Space::kGlobal) {
    ++counts.global_requests;
    counts.global_sectors += Sectors(request, device.sector_bytes);
  } else {
    ++counts.shared_requests;
    counts.shared_bank_conflicts +=
        BankConflicts(request, device.target.wave_size, !device.is_amd());
  }
}

// The hooks do not tell a type's alignment. One that is narrow enough for an instruction and still
// comes in pieces has at most 4; of a wider one, the best that its size and addresses allow.
size_t PieceBytes(Form form, size_t longest, uintptr_t low_bits) {
  if (form != Form::kInPieces) return std::bit_ceil(longest);
  return size_t{1} << std::countr_zero(low_bits | (longest > kWidestAccess ? kWidestAccess : 4));
}

void CountVisit(const Trace& trace, size_t n, const DeviceModel& device) {
  const auto for_each_lane = [&](auto function) {
    for (const Trace::Run& run : trace.runs) {
      if (run.begin + n < run.end) function(run.lane, trace.visits[run.begin + n]);
    }
  };
  size_t longest = 0;
  uintptr_t low_bits = 0;
  for_each_lane([&](int, const Visit& visit) {
    longest = std::max(longest, visit.bytes);
    low_bits |= visit.address | visit.bytes;
  });
  const size_t piece = PieceBytes(trace.form, longest, low_bits);
  Request request;
  request.access = trace.access;
  request.bytes = static_cast<int>(piece);
  request.by_matrix = trace.form == Form::kMatrixRow;
  for (size_t offset = 0; offset < longest; offset += piece) {
    request.active = 0;
    for_each_lane([&](int lane, const Visit& visit) {
      request.active |= uint64_t{offset < visit.bytes} << lane;
      request.addresses[lane] = visit.address + offset;
    });
    Count(request, trace.space, device);
  }
}

}  // namespace

void RecordVisit(Caller caller, Space space, Access access, Form form, uintptr_t address,
                 size_t bytes) {
  Site* const site = SiteOf(caller);
  if (site == nullptr) return;
  if (recorded_visits == kMaxRecordedVisits) CountRequests();
  const OutsideKernel outside;
  Traces& traces = AllTraces();
  if (site->number == 0) {
    traces.by_site.emplace_back();
    site->number = static_cast<uint32_t>(traces.by_site.size());
  }
  Trace*& trace =
      traces.by_site[site->number - 1][2 * static_cast<int>(access) + (space == Space::kShared)];
  if (trace == nullptr) trace = new Trace{space, access, form};
  if (trace->runs.empty()) traces.in_use.push_back(trace);
  if (trace->runs.empty() || trace->runs.back().lane != current_thread->lane) {
    trace->runs.push_back({current_thread->lane, trace->visits.size(), trace->visits.size()});
  }
  trace->visits.push_back({address, bytes});
  ++trace->runs.back().end;
  ++recorded_visits;
}

void CountRequests() {
  const OutsideKernel outside;
  const DeviceModel& device = CurrentDevice();
  for (Trace* trace : AllTraces().in_use) {
    size_t most = 0;
    for (const Trace::Run& run : trace->runs) most = std::max(most, run.end - run.begin);
    for (size_t n = 0; n < most; ++n) CountVisit(*trace, n, device);
    trace->visits.clear();
    trace->runs.clear();
  }
  AllTraces().in_use.clear();
  recorded_visits = 0;
}

void CountIdealRequests(size_t bytes) {
  if (!counts_requests) return;
  const DeviceModel& device = CurrentDevice();
  const auto units = [bytes](size_t unit) { return (bytes + unit - 1) / unit; };
  counts.global_requests += units(kWidestAccess * device.target.wave_size);
  counts.global_sectors += units(device.sector_bytes);
}

}  // namespace kernelgate::emu::internal
