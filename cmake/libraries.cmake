# kernelgate's host libraries and programs. Sources are found by folder, so there is no list to keep.

set(root "${PROJECT_SOURCE_DIR}")
set(include "${PROJECT_BINARY_DIR}/include")
set(generated "${PROJECT_BINARY_DIR}/generated")

# The files under some folders that match *.EXTENSION, but for tests and programs.
function(_kernelgate_sources variable extension)
  list(TRANSFORM ARGN REPLACE ".+" "${root}/\\0/*.${extension}" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${root}" ${patterns})
  _kernelgate_read_recipe(excluded NOT_IN_LIBRARY)
  list(JOIN excluded | excluded)
  string(REPLACE "*" "[^/]*" excluded "${excluded}")
  list(FILTER files EXCLUDE REGEX "/(tests|testdata|study)/|/(${excluded})$")
  list(TRANSFORM files PREPEND "${root}/")
  set(${variable} "${files}" PARENT_SCOPE)
endfunction()

# Headers are included as "kernelgate/<path>".
file(MAKE_DIRECTORY "${include}/kernelgate" "${generated}")
foreach(folder common kernels ops perf_gates runtime testing tools)
  file(CREATE_LINK "${root}/${folder}" "${include}/kernelgate/${folder}" SYMBOLIC)
endforeach()
add_library(kernelgate_headers INTERFACE)
target_include_directories(kernelgate_headers INTERFACE
  "$<BUILD_INTERFACE:${include}>" "$<INSTALL_INTERFACE:include>")
target_compile_features(kernelgate_headers INTERFACE cxx_std_20)

add_library(kernelgate_abseil INTERFACE)
target_link_libraries(kernelgate_abseil INTERFACE -pthread absl::cleanup absl::flat_hash_map
  absl::flat_hash_set absl::statusor absl::str_format absl::strings absl::synchronization absl::time)

file(GLOB protos CONFIGURE_DEPENDS RELATIVE "${root}" "${root}/perf_gates/proto/*.proto")
list(TRANSFORM protos REPLACE "(.+)\\.proto" "${generated}/kernelgate/\\1.pb.cc" OUTPUT_VARIABLE proto_sources)
list(TRANSFORM protos REPLACE "(.+)\\.proto" "${generated}/kernelgate/\\1.pb.h" OUTPUT_VARIABLE proto_headers)
list(TRANSFORM protos PREPEND "${include}/kernelgate/")
add_custom_command(OUTPUT ${proto_sources} ${proto_headers}
  COMMAND protobuf::protoc "-I${include}" "--cpp_out=${generated}" ${protos}
  DEPENDS ${protos} VERBATIM)

function(_kernelgate_embed output header function)
  list(TRANSFORM ARGN PREPEND "${root}/" OUTPUT_VARIABLE patterns)
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  list(REMOVE_ITEM files "${root}/build_defs/embed.sh")
  add_custom_command(OUTPUT "${generated}/${output}"
    COMMAND sh "${root}/build_defs/embed.sh" "${generated}/${output}" ${header} ${function} ${files}
    DEPENDS "${root}/build_defs/embed.sh" ${files} VERBATIM)
endfunction()
_kernelgate_embed(page_files.cc perf_gates/html/page_files.h PageFiles "perf_gates/html/page/*")
_kernelgate_embed(build_scripts.cc tools/project/toolkit.h BuildScripts "build_defs/*.sh" LICENSE)

set(KERNELGATE_PLOTLY "$ENV{KERNELGATE_PLOTLY}" CACHE FILEPATH "plotly.min.js, for HTML reports' plots")
if(KERNELGATE_PLOTLY)
  # Where the command looks for it.
  configure_file("${KERNELGATE_PLOTLY}" "${PROJECT_BINARY_DIR}/share/kernelgate/plotly.min.js" COPYONLY)
else()
  message(STATUS "kernelgate: HTML reports will have no plots; set KERNELGATE_PLOTLY to a plotly.min.js")
endif()

find_path(KERNELGATE_BOOST_INCLUDE_DIR boost/math/distributions/students_t.hpp REQUIRED)
find_path(KERNELGATE_CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)

_kernelgate_sources(sources cc common perf_gates testing)
add_library(kernelgate_host STATIC ${sources} ${proto_sources} "${generated}/page_files.cc"
  "${root}/runtime/products.cc")
target_include_directories(kernelgate_host SYSTEM PRIVATE
  "${KERNELGATE_BOOST_INCLUDE_DIR}" "${KERNELGATE_CLI11_INCLUDE_DIR}")
target_compile_definitions(kernelgate_host PRIVATE
  BOOST_MATH_STANDALONE KERNELGATE_COMMIT_RUNFILE="commit.txt")
target_link_libraries(kernelgate_host PRIVATE GTest::gtest benchmark::benchmark simdjson::simdjson)
_kernelgate_read_recipe(options UNOPTIMISED_COPTS)
set_source_files_properties("${root}/common/command_line.cc" PROPERTIES
  COMPILE_OPTIONS "${options}" SKIP_PRECOMPILE_HEADERS ON)

add_library(kernelgate_correctness_main STATIC "${root}/testing/mains/correctness_main.cc")
add_library(kernelgate_perf_main STATIC "${root}/testing/mains/perf_main.cc")
_kernelgate_sources(sources cc tools/profiling)
add_library(kernelgate_profiler_main STATIC ${sources})
# The command holds this library's bytes.
_kernelgate_sources(sources cc tools/injection)
add_library(kernelgate_injection MODULE EXCLUDE_FROM_ALL ${sources})
target_compile_options(kernelgate_injection PRIVATE -fno-exceptions -fvisibility=hidden)
target_link_options(kernelgate_injection PRIVATE "LINKER:--as-needed,-s")
target_link_libraries(kernelgate_injection PRIVATE kernelgate_headers dl -pthread)
add_custom_command(OUTPUT "${generated}/injection_bytes.cc"
  COMMAND sh "${root}/tools/injection/embed.sh" $<TARGET_FILE:kernelgate_injection> "${generated}/injection_bytes.cc"
  DEPENDS kernelgate_injection "${root}/tools/injection/embed.sh" VERBATIM)
_kernelgate_sources(sources cc tools/bisect tools/cli tools/project tools/pull_request tools/trace)
add_executable(kernelgate_cli ${sources} "${generated}/build_scripts.cc" "${generated}/injection_bytes.cc")
# Beside the ops, its name is taken by the folder of their reports.
set_target_properties(kernelgate_cli PROPERTIES
  OUTPUT_NAME kernelgate RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set_target_properties(kernelgate_host PROPERTIES OUTPUT_NAME kernelgate)

foreach(name host correctness_main perf_main profiler_main cli)
  target_include_directories(kernelgate_${name} SYSTEM PRIVATE "${generated}")
  target_compile_definitions(kernelgate_${name} PRIVATE KERNELGATE_VERSION="${version}")
  target_link_libraries(kernelgate_${name} PRIVATE
    kernelgate_headers kernelgate_abseil kernelgate_formats protobuf::libprotobuf)
  if(NOT name STREQUAL "host")
    target_link_libraries(kernelgate_${name} PRIVATE kernelgate_host)
  endif()
endforeach()
# Before 0.8, yaml-cpp's target has no namespace.
if(TARGET yaml-cpp::yaml-cpp)
  target_link_libraries(kernelgate_profiler_main PRIVATE yaml-cpp::yaml-cpp)
else()
  target_link_libraries(kernelgate_profiler_main PRIVATE yaml-cpp)
endif()
# Most of the time that a file takes to compile goes on these.
foreach(name host cli)
  target_precompile_headers(kernelgate_${name} PRIVATE <filesystem> <absl/status/statusor.h>
    <absl/strings/str_format.h> <absl/time/time.h> <google/protobuf/message.h>
    <google/protobuf/generated_message_reflection.h> <google/protobuf/extension_set.h>)
endforeach()

_kernelgate_sources(sources cc runtime/emu/rewrite)
add_executable(kernelgate_rewrite_hip ${sources})
target_link_libraries(kernelgate_rewrite_hip PRIVATE kernelgate_headers)
set_target_properties(kernelgate_rewrite_hip PROPERTIES OUTPUT_NAME rewrite_hip)

set(libraries headers abseil formats host correctness_main perf_main profiler_main)
foreach(name IN LISTS libraries ITEMS cli rewrite_hip)
  if(name IN_LIST libraries)
    add_library(kernelgate::${name} ALIAS kernelgate_${name})
  else()
    add_executable(kernelgate::${name} ALIAS kernelgate_${name})
  endif()
  set_target_properties(kernelgate_${name} PROPERTIES EXPORT_NAME ${name} UNITY_BUILD OFF)
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(kernelgate_${name} PROPERTIES EXCLUDE_FROM_ALL TRUE)
  endif()
endforeach()

# A folder is one translation unit if its BUILD file says so.
foreach(name host profiler_main cli)
  set_target_properties(kernelgate_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources kernelgate_${name} SOURCES)
  foreach(file IN LISTS sources)
    get_filename_component(folder "${file}" DIRECTORY)
    if(EXISTS "${folder}/BUILD")
      file(STRINGS "${folder}/BUILD" rule REGEX "^kg_folder_library")
      get_filename_component(group "${folder}" NAME)
      if(rule)
        set_source_files_properties("${file}" PROPERTIES UNITY_GROUP ${group})
      endif()
    endif()
  endforeach()
endforeach()
