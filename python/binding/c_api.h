// The functions that the Python package calls through ctypes. python/kernelgate/binding.py mirrors
// this file, and the two ship together, so nothing here is kept compatible.
//
// But for kg_is_selected, an int result is a CaseResult::Status, and kg_message says why it is not
// OK. A callback returns 0 if Python raised an exception, which Python raises again later.

#ifndef KERNELGATE_PYTHON_BINDING_C_API_H_
#define KERNELGATE_PYTHON_BINDING_C_API_H_

#include <cstdint>

extern "C" {

struct KgOptions {
  int ordinal;
  // These two are part of a CPU's key.
  const char* isa;
  int threads;
  // Names the versions of PyTorch and Triton, which take the place of the compiler.
  const char* framework;
  const char* tag;
  uint64_t seed;
  double timeout_seconds;
  // pytest captures standard error, so a hang is reported to this file descriptor.
  int terminal;
};

struct KgTensor {
  const char* name;
  const char* type;
  // This is a testing::Role.
  int role;
  int rank;
  const int64_t* shape;
  const int64_t* strides;
  // This is null, or the lowest and the highest value.
  const double* range;
  int64_t misalign;
};

// The reference of one output. Element i may be off by relative * |values[i]|, plus the entry of
// `absolute` for its row along the last axis.
struct KgExpected {
  const double* values;
  double relative;
  const double* absolute;
};

struct KgLaunch {
  // Of what is no kernel, this is "memset" or "memcpy".
  const char* name;
  int is_kernel;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;
  uint32_t registers;
};

struct KgCase {
  const char* id;
  void* stream;
  int hot;
  int deterministic;
  int special_values;
  double flops;
  // A negative number stands for the size of the tensors.
  double bytes;

  // Calls kg_add_tensor for each tensor that the op returns. It may call kg_fill.
  int (*describe_results)();
  // The memory must start on a 256-byte boundary.
  int (*allocate)(int64_t bytes, void** memory);
  int (*release)(void* memory);
  // Says where each tensor starts, for all the calls that follow.
  int (*bind)(void** tensors);
  int (*call)();
  // Copies what the last call returned into the tensors that were described for it.
  int (*collect)();
  // Calls the op, and gives the most that it allocated at once and what it kept.
  int (*call_with_meter)(int64_t* peak_bytes, int64_t* kept_bytes);
  // Fills in an entry for each output, which must last until the next call. It may call kg_fill.
  int (*expect)(KgExpected* outputs);
  // Adds the last call's errors to those before, and judges them together once it has enough. It
  // may call kg_fill.
  int (*sum_errors)(int* wants_more);
  // Calls the op under PyTorch's profiler. The launches must last until the case ends.
  int (*call_with_trace)(KgLaunch** launches, int* count);
  // Notes what the reference gives in this pass. It may call kg_fill.
  int (*record_pass)(const char* name);
  // These two are null on a device that has no streams.
  int (*delay_other_streams)();
  int (*synchronize)();
};

const char* kg_message();

// Chooses the device of this process, and forgets any cases.
int kg_open(const KgOptions* options);
const char* kg_device_key();

// These describe the case for the next kg_test or kg_measure, starting with its arguments.
void kg_clear_tensors();
void kg_add_tensor(const KgTensor* tensor);
// Writes the values that an input has for the reference to packed device memory.
int kg_fill(int tensor, void* memory);

// Runs every pass of the correctness test.
int kg_test(const KgCase* test_case);
// Calls record_pass for each kind of values that the test has, and never calls the op.
int kg_record(const KgCase* test_case);

// The rest serves a measuring program, in this order.
void kg_add_case(const char* op, const char* id);
// Each list has an item on each line.
int kg_select(const char* ops, const char* globs, const char* cases_file);
int kg_is_selected(const char* id);
int kg_write_plan(const char* path);
// Waits for the device, and keeps it. `whole` says that no case of these ops was left out before
// kg_add_case.
int kg_begin_results(const char* path, int whole);
void kg_begin_case(const char* id);
int kg_measure(const KgCase* test_case);
// Records the outcome of the whole test function, which may have failed outside kg_measure.
void kg_end_case(int status, const char* message);
int kg_end_results();
}

#endif  // KERNELGATE_PYTHON_BINDING_C_API_H_
