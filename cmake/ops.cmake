# kernelgate's own ops: each KERNELGATE_OP under ops/, with every kernel under kernels/ to draw on.

_kernelgate_sources(device_sources hip kernels)
_kernelgate_sources(host_sources cc kernels)
kernelgate_add_device_library(kernelgate_kernels SOURCES ${device_sources})
target_sources(kernelgate_kernels PRIVATE ${host_sources})
# It also gets the code that ops share, which calls the op API.
target_link_libraries(kernelgate_kernels PUBLIC kernelgate::host kernelgate_runtime kernelgate::abseil)
get_target_property(backend kernelgate_hip KERNELGATE_BACKEND)
if(backend STREQUAL "cuda" AND EXISTS "${KERNELGATE_CUDA_INCLUDE_DIR}/cublas_v2.h")
  set_source_files_properties(${host_sources} PROPERTIES
    COMPILE_DEFINITIONS KERNELGATE_HAVE_CUBLAS_HEADERS=1)
endif()

_kernelgate_sources(definitions cc ops)
_kernelgate_sources(device_definitions hip ops)
# A model links the ops that it names as layers.
set(tinyllama_layers rmsnorm_op rope_op silu_mul_op)
set(first_op "")
foreach(file IN LISTS definitions device_definitions)
  file(STRINGS "${file}" lines REGEX "^KERNELGATE_OP\\(")
  string(REGEX MATCHALL "KERNELGATE_OP\\([A-Za-z0-9_]+" names "${lines}")
  list(TRANSFORM names REPLACE ".*\\(" "")
  list(LENGTH names count)
  if(count EQUAL 1)
    kernelgate_add_op(${names} SOURCES "${file}" LIBRARIES kernelgate_kernels ${${names}_layers}
      THRESHOLDS perf_gates/thresholds)
    # Half of the time that an op takes to compile goes on this header.
    if(NOT first_op)
      set(first_op ${names}_op)
      target_precompile_headers(${first_op} PRIVATE <kernelgate/testing/op.h>)
    elseif(file IN_LIST definitions)
      target_precompile_headers(${names}_op REUSE_FROM ${first_op})
    endif()
  elseif(count EQUAL 0 AND file IN_LIST definitions)
    target_sources(kernelgate_kernels PRIVATE "${file}")
  else()
    message(FATAL_ERROR "${file} defines ${count} ops, not one")
  endif()
endforeach()
kernelgate_add_profiler(profiler)
