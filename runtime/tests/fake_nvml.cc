// An old driver's NVML. A card's UUID is "GPU-" and its throttle reasons in hexadecimal.

#include <cstdio>
#include <cstring>

namespace {

constexpr int kNotFound = 6;
unsigned long long card;

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlSystemGetDriverVersion(char* version, unsigned length) {
  std::snprintf(version, length, "525.60.13");
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  *device = &card;
  return std::sscanf(uuid, "GPU-%llx", &card) == 1 ? 0 : kNotFound;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, void** device) {
  return std::strcmp(bus_id, "0000:1B:00.0") == 0 ? nvmlDeviceGetHandleByUUID("GPU-0", device)
                                                  : kNotFound;
}

int nvmlDeviceGetClockInfo(void* /*device*/, int clock, unsigned* mhz) {
  *mhz = 1000 + clock;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* device, unsigned long long* reasons) {
  *reasons = *static_cast<unsigned long long*>(device);
  return 0;
}

}  // extern "C"
