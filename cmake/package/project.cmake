# What `kernelgate pr` and `kernelgate bundle` need of a project: a profiler of all its ops, its
# benchmarks, and files that tools/project reads. No target here is built unless it is asked for.

# Generator expressions take in what is added later, in any folder.
function(_kernelgate_write_for_project name content)
  get_property(several GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  file(GENERATE OUTPUT "${CMAKE_BINARY_DIR}/kernelgate.project/${name}" CONTENT "${content}"
    CONDITION "$<OR:$<NOT:$<BOOL:${several}>>,$<CONFIG:Release>>")
endfunction()

# `kind` is OPS or BENCHMARKS.
function(_kernelgate_add_to_project kind name)
  if(NOT TARGET kernelgate_project)
    add_custom_target(kernelgate_project)
    _kernelgate_build_cli_for(kernelgate_project)
    add_custom_target(kernelgate_command)
    _kernelgate_build_cli_for(kernelgate_command)
    _kernelgate_write_for_project(manifest.txt [[
profiler=$<$<TARGET_EXISTS:kernelgate_profiler>:$<TARGET_FILE:kernelgate_profiler>>
chosen_profiler=$<$<TARGET_EXISTS:kernelgate_chosen_profiler>:$<TARGET_FILE:kernelgate_chosen_profiler>>
kernelgate=$<TARGET_FILE:kernelgate::cli>
ops=$<TARGET_PROPERTY:kernelgate_project,KERNELGATE_OPS>
benchmarks=$<TARGET_PROPERTY:kernelgate_project,KERNELGATE_BENCHMARKS>
]])
  endif()
  set_property(TARGET kernelgate_project APPEND PROPERTY KERNELGATE_${kind} ${name})
endfunction()

# The further arguments are the libraries of the op and of those that it needs. `bundle --op` sets
# KERNELGATE_CHOSEN_OPS, which changes no target of the user's own build.
function(_kernelgate_add_project_op name)
  _kernelgate_add_to_project(OPS ${name})
  _kernelgate_add_to_profiler(kernelgate_profiler ${name}_op)
  add_dependencies(kernelgate_project kernelgate_profiler)
  if(name IN_LIST KERNELGATE_CHOSEN_OPS)
    _kernelgate_add_to_profiler(kernelgate_chosen_profiler ${ARGN})
  endif()
endfunction()

# The further arguments are the benchmark's own. Its op is named after its file, as in its test.
function(_kernelgate_add_project_benchmark name target device)
  _kernelgate_add_to_project(BENCHMARKS ${name})
  if(NOT TARGET kernelgate_benchmarks)
    add_custom_target(kernelgate_benchmarks)
    add_dependencies(kernelgate_project kernelgate_benchmarks)
  endif()
  add_custom_target(kernelgate_benchmark_${name})
  add_dependencies(kernelgate_benchmark_${name} ${target})
  add_dependencies(kernelgate_benchmarks ${target})
  set(content "op=$<TARGET_FILE_NAME:${target}>\ndevice=${device}\ndirectory=${CMAKE_SOURCE_DIR}\n")
  foreach(word "$<TARGET_FILE:${target}>" ${ARGN})
    string(APPEND content "word=${word}\n")
  endforeach()
  _kernelgate_write_for_project(${name}.benchmark "${content}")
endfunction()

# The further arguments are libraries of ops.
function(_kernelgate_add_to_profiler profiler)
  if(NOT TARGET ${profiler})
    _kernelgate_add_program(${profiler} kernelgate::profiler_main
      "$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:${profiler},KERNELGATE_OP_LIBRARIES>>")
    set_target_properties(${profiler} PROPERTIES
      EXCLUDE_FROM_ALL TRUE RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/kernelgate.project/bin")
    _kernelgate_make_portable(${profiler})
  endif()
  set_property(TARGET ${profiler} APPEND PROPERTY KERNELGATE_OP_LIBRARIES ${ARGN})
endfunction()

# In a bundle, the program finds the libraries that the bundle carries. Unlike a RUNPATH, an RPATH
# also serves the libraries that those need.
function(_kernelgate_make_portable program)
  foreach(property BUILD_RPATH INSTALL_RPATH)
    get_property(others TARGET ${program} PROPERTY ${property})
    set_property(TARGET ${program} PROPERTY ${property} "$ORIGIN/../lib" ${others})
  endforeach()
  target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
endfunction()
