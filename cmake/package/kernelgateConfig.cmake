# find_package(kernelgate) reads this file.

if(CMAKE_VERSION VERSION_LESS 3.22)
  set(kernelgate_FOUND FALSE)
  set(kernelgate_NOT_FOUND_MESSAGE "kernelgate needs CMake 3.22 or later")
  return()
endif()

get_filename_component(_kernelgate_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET kernelgate::host)
  # Only a package that CMake installed takes libraries from the host.
  include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake" OPTIONAL)
  include("${CMAKE_CURRENT_LIST_DIR}/kernelgateTargets.cmake")
  set_property(GLOBAL PROPERTY KERNELGATE_RUNTIME_DIR "${_kernelgate_prefix}/share/kernelgate/runtime")
  set_property(GLOBAL PROPERTY KERNELGATE_RECIPE_DIR "${CMAKE_CURRENT_LIST_DIR}")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/functions.cmake")
