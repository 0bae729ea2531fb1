cmake_minimum_required(VERSION 3.22...3.31)

file(STRINGS VERSION version REGEX "^[0-9]")
string(REGEX MATCH "^[0-9.]+" numeric_version "${version}")
project(kernelgate VERSION ${numeric_version} LANGUAGES CXX)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS VERSION)

option(KERNELGATE_BUILD_OPS "Build kernelgate's own ops and their tests" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/dependencies.cmake)
include(cmake/formats.cmake)
include(cmake/libraries.cmake)

set_property(GLOBAL PROPERTY KERNELGATE_RUNTIME_DIR "${PROJECT_SOURCE_DIR}/runtime")
set_property(GLOBAL PROPERTY KERNELGATE_DETECT_GPU "${PROJECT_SOURCE_DIR}/build_defs/detect_gpu.sh")
include(cmake/package/functions.cmake)
_kernelgate_make_portable(kernelgate_cli)

if(KERNELGATE_BUILD_OPS)
  enable_testing()
  include(cmake/ops.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
