# The baseline targets run this. Each of JOBS names a file that calls update().
cmake_minimum_required(VERSION 3.22...3.31)

function(update name working_directory kernelgate thresholds subcommand)
  separate_arguments(flags UNIX_COMMAND "$ENV{KERNELGATE_UPDATE_FLAGS}")
  file(MAKE_DIRECTORY "${thresholds}")
  execute_process(
    COMMAND "${kernelgate}" baseline ${subcommand} --reason "$ENV{KERNELGATE_REASON}" ${flags} ${ARGN}
    WORKING_DIRECTORY "${working_directory}" RESULT_VARIABLE code)
  if(code EQUAL 1)
    message(SEND_ERROR "${name} is slower. To accept that, say why in the variable KERNELGATE_REASON.")
  elseif(NOT code EQUAL 0)
    message(SEND_ERROR "The baselines of ${name} could not be updated.")
  endif()
endfunction()

foreach(job IN LISTS JOBS)
  include("${job}.${CONFIG}.job")
endforeach()
