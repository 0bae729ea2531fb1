# Everything that find_package and FetchContent give a project. cmake.md is the manual.

cmake_policy(VERSION 3.22...3.31)

set(KERNELGATE_BACKEND auto CACHE STRING "cuda, rocm, emu, or auto for what this host has")
set_property(CACHE KERNELGATE_BACKEND PROPERTY STRINGS auto cuda rocm emu)
set(KERNELGATE_CUDA_ARCHITECTURES "sm_90a;compute_80" CACHE STRING
  "sm_NN is machine code, and compute_NN is PTX")
set(KERNELGATE_ROCM_ARCHITECTURES "gfx90a;gfx942;gfx1100" CACHE STRING "AMD GPUs to compile for")

# Follows cmake_parse_arguments(... arg ...). The arguments are the keywords that must be given.
function(_kernelgate_check_arguments caller)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${caller}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  foreach(keyword IN LISTS ARGN)
    if("${arg_${keyword}}" STREQUAL "")
      message(FATAL_ERROR "${caller}: ${keyword} is missing")
    endif()
  endforeach()
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/toolkits.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/device_library.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tests.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/resources.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/project.cmake")
