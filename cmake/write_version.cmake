# Writes the package's version file in FOLDER. Include it, or run it with cmake -P.
include(CMakePackageConfigHelpers)
file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/../VERSION" version REGEX "^[0-9]")
string(REGEX MATCH "^[0-9.]+" version "${version}")
set(CMAKE_SIZEOF_VOID_P 8)
write_basic_package_version_file("${FOLDER}/kernelgateConfigVersion.cmake"
  VERSION "${version}" COMPATIBILITY SameMinorVersion)
