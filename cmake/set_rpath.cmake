# Usage: cmake -DFILE=PROGRAM -DRPATH=PATH -P set_rpath.cmake
file(RPATH_SET FILE "${FILE}" NEW_RPATH "${RPATH}")
