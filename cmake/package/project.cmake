# What `kernelgate pr` and `kernelgate bundle` need of a project: a profiler of all its ops, and a
# manifest that tools/project/cmake_project.cc reads. Neither target is built unless it is asked for.

# `kind` is OPS or BENCHMARKS.
function(_kernelgate_add_to_project kind name)
  if(NOT TARGET kernelgate_project)
    add_custom_target(kernelgate_project)
    _kernelgate_build_cli_for(kernelgate_project)
  endif()
  set_property(TARGET kernelgate_project APPEND PROPERTY KERNELGATE_${kind} ${name})
  if(kind STREQUAL "OPS")
    set_property(TARGET kernelgate_project APPEND PROPERTY KERNELGATE_OP_LIBRARIES ${name}_op)
    if(NOT TARGET kernelgate_profiler)
      _kernelgate_add_project_profiler()
    endif()
  endif()
endfunction()

# Generator expressions take in the ops that are added later, in any folder.
function(_kernelgate_add_project_profiler)
  set(folder "${CMAKE_BINARY_DIR}/kernelgate.project")
  _kernelgate_add_program(kernelgate_profiler kernelgate::profiler_main
    "$<TARGET_PROPERTY:kernelgate_project,KERNELGATE_OP_LIBRARIES>")
  set_target_properties(kernelgate_profiler PROPERTIES
    EXCLUDE_FROM_ALL TRUE RUNTIME_OUTPUT_DIRECTORY "${folder}/bin")
  _kernelgate_make_portable(kernelgate_profiler)
  add_dependencies(kernelgate_project kernelgate_profiler)

  get_property(several GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  file(GENERATE OUTPUT "${folder}/manifest.txt" CONTENT [[
profiler=$<TARGET_FILE:kernelgate_profiler>
kernelgate=$<TARGET_FILE:kernelgate::cli>
ops=$<TARGET_PROPERTY:kernelgate_project,KERNELGATE_OPS>
benchmarks=$<TARGET_PROPERTY:kernelgate_project,KERNELGATE_BENCHMARKS>
]] CONDITION "$<OR:$<NOT:$<BOOL:${several}>>,$<CONFIG:Release>>")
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
