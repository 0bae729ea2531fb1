# The simulator's libraries, in the folder where `kernelgate sim` looks for them.

set(sim "${root}/runtime/sim")
set(sim_folder "${PROJECT_BINARY_DIR}/lib/kernelgate/sim")
file(COPY tools/env/ensure tools/env/cache_dir tools/env/sim.txt DESTINATION "${sim_folder}")

_kernelgate_sources(sources cc runtime/analysis runtime/sim)
add_library(kernelgate_simulator SHARED ${sources})
add_library(kernelgate::simulator ALIAS kernelgate_simulator)
_kernelgate_read_recipe(options SIMULATOR_COPTS)
_kernelgate_read_recipe(arithmetic SIMULATED_ARITHMETIC_COPTS)
target_compile_options(kernelgate_simulator PRIVATE ${options} ${arithmetic})
target_link_libraries(kernelgate_simulator PRIVATE kernelgate_headers kernelgate_formats dl -pthread)
target_link_options(kernelgate_simulator PRIVATE "LINKER:--as-needed,--version-script=${sim}/exports.lds")
set_target_properties(kernelgate_simulator PROPERTIES
  OUTPUT_NAME kernelgate_sim EXPORT_NAME simulator LIBRARY_OUTPUT_DIRECTORY "${sim_folder}" UNITY_BUILD OFF)
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(kernelgate_simulator PROPERTIES EXCLUDE_FROM_ALL TRUE)
endif()

# These have HIP's names and symbol versions, and no code.
set(hip_names "")
foreach(name libamdhip64.so libamdhip64.so.5 libamdhip64.so.6 libamdhip64.so.7)
  add_custom_command(TARGET kernelgate_simulator POST_BUILD
    COMMAND "${CMAKE_CXX_COMPILER}" -shared -nostdlib -o "${sim_folder}/${name}"
      "-Wl,--no-as-needed,$<TARGET_FILE:kernelgate_simulator>,-soname,${name}"
      "-Wl,--version-script=${sim}/versions.lds"
    VERBATIM)
  list(APPEND hip_names "${sim_folder}/${name}")
endforeach()
