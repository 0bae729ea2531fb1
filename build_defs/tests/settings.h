// A library that shares a variable with the op that links it, and calls back into that op.

#ifndef KERNELGATE_BUILD_DEFS_TESTS_SETTINGS_H_
#define KERNELGATE_BUILD_DEFS_TESTS_SETTINGS_H_

inline int rows = 0;

// The op defines this.
int Columns();

int Elements();

#endif  // KERNELGATE_BUILD_DEFS_TESTS_SETTINGS_H_
