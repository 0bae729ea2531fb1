// Numbers as people read them.

#ifndef KERNELGATE_COMMON_UNITS_H_
#define KERNELGATE_COMMON_UNITS_H_

#include <cstdint>
#include <string>

namespace kernelgate {

// Three digits, or more before the point: "0.0123", "1.20", "751", "3020".
std::string FormatSignificant(double value);

// "850 ns", "12.3 us", "1.10 ms", "2.00 s".
std::string FormatDuration(double nanoseconds);

// "0 B", "4.00 KiB", "2.00 GiB".
std::string FormatBytes(uint64_t bytes);

// "1,048,576".
std::string FormatCount(uint64_t count);

// 0.222 is "+22.2%".
std::string FormatChange(double fraction);

// 0.03 is "3%" and 0.025 is "2.5%".
std::string FormatPercent(double fraction);

// The rate of a call that does this much work in this time; empty if either is unknown.
std::string FormatTeraflops(double flops, double nanoseconds);
std::string FormatGigabytesPerSecond(double bytes, double nanoseconds);

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_UNITS_H_
