# The ops of BUILD, which define the same names, for .ci/check_cmake.

foreach(factor 2 3)
  kernelgate_add_op(times${factor} SOURCES times.hip)
  target_compile_definitions(times${factor}_op PRIVATE FACTOR=${factor} NAME=times${factor})
endforeach()
kernelgate_add_op(dependent SOURCES dependent.cc LIBRARIES settings times3_op)
add_library(settings STATIC settings.cc)
kernelgate_add_profiler(same_names OPS times2 times3 dependent)
