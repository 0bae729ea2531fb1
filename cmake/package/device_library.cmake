# Compiles HIP for the back end in force. CMake's own HIP language has no emulator, and before 3.28
# no NVIDIA either.

# Gives the language in which $<COMPILE_LANGUAGE> sees the files of our own device libraries.
function(_kernelgate_device_language variable backend)
  get_property(enabled GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(languages HIP CUDA CXX)
  if(backend STREQUAL "cuda")
    list(PREPEND languages CUDA)
  endif()
  foreach(language IN LISTS languages)
    if(language IN_LIST enabled)
      set(${variable} ${language} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# Adds the objects of SOURCES to `target`, compiled with its include folders, definitions and options.
# FIRST_OPTIONS come before the target's and OPTIONS after them. SETTINGS are compile_device.sh's.
function(_kernelgate_compile_hip target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LANGUAGE;FIRST_OPTIONS;OPTIONS" "SOURCES;SETTINGS")
  get_property(recipe GLOBAL PROPERTY KERNELGATE_RECIPE_DIR)
  get_target_property(flags kernelgate_hip KERNELGATE_FLAGS)
  get_target_property(command kernelgate_hip KERNELGATE_COMMAND)
  get_target_property(backend kernelgate_hip KERNELGATE_BACKEND)
  set(rewriter "")
  if(backend STREQUAL "emu")
    set(rewriter kernelgate::rewrite_hip)
  endif()
  if(NOT arg_LANGUAGE)
    _kernelgate_device_language(arg_LANGUAGE ${backend})
    set(arg_FIRST_OPTIONS "$<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-DNDEBUG>"
      "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},KERNELGATE_PROGRAM_OPTIONS>>")
  endif()
  file(GLOB scripts "${recipe}/*.sh")
  set(runner "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compile_hip.cmake")
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME)
    string(MD5 hash "${source}")
    string(SUBSTRING "${hash}" 0 8 hash)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/${name}.${hash}$<CONFIG>.o")
    # Unlike a command, a generated file can be told the language that options may depend on.
    file(GENERATE OUTPUT "${object}.cmake" CONTENT "\
set(source [==[${source}]==])
set(command [==[${command};${arg_SETTINGS};source=${source};object=${object};depfile=${object}.d]==])
set(toolkit_flags [==[${flags}]==])
set(inherited [==[${arg_FIRST_OPTIONS};$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>]==])
set(options [==[${arg_OPTIONS}]==])
set(folders [==[$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>]==])
set(definitions [==[$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>]==])
include([==[${runner}]==])
" CONDITION "$<COMPILE_LANGUAGE:${arg_LANGUAGE}>" TARGET ${target})
    add_custom_command(OUTPUT "${object}"
      COMMAND "${CMAKE_COMMAND}" -P "${object}.cmake"
      DEPENDS "${source}" "${object}.cmake" "${runner}" ${scripts} ${rewriter}
      DEPFILE "${object}.d"
      COMMENT "Compiling ${name} for ${backend}"
      VERBATIM)
    target_sources(${target} PRIVATE "${object}")
    file(RELATIVE_PATH source "${PROJECT_SOURCE_DIR}" "${source}")
    set_property(TARGET ${target} APPEND_STRING PROPERTY KERNELGATE_OBJECTS
      "objects { source: \"${source}\" path: \"${object}\" }\n")
  endforeach()
endfunction()

# Makes kernelgate_launch, which kernels link, and kernelgate_runtime, which tests link. They are
# compiled with the project's own toolkit, on first use: gating a benchmark needs neither.
function(_kernelgate_add_runtime)
  if(TARGET kernelgate_runtime)
    return()
  endif()
  get_property(runtime GLOBAL PROPERTY KERNELGATE_RUNTIME_DIR)
  _kernelgate_add_hip("${runtime}")
  get_target_property(backend kernelgate_hip KERNELGATE_BACKEND)
  file(GLOB sources CONFIGURE_DEPENDS "${runtime}/*.cc" "${runtime}/${backend}/*.cc")
  file(GLOB kernels CONFIGURE_DEPENDS "${runtime}/*.hip" "${runtime}/harness/*.hip")
  set(launch "${runtime}/launch.cc" "${runtime}/${backend}/launch_target.cc")
  if(backend STREQUAL "emu")
    file(GLOB emulator "${runtime}/analysis/*.cc" "${runtime}/emu/*.cc")
    list(FILTER emulator EXCLUDE REGEX "/backend\\.cc$")
    list(APPEND launch ${emulator})
  endif()
  list(REMOVE_ITEM sources ${launch})

  add_library(kernelgate_launch STATIC EXCLUDE_FROM_ALL ${launch})
  target_link_libraries(kernelgate_launch PUBLIC kernelgate::headers PRIVATE kernelgate_hip)
  _kernelgate_read_recipe(options EMULATOR_COPTS)
  target_compile_options(kernelgate_launch PRIVATE ${options})

  add_library(kernelgate_runtime STATIC EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(kernelgate_runtime PRIVATE kernelgate_launch kernelgate_hip kernelgate::abseil)
  # See runtime/launch_log.h. Kernels come later in a link, so the hooks are asked for at its start.
  if(NOT backend STREQUAL "emu")
    _kernelgate_read_recipe(hooks SHARED_HOOKS)
    string(REPLACE rocm hip prefix ${backend})
    list(TRANSFORM hooks PREPEND ${prefix})
    if(backend STREQUAL "cuda")
      _kernelgate_read_recipe(more CUDA_HOOKS)
      list(APPEND hooks ${more})
    endif()
    list(TRANSFORM hooks REPLACE ".+" "LINKER:--wrap=\\0,--undefined=__wrap_\\0")
    target_link_options(kernelgate_runtime INTERFACE ${hooks})
  endif()
  # The project's options are meant for its kernels, and these are the same in every project.
  set_property(TARGET kernelgate_runtime PROPERTY COMPILE_OPTIONS)
  _kernelgate_compile_hip(kernelgate_runtime SOURCES ${kernels} SETTINGS instrument=false)
  set_target_properties(kernelgate_launch kernelgate_runtime PROPERTIES
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
endfunction()

# Public. A static library whose sources, whatever their extension, are HIP.
function(kernelgate_add_device_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "UNINSTRUMENTED" "" "SOURCES;LIBRARIES;COMPILE_OPTIONS")
  _kernelgate_check_arguments("kernelgate_add_device_library(${name})" SOURCES)
  _kernelgate_add_runtime()
  add_library(${name} STATIC)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX KERNELGATE_OURS TRUE)
  target_link_libraries(${name} PUBLIC kernelgate_launch ${arg_LIBRARIES} PRIVATE kernelgate_hip)
  set(instrument true)
  if(arg_UNINSTRUMENTED)
    set(instrument false)
  endif()
  list(FILTER arg_SOURCES EXCLUDE REGEX "\\.(h|hpp|cuh|inc)$")
  _kernelgate_compile_hip(${name} SOURCES ${arg_SOURCES} OPTIONS "${arg_COMPILE_OPTIONS}"
    SETTINGS instrument=${instrument})
endfunction()
