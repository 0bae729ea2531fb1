# Ops and benchmarks as CTest tests, and the targets that update their baselines.

function(_kernelgate_add_program name main)
  # CMake wants a source, though all the code is in libraries.
  set(empty "${CMAKE_CURRENT_BINARY_DIR}/kernelgate/empty.cc")
  file(CONFIGURE OUTPUT "${empty}" CONTENT "")
  add_executable(${name} "${empty}")
  # Nothing refers to an op: it registers itself. The host library calls the runtime that follows it.
  target_link_libraries(${name} PRIVATE -Wl,--whole-archive ${ARGN} -Wl,--no-whole-archive
    ${main} kernelgate::host kernelgate_runtime)
endfunction()

# Reads the caller's arg_LABELS and arg_TIMEOUT.
function(_kernelgate_add_test name kind backend)
  # Paths in a gate's patch are relative to where it runs.
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}")
  if(backend STREQUAL "rocm" AND KERNELGATE_BACKEND STREQUAL "sim")
    set(backend sim)
  endif()
  set(labels kernelgate ${kind} ${backend} ${arg_LABELS})
  set_tests_properties(${name} PROPERTIES
    LABELS "${labels}"
    SKIP_RETURN_CODE 77
    ENVIRONMENT "KERNELGATE_CTEST=1;KERNELGATE_COMMAND=$<TARGET_FILE:kernelgate::cli>")
  if(arg_TIMEOUT)
    set_tests_properties(${name} PROPERTIES TIMEOUT ${arg_TIMEOUT})
  endif()
  # Neither counts nor a kernel's resources depend on what else is running.
  if(NOT backend MATCHES "^(emu|sim)$" AND NOT kind STREQUAL "resources")
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK kernelgate_gpu)
    if(kind STREQUAL "perf")
      set_tests_properties(${name} PROPERTIES RUN_SERIAL TRUE)
    endif()
  endif()
endfunction()

# One target runs all its updates in turn, after everything is built, so that none disturbs another.
function(_kernelgate_add_update target program job)
  if(NOT TARGET ${target})
    add_custom_target(${target}
      COMMAND "${CMAKE_COMMAND}" "-DJOBS=$<TARGET_PROPERTY:${target},KERNELGATE_JOBS>"
        "-DCONFIG=$<CONFIG>"
        -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/update_baselines.cmake"
      USES_TERMINAL VERBATIM)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY KERNELGATE_JOBS "${job}")
  add_dependencies(${target} ${program})
  _kernelgate_build_cli_for(${target})
endfunction()

function(_kernelgate_build_cli_for target)
  if(TARGET kernelgate_cli)
    add_dependencies(${target} kernelgate_cli)
  endif()
endfunction()

# Reads the caller's arg_THRESHOLDS.
function(_kernelgate_thresholds_folder variable)
  set(folder "${PROJECT_SOURCE_DIR}/thresholds")
  if(arg_THRESHOLDS)
    get_filename_component(folder "${arg_THRESHOLDS}" ABSOLUTE)
  endif()
  set(${variable} "${folder}" PARENT_SCOPE)
endfunction()

# Writes the `job` that runs `kernelgate baseline` with a subcommand and its arguments.
function(_kernelgate_write_job job name folder)
  set(words "$<TARGET_FILE:kernelgate::cli>" "${folder}" ${ARGN})
  list(JOIN words "]==] [==[" words)
  file(GENERATE OUTPUT "${job}.$<CONFIG>.job"
    CONTENT "update([==[${name}]==] [==[${CMAKE_SOURCE_DIR}]==] [==[${words}]==])\n")
endfunction()

# Declares NAME_perf_test and NAME_baseline. The test runs `checker`, `flags` and `source`, and the
# update measures `update_source`. Reads the caller's arg_THRESHOLDS and arg_GATE_ARGS.
function(_kernelgate_add_gate name backend program checker flags source update_source)
  _kernelgate_thresholds_folder(folder)
  list(APPEND flags "--thresholds=${folder}")
  set(out "${CMAKE_CURRENT_BINARY_DIR}/kernelgate/${name}")
  _kernelgate_add_test(${name}_perf_test perf ${backend}
    ${checker} ${flags} "--out=${out}" ${arg_GATE_ARGS} ${source})
  set_tests_properties(${name}_perf_test PROPERTIES ATTACHED_FILES_ON_FAIL "${out}/report.md")

  _kernelgate_write_job("${out}" ${name} "${folder}" update ${flags} ${update_source})
  foreach(target ${name}_baseline kernelgate_baselines)
    _kernelgate_add_update(${target} ${program} "${out}")
  endforeach()
endfunction()

# Public. An op, its correctness test and its gates.
function(kernelgate_add_op name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_KERNELS" "THRESHOLDS;TIMEOUT" "SOURCES;LIBRARIES;LABELS;GATE_ARGS")
  _kernelgate_check_arguments("kernelgate_add_op(${name})" SOURCES)
  _kernelgate_add_runtime()
  get_target_property(backend kernelgate_hip KERNELGATE_BACKEND)
  set(device_sources ${arg_SOURCES})
  list(FILTER device_sources INCLUDE REGEX "\\.(hip|cu)$")
  list(FILTER arg_SOURCES EXCLUDE REGEX "\\.(hip|cu)$")
  if(device_sources)
    kernelgate_add_device_library(${name}_op SOURCES ${device_sources})
  else()
    add_library(${name}_op STATIC)
  endif()
  target_sources(${name}_op PRIVATE ${arg_SOURCES})
  set_target_properties(${name}_op PROPERTIES KERNELGATE_OURS TRUE)
  target_link_libraries(${name}_op PUBLIC kernelgate::headers)
  _kernelgate_link(${name}_op ${arg_LIBRARIES})
  _kernelgate_when_targets_are_known(_kernelgate_link_existing_targets ${name}_op)
  _kernelgate_isolate_op(${name})
  # A model finds its layers' ops by name.
  set(ops ${name}_op ${arg_LIBRARIES})
  list(FILTER ops INCLUDE REGEX "_op$")
  _kernelgate_add_project_op(${name} ${ops})
  _kernelgate_add_program(${name}_test kernelgate::correctness_main ${ops})
  _kernelgate_add_program(${name}_perf_test kernelgate::perf_main ${ops})
  _kernelgate_add_test(${name}_test correctness ${backend} ${name}_test --op=${name})
  _kernelgate_add_gate(${name} ${backend} ${name}_perf_test ${name}_perf_test --op=${name} ""
    "$<TARGET_FILE:${name}_perf_test>")
  # A failing gate prints commands that use it.
  _kernelgate_build_cli_for(${name}_perf_test)
  if(NOT backend STREQUAL "emu")
    _kernelgate_add_resource_gate(${name} ${backend})
  endif()
endfunction()

# Public. A perf gate for an executable that uses Google Benchmark, with no change to its source.
function(kernelgate_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET;DEVICE;THRESHOLDS;TIMEOUT" "ARGS;LABELS;GATE_ARGS")
  _kernelgate_check_arguments("kernelgate_add_benchmark(${name})" TARGET DEVICE)
  if(NOT TARGET ${arg_TARGET})
    message(FATAL_ERROR "kernelgate_add_benchmark(${name}): there is no target '${arg_TARGET}'")
  endif()
  _kernelgate_add_project_benchmark(${name} ${arg_TARGET} "${arg_DEVICE}" ${arg_ARGS})
  set(source -- "$<TARGET_FILE:${arg_TARGET}>" ${arg_ARGS})
  _kernelgate_add_gate(${name} benchmark ${arg_TARGET} "$<TARGET_FILE:kernelgate::cli>;check"
    "--device=${arg_DEVICE}" "${source}" "${source}")
  if(TARGET kernelgate_cli)
    set_target_properties(kernelgate_cli PROPERTIES EXCLUDE_FROM_ALL FALSE)
  endif()
endfunction()

# Public. The profiler, for the ops named or else for every op added so far.
function(kernelgate_add_profiler name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPS")
  if(NOT arg_OPS AND TARGET kernelgate_project)
    get_property(arg_OPS TARGET kernelgate_project PROPERTY KERNELGATE_OPS)
  endif()
  _kernelgate_check_arguments("kernelgate_add_profiler(${name})" OPS)
  list(TRANSFORM arg_OPS APPEND _op)
  _kernelgate_add_program(${name} kernelgate::profiler_main ${arg_OPS})
endfunction()
