# Chooses the back end and finds its toolkit. Each toolkit's function adds HIP's headers and runtime
# to the target kernelgate_hip, and sets `command` to what compiles a device file. The flags are
# those of build_defs/device_compile.bzl, so that both builds can share thresholds.

function(_kernelgate_require variable what remedy)
  if(NOT ${variable})
    message(FATAL_ERROR "kernelgate: cannot find ${what}. Set ${remedy}, or ${variable} itself.")
  endif()
endfunction()

function(_kernelgate_use_emu runtime)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    message(FATAL_ERROR "kernelgate: the emulator needs g++, not ${CMAKE_CXX_COMPILER}")
  endif()
  target_include_directories(kernelgate_hip SYSTEM INTERFACE
    "${runtime}/emu/include" "${runtime}/subset/include")
  # Counts are taken after optimization, so its level is the same in every build type.
  set(command bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compile_for_emulator.sh"
    "$<TARGET_FILE:kernelgate::rewrite_hip>" "${CMAKE_CXX_COMPILER}" -std=c++20 -O2 -fPIC
    -fno-math-errno -fno-stack-protector -fno-strict-aliasing -ffp-contract=off -U_FORTIFY_SOURCE
    -Wno-unknown-pragmas PARENT_SCOPE)
endfunction()

function(_kernelgate_use_cuda runtime)
  find_program(KERNELGATE_NVCC nvcc
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
  _kernelgate_require(KERNELGATE_NVCC nvcc CUDA_HOME)
  file(REAL_PATH "${KERNELGATE_NVCC}" nvcc)
  get_filename_component(root "${nvcc}/../.." ABSOLUTE)
  set(here HINTS "${root}/targets/x86_64-linux" "${root}" NO_DEFAULT_PATH)
  find_path(KERNELGATE_CUDA_INCLUDE_DIR cuda_runtime.h ${here} PATH_SUFFIXES include)
  _kernelgate_require(KERNELGATE_CUDA_INCLUDE_DIR "cuda_runtime.h in ${root}" CUDA_HOME)
  find_library(KERNELGATE_CUDART cudart_static ${here} PATH_SUFFIXES lib64 lib/x86_64-linux-gnu lib)
  _kernelgate_require(KERNELGATE_CUDART "libcudart_static.a in ${root}" CUDA_HOME)
  target_include_directories(kernelgate_hip SYSTEM INTERFACE
    "${runtime}/cuda/include" "${runtime}/subset/include" "${KERNELGATE_CUDA_INCLUDE_DIR}")
  target_link_libraries(kernelgate_hip INTERFACE "${KERNELGATE_CUDART}" dl rt)

  set(host_compiler "${CMAKE_CXX_COMPILER}")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_compiler "${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  set(command "${KERNELGATE_NVCC}" "-ccbin=${host_compiler}" -x=cu -std=c++20 -O3
    --expt-relaxed-constexpr -Xfatbin=-compress-all -Xcompiler=-fPIC,-Wno-unknown-pragmas)
  foreach(architecture IN LISTS KERNELGATE_CUDA_ARCHITECTURES)
    if(NOT architecture MATCHES "^(sm|compute)_(.+)")
      message(FATAL_ERROR "KERNELGATE_CUDA_ARCHITECTURES: '${architecture}' is not sm_NN or compute_NN")
    endif()
    list(APPEND command "-gencode=arch=compute_${CMAKE_MATCH_2},code=${architecture}")
  endforeach()
  set(command "${command}" PARENT_SCOPE)
endfunction()

function(_kernelgate_use_rocm runtime)
  set(here HINTS ${ROCM_PATH} ENV ROCM_PATH /opt/rocm)
  find_path(KERNELGATE_HIP_INCLUDE_DIR hip/hip_version.h ${here} PATH_SUFFIXES include)
  _kernelgate_require(KERNELGATE_HIP_INCLUDE_DIR "HIP's headers" ROCM_PATH)
  find_library(KERNELGATE_AMDHIP amdhip64 ${here} PATH_SUFFIXES lib lib/x86_64-linux-gnu)
  _kernelgate_require(KERNELGATE_AMDHIP libamdhip64 ROCM_PATH)
  find_program(KERNELGATE_HIP_CLANG clang++ ${here} PATH_SUFFIXES llvm/bin lib/llvm/bin bin)
  _kernelgate_require(KERNELGATE_HIP_CLANG "ROCm's clang++" ROCM_PATH)
  find_path(KERNELGATE_ROCM_BITCODE_DIR ocml.bc ${here} PATH_SUFFIXES amdgcn/bitcode lib/amdgcn/bitcode)
  _kernelgate_require(KERNELGATE_ROCM_BITCODE_DIR "ROCm's device libraries" ROCM_PATH)
  target_compile_definitions(kernelgate_hip INTERFACE __HIP_PLATFORM_AMD__)
  target_include_directories(kernelgate_hip SYSTEM INTERFACE "${KERNELGATE_HIP_INCLUDE_DIR}")
  target_link_libraries(kernelgate_hip INTERFACE "${KERNELGATE_AMDHIP}")
  # Unlike a RUNPATH, an RPATH also serves the libraries that libamdhip64 needs.
  target_link_options(kernelgate_hip INTERFACE LINKER:--disable-new-dtags,--allow-shlib-undefined)

  get_filename_component(root "${KERNELGATE_HIP_INCLUDE_DIR}" DIRECTORY)
  set(command "${KERNELGATE_HIP_CLANG}" -x hip -std=c++20 -O3 -fPIC "--rocm-path=${root}"
    "--rocm-device-lib-path=${KERNELGATE_ROCM_BITCODE_DIR}")
  list(TRANSFORM KERNELGATE_ROCM_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
  list(APPEND command ${architectures})
  file(READ "${KERNELGATE_HIP_INCLUDE_DIR}/hip/hip_version.h" version)
  if(version MATCHES "HIP_VERSION_MAJOR 5\n#define HIP_VERSION_MINOR 2\n")
    list(APPEND command -include kernelgate/runtime/rocm/debian_compat.h)
  endif()
  # clang gets the C and C++ libraries that the rest of the program is compiled against.
  foreach(folder IN LISTS CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    if(folder MATCHES "/c\\+\\+")
      list(APPEND command -stdlib++-isystem "${folder}")
    elseif(folder MATCHES "^(|.*/sysroot)/usr/include$")
      list(APPEND command "--sysroot=${CMAKE_MATCH_1}/")
    endif()
  endforeach()
  set(command "${command}" PARENT_SCOPE)
endfunction()

# Makes kernelgate_hip, with the back end and its command as properties.
function(_kernelgate_add_hip runtime)
  set(backend "${KERNELGATE_BACKEND}")
  if(backend STREQUAL "auto")
    get_property(detect GLOBAL PROPERTY KERNELGATE_DETECT_GPU)
    execute_process(COMMAND bash "${detect}" OUTPUT_VARIABLE backend
      OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    message(STATUS "kernelgate: this host suits -DKERNELGATE_BACKEND=${backend}")
  elseif(NOT backend MATCHES "^(cuda|rocm|emu)$")
    message(FATAL_ERROR "KERNELGATE_BACKEND is '${backend}': use cuda, rocm, emu or auto")
  endif()
  string(TOUPPER "KERNELGATE_${backend}" macro)
  if(NOT backend STREQUAL "emu" AND NOT ${macro}_ARCHITECTURES)
    message(FATAL_ERROR "${macro}_ARCHITECTURES: name at least one architecture")
  endif()
  add_library(kernelgate_hip INTERFACE)
  add_library(kernelgate::hip ALIAS kernelgate_hip)
  target_compile_definitions(kernelgate_hip INTERFACE ${macro})
  target_link_libraries(kernelgate_hip INTERFACE -pthread)
  cmake_language(CALL _kernelgate_use_${backend} "${runtime}")
  set_target_properties(kernelgate_hip PROPERTIES
    KERNELGATE_BACKEND "${backend}" KERNELGATE_COMMAND "${command}")
endfunction()
