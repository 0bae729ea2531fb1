// Runs on every device of the back end in force.

#include "kernelgate/runtime/device.h"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "absl/strings/match.h"
#include "kernelgate/runtime/tests/everyday_kernels.h"

#if defined(KERNELGATE_CUDA) || defined(KERNELGATE_ROCM) || defined(KERNELGATE_EMU)
#error "The back end must not reach plain C++, or switching it would rebuild everything."
#endif

namespace kernelgate::runtime {
namespace {

class DeviceTest : public testing::Test {
 protected:
  void SetUp() override {
    const absl::StatusOr<std::vector<DeviceInfo>> devices = ListDevices();
    ASSERT_TRUE(devices.ok()) << devices.status();
    devices_ = *devices;
  }

  template <class Body>
  void OnEachDevice(Body body) {
    for (const DeviceInfo& device : devices_) {
      SCOPED_TRACE(device.key);
      ASSERT_EQ(UseDevice(device), absl::OkStatus());
      stream_ = CreateStream().value();
      body(device);
      memory_.clear();
    }
  }

  template <class T>
  T* Upload(const std::vector<T>& values) {
    const auto bytes = static_cast<int64_t>(values.size() * sizeof(T));
    void* device = memory_.emplace_back(Allocate(bytes).value()).get();
    EXPECT_EQ(CopyToDevice(device, values.data(), bytes, stream()), absl::OkStatus());
    return static_cast<T*>(device);
  }

  template <class T>
  std::vector<T> Download(const T* device, int count) {
    std::vector<T> values(count);
    EXPECT_EQ(CopyToHost(values.data(), device, count * sizeof(T), stream()), absl::OkStatus());
    return values;
  }

  Stream stream() const { return stream_.get(); }

 private:
  std::vector<DeviceInfo> devices_;
  OwnedStream stream_;
  std::vector<Memory> memory_;
};

std::vector<float> Sequence(int count, float first) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST_F(DeviceTest, DescribesItself) {
  OnEachDevice([](const DeviceInfo& device) {
    EXPECT_TRUE(absl::StartsWith(device.key, device.architecture + "-"));
    EXPECT_NE(device.unit_id, "");
    EXPECT_NE(device.compiler, "");
    EXPECT_GT(device.memory_bytes, 0);
    EXPECT_GT(device.last_level_cache_bytes, 0);
    EXPECT_EQ(CurrentLaunchTarget().compute_units, device.compute_units);
    EXPECT_GE(CurrentLaunchTarget().max_shared_bytes, 48 << 10);
    EXPECT_EQ(ReadWorkCounts().has_value(), device.emulated);
  });
}

TEST_F(DeviceTest, ReducesWithShufflesSharedMemoryAndAtomics) {
  OnEachDevice([&](const DeviceInfo&) {
    float* sum = Upload<float>({0});
    ASSERT_TRUE(AddUp(Upload(Sequence(4000, 1)), 1000, sum, stream()).ok());
    EXPECT_EQ(Download(sum, 1)[0], 4000 * 4001 / 2);
  });
}

TEST_F(DeviceTest, RunsATemplatedKernelLaunchedFromAHeader) {
  OnEachDevice([&](const DeviceInfo&) {
    float* out = Upload(std::vector<float>(192));
    ASSERT_TRUE(ReverseAsHalves(Upload(Sequence(192, 1024.25)), 2, out, stream()).ok());
    const std::vector<float> got = Download(out, 192);
    for (int i = 0; i < 192; ++i) EXPECT_EQ(got[i], 1024 + i / 96 * 96 + 95 - i % 96) << i;
  });
}

TEST_F(DeviceTest, ConstantMemoryAndVectorOperatorsWork) {
  OnEachDevice([&](const DeviceInfo&) {
    const float constants[] = {1, 2, 3, 4};
    float* out = Upload(std::vector<float>(4));
    ASSERT_TRUE(MixConstants(constants, out, stream()).ok());
    EXPECT_EQ(Download(out, 4), (std::vector<float>{1, 3.5, 7, 11.5}));
  });
}

TEST_F(DeviceTest, ShufflesStayWithinTheirWidth) {
  OnEachDevice([&](const DeviceInfo&) {
    const int wave = CurrentLaunchTarget().wave_size;
    std::vector<int> expected;
    for (int t = 0; t < 2 * wave; ++t) {
      expected.insert(expected.end(), {t % 16 == 0 ? t : t - 1, t % 16 == 15 ? t : t + 1, t ^ 1,
                                       t / 8 * 8 + 2, (wave + 2) / 3});
    }
    int* out = Upload(std::vector<int>(expected.size()));
    ASSERT_TRUE(ExchangeInWaves(out, stream()).ok());
    EXPECT_EQ(Download(out, 2 * wave * kWaveResults), expected);
  });
}

TEST_F(DeviceTest, CopiesAndFillsOnTheDevice) {
  OnEachDevice([&](const DeviceInfo&) {
    uint8_t* bytes = Upload<uint8_t>({1, 2, 3, 4, 5});
    EXPECT_EQ(CopyOnDevice(bytes + 3, bytes, 2, stream()), absl::OkStatus());
    EXPECT_EQ(SetBytes(bytes, 9, 2, stream()), absl::OkStatus());
    EXPECT_EQ(Download(bytes, 5), (std::vector<uint8_t>{9, 9, 3, 1, 2}));
  });
}

TEST_F(DeviceTest, KernelsReadMappedMemory) {
  OnEachDevice([&](const DeviceInfo&) {
    const MappedMemory mapped = AllocateMapped(16).value();
    std::iota(static_cast<float*>(mapped.host.get()), static_cast<float*>(mapped.host.get()) + 4,
              1.0f);
    float* sum = Upload<float>({0});
    ASSERT_TRUE(AddUp(static_cast<float*>(mapped.device), 1, sum, stream()).ok());
    EXPECT_EQ(Download(sum, 1)[0], 10);
  });
}

TEST_F(DeviceTest, TooLittleMemoryNamesTheSizesAndSpoilsNothing) {
  OnEachDevice([&](const DeviceInfo&) {
    const absl::Status status = Allocate(int64_t{1} << 50).status();
    EXPECT_TRUE(absl::IsResourceExhausted(status)) << status;
    EXPECT_TRUE(absl::StrContains(status.message(), "1125899906842624 bytes, with")) << status;
    EXPECT_TRUE(absl::IsInvalidArgument(Allocate(-1).status()));
    EXPECT_TRUE(LaunchEmptyKernel(1, stream()).ok());
  });
}

TEST_F(DeviceTest, ARefusedLaunchIsReportedOnce) {
  OnEachDevice([&](const DeviceInfo&) {
    EXPECT_TRUE(absl::IsInternal(ToStatus(LaunchEmptyKernel(2048, stream()))));
    EXPECT_TRUE(LaunchEmptyKernel(1024, stream()).ok());
    EXPECT_EQ(Synchronize(stream()), absl::OkStatus());
  });
}

TEST_F(DeviceTest, OnlyARealDeviceTellsTheTime) {
  OnEachDevice([&](const DeviceInfo& device) {
    const Event start = CreateEvent().value();
    const Event stop = CreateEvent().value();
    EXPECT_EQ(Record(start, stream()), absl::OkStatus());
    EXPECT_TRUE(LaunchEmptyKernel(1, stream()).ok());
    EXPECT_EQ(Record(stop, stream()), absl::OkStatus());
    EXPECT_EQ(Synchronize(stream()), absl::OkStatus());
    EXPECT_EQ(ElapsedNanoseconds(start, stop).value_or(0) > 0, !device.emulated);
  });
}

}  // namespace
}  // namespace kernelgate::runtime
