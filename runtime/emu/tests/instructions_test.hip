// Operands are gathered from lane to element, the opposite way from the emulator's own maps.

#include <hip/hip_fp16.h>

#include "kernelgate/runtime/emu/intrinsics.h"
#include "kernelgate/runtime/emu/tests/fixture.h"

namespace kernelgate::emu {
namespace {

enum class Input { kF32, kF16, kBF16, kI8 };

int A(int m, int k) { return (m * 7 + k * 3 + m * k) % 23 - 11; }
int B(int k, int n) { return (k * 5 + n * 11 + k * n * n) % 19 - 9; }

void SetSlot(Input input, void* registers, int slot, int value) {
  const auto real = static_cast<float>(value);
  if (input == Input::kF32) static_cast<float*>(registers)[slot] = real;
  if (input == Input::kF16) static_cast<__half*>(registers)[slot] = real;
  if (input == Input::kBF16) static_cast<uint16_t*>(registers)[slot] = __float_as_uint(real) >> 16;
  if (input == Input::kI8) static_cast<int8_t*>(registers)[slot] = static_cast<int8_t>(value);
}

void LoadOperands(int device, Input input, int depth, void* a, void* b) {
  const int lane = threadIdx.x;
  if (device == kWave32) {
    const int packed = depth / 8;
    for (int i = 0; i < 4 * packed; ++i) {
      const int index = i / packed;
      const int k = lane % 4 * packed + i % packed;
      SetSlot(input, a, i, A(lane / 4 + index % 2 * 8, k + index / 2 * depth / 2));
      if (index < 2) SetSlot(input, b, i, B(k + index * depth / 2, lane / 4));
    }
    return;
  }
  const int slots = device == kWmma ? depth : depth / 4;
  for (int i = 0; i < slots; ++i) {
    const int k = device == kWmma ? i : lane / 16 * slots + i;
    SetSlot(input, a, i, A(lane % 16, k));
    SetSlot(input, b, i, B(k, lane % 16));
  }
}

int Product(int device, int depth, int slot) {
  const int lane = threadIdx.x;
  int m = device == kWmma ? 2 * slot + lane / 16 : lane / 16 * 4 + slot;
  int n = lane % 16;
  if (device == kWave32) {
    m = lane / 4 + slot / 2 * 8;
    n = lane % 4 * 2 + slot % 2;
  }
  int sum = 0;
  for (int k = 0; k < depth; ++k) sum += A(m, k) * B(k, n);
  return sum;
}

template <internal::MatrixOp kOp, class Accumulator, int kSlots, class Register, int kA, int kB>
__global__ void CountRight(
    internal::Instruction<kOp, Accumulator, kSlots, Register, kA, kB> multiply, int device,
    Input input, int depth, int* right) {
  Register a[kA] = {};
  Register b[kB] = {};
  Accumulator acc[kSlots];
  LoadOperands(device, input, depth, a, b);
  for (int slot = 0; slot < kSlots; ++slot) acc[slot] = slot + threadIdx.x;
  multiply(acc, a, b);
  for (int slot = 0; slot < kSlots; ++slot) {
    atomicAdd(right, static_cast<int>(acc[slot]) ==
                         Product(device, depth, slot) + slot + static_cast<int>(threadIdx.x));
  }
}

class InstructionTest : public EmulatorTest {
 protected:
  template <class Instruction>
  void ExpectProduct(Instruction instruction, int device, Input input, int depth) {
    int* right = New<int>(1);
    *right = 0;
    const int lanes = kDevices[device].target.wave_size;
    const uint64_t before = ReadCounts().matrix_instructions;
    hipSetDevice(device);
    CountRight<<<1, lanes>>>(instruction, device, input, depth, right);
    EXPECT_EQ(Outcome(), "ok");
    EXPECT_EQ(*right, device == kWave32 ? 16 * 8 : 16 * 16);
    EXPECT_EQ(ReadCounts().matrix_instructions, before + 1);

    CountRight<<<1, lanes - 1>>>(instruction, device, input, depth, right);
    EXPECT_TRUE(FailedWith({"lanes reached a matrix instruction"}));
    hipSetDevice((device + 1) % kDeviceCount);
    CountRight<<<1, lanes>>>(instruction, device, input, depth, right);
    EXPECT_TRUE(FailedWith({"CountRight", "illegal instruction"}));
  }
};

TEST_F(InstructionTest, MmaSync) {
  ExpectProduct(MmaM16N8K16F16, kWave32, Input::kF16, 16);
  ExpectProduct(MmaM16N8K16BF16, kWave32, Input::kBF16, 16);
  ExpectProduct(MmaM16N8K32S8, kWave32, Input::kI8, 32);
}

TEST_F(InstructionTest, Mfma) {
  ExpectProduct(Mfma16x16x4F32, kWave64, Input::kF32, 4);
  ExpectProduct(Mfma16x16x16F16, kWave64, Input::kF16, 16);
  ExpectProduct(Mfma16x16x16BF16, kWave64, Input::kBF16, 16);
  ExpectProduct(Mfma16x16x16I8, kWave64, Input::kI8, 16);
  ExpectProduct(Mfma16x16x32I8, kWave64, Input::kI8, 32);
}

TEST_F(InstructionTest, Wmma) {
  ExpectProduct(Wmma16x16x16F16, kWmma, Input::kF16, 16);
  ExpectProduct(Wmma16x16x16BF16, kWmma, Input::kBF16, 16);
  ExpectProduct(Wmma16x16x16I8, kWmma, Input::kI8, 16);
}

__global__ void WmmaWithUnequalHalves() {
  int32_t acc[8] = {};
  const uint32_t operand[4] = {threadIdx.x};
  Wmma16x16x16I8(acc, operand, operand);
}

TEST_F(InstructionTest, WmmaNeedsItsOperandsInBothHalvesOfTheWave) {
  hipSetDevice(kWmma);
  WmmaWithUnequalHalves<<<1, 32>>>();
  EXPECT_TRUE(FailedWith({"lanes 0 and 16"}));
}

__global__ void LoadFourMatrices(uint32_t (*out)[2][4], int skew) {
  __shared__ uint16_t rows[33][8];
  for (int column = 0; column < 8; ++column) rows[threadIdx.x][column] = threadIdx.x * 8 + column;
  __syncthreads();
  LdMatrixX4(out[threadIdx.x][0], rows[threadIdx.x] + skew);
  LdMatrixX4Trans(out[threadIdx.x][1], rows[threadIdx.x]);
}

TEST_F(InstructionTest, LdMatrix) {
  hipSetDevice(kWave32);
  auto* out = New<uint32_t[2][4]>(32);
  LoadFourMatrices<<<1, 32>>>(out, 0);
  for (uint32_t lane = 0; lane < 32; ++lane) {
    for (uint32_t matrix = 0; matrix < 4; ++matrix) {
      const uint32_t plain = matrix * 64 + lane / 4 * 8 + lane % 4 * 2;
      const uint32_t transposed = matrix * 64 + lane % 4 * 16 + lane / 4;
      EXPECT_EQ(out[lane][0][matrix], plain | (plain + 1) << 16);
      EXPECT_EQ(out[lane][1][matrix], transposed | (transposed + 8) << 16);
    }
  }
  LoadFourMatrices<<<1, 32>>>(out, 4);
  EXPECT_TRUE(FailedWith({"misaligned", "ldmatrix"}));
}

__global__ void CopyInTwoGroups(const int* in, int pending_groups, int* out) {
  __shared__ int staged[12];
  CpAsync16(staged, in);
  CpAsyncCommit();
  CpAsync16(staged + 4, in + 4, 4);
  CpAsyncCommit();
  CpAsync16(staged + 8, nullptr, 0);
  CpAsyncWait(pending_groups);
  for (int i = 0; i < 4; ++i) out[i] = staged[i * 2 + 2];
}

TEST_F(InstructionTest, AnAsynchronousCopyLandsOnlyAtItsWait) {
  hipSetDevice(kWave32);
  int* in = New<int>(5);
  int* out = New<int>(4);
  for (int i = 0; i < 5; ++i) in[i] = 10 + i;
  const std::vector<int> expected[] = {{12, 14, 0, -1}, {12, -1, -1, -1}, {-1, -1, -1, -1}};
  for (const int pending_groups : {2, 1, 0}) {
    const uint64_t before = ReadCounts().global_bytes_read;
    CopyInTwoGroups<<<2, 1>>>(in, pending_groups, out);
    EXPECT_EQ(std::vector(out, out + 4), expected[pending_groups]);
    EXPECT_EQ(ReadCounts().global_bytes_read, before + 40);
  }
}

}  // namespace
}  // namespace kernelgate::emu
