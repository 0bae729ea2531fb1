# kernelgate_formats: the libraries of tools/env/formats.txt. For each, a project's own target comes
# first, then the host's copy, and then conda-forge's, which is installed in the user's cache.

add_library(kernelgate_formats INTERFACE)
target_compile_definitions(kernelgate_formats INTERFACE MSGPACK_NO_BOOST)

# _kernelgate_format_library(NAME TARGETS usual... HEADERS paths... [LIBRARY unless-header-only])
function(_kernelgate_format_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" LIBRARY "TARGETS;HEADERS")
  foreach(target IN LISTS arg_TARGETS)
    if(TARGET ${target})
      target_link_libraries(kernelgate_formats INTERFACE ${target})
      return()
    endif()
  endforeach()

  list(GET arg_HEADERS 0 header)
  find_path(KERNELGATE_${name}_INCLUDE_DIR ${header})
  set(folder "${KERNELGATE_${name}_INCLUDE_DIR}")
  if(arg_LIBRARY)
    find_library(KERNELGATE_${name}_LIBRARY ${arg_LIBRARY})
    set(library "${KERNELGATE_${name}_LIBRARY}")
  endif()
  if(NOT folder OR (arg_LIBRARY AND NOT library))
    execute_process(COMMAND "${PROJECT_SOURCE_DIR}/tools/env/ensure" formats
      OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "kernelgate: could not install ${name} from conda-forge; install the "
        "package that has ${header}, or add its prefix to CMAKE_PREFIX_PATH")
    endif()
    # The prefix's own include folder would hide the headers of the other libraries' chosen copies.
    set(folder "${PROJECT_BINARY_DIR}/formats/${name}")
    list(TRANSFORM arg_HEADERS PREPEND "${prefix}/include/")
    file(COPY ${arg_HEADERS} DESTINATION "${folder}")
    set(library "${prefix}/lib/lib${arg_LIBRARY}.so")
  endif()
  target_include_directories(kernelgate_formats SYSTEM INTERFACE "$<BUILD_INTERFACE:${folder}>")
  if(arg_LIBRARY)
    target_link_libraries(kernelgate_formats INTERFACE "${library}")
  endif()
endfunction()

_kernelgate_format_library(LZ4 TARGETS LZ4::lz4 lz4::lz4 lz4 HEADERS lz4.h LIBRARY lz4)
_kernelgate_format_library(MSGPACK TARGETS msgpack-cxx HEADERS msgpack.hpp msgpack)
_kernelgate_format_library(RAPIDJSON TARGETS RapidJSON rapidjson HEADERS rapidjson)
_kernelgate_format_library(SQLITE TARGETS SQLite3::SQLite3 SQLite::SQLite3
  HEADERS sqlite3.h LIBRARY sqlite3)
_kernelgate_format_library(ZSTD TARGETS zstd::libzstd zstd::libzstd_shared zstd::libzstd_static
  libzstd_shared libzstd_static HEADERS zstd.h zstd_errors.h LIBRARY zstd)
