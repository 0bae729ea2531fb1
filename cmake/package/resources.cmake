# The test that gates what an op's compiled kernels take of a GPU.

# Declares NAME_resource_test and NAME_resource_baseline. Reads the caller's arg_THRESHOLDS.
function(_kernelgate_add_resource_gate name backend)
  _kernelgate_thresholds_folder(folder)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/kernelgate/${name}_resources")
  set(list "${stem}$<CONFIG>.objects")
  # At the end, as the op may link libraries that are defined after it.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==]
    CALL _kernelgate_write_object_list ${name} [==[${folder}]==] [==[${list}]==])")
  _kernelgate_add_test(${name}_resource_test resources ${backend}
    "$<TARGET_FILE:kernelgate::cli>" resources "${list}")
  _kernelgate_write_job("${stem}" ${name} "${folder}" resources "${list}")
  foreach(target ${name}_resource_baseline kernelgate_resource_baselines)
    _kernelgate_add_update(${target} ${name}_test "${stem}")
  endforeach()
endfunction()

# Writes a DeviceObjects message of resources.proto, for the op and all that it links.
function(_kernelgate_write_object_list name folder list)
  set(objects "")
  _kernelgate_linked_targets(targets ${name}_op)
  foreach(target IN LISTS targets)
    get_property(own TARGET ${target} PROPERTY KERNELGATE_OBJECTS)
    string(APPEND objects "${own}")
  endforeach()
  set(command "cmake --build '${CMAKE_BINARY_DIR}' --target ${name}_resource_baseline")
  file(GENERATE OUTPUT "${list}" CONTENT "${objects}thresholds: \"${folder}\"
assertions: $<IF:$<CONFIG:Release,RelWithDebInfo,MinSizeRel>,false,true>
update_command: \"${command}\"
accept_command: \"KERNELGATE_REASON='SAY WHY IT IS SLOWER' ${command}\"
")
endfunction()
