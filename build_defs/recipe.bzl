"""How kernelgate's code is compiled."""

# These files of a folder are tests or programs, and so no part of its library.
NOT_IN_LIBRARY = ["*_main.cc", "*_test.cc", "test_*"]
