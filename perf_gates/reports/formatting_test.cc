#include <cmath>

#include "gtest/gtest.h"
#include "kernelgate/common/csv.h"
#include "kernelgate/common/table.h"
#include "kernelgate/common/text.h"
#include "kernelgate/common/units.h"

namespace kernelgate::perf_gates {
namespace {

TEST(Text, KeepsEveryScript) { EXPECT_EQ(Printable("行列/ضرب/é/🚀"), "行列/ضرب/é/🚀"); }

TEST(Text, SpellsOutControlsAndInvalidBytes) {
  EXPECT_EQ(Printable("\x1b[2J\r\n\x7f"), R"(\x1b[2J\x0d\x0a\x7f)");
  EXPECT_EQ(Printable("\u009b\u202e\u202c\uffff"), R"(\u009b\u202e\u202c\uffff)");
  EXPECT_EQ(Printable("\xc0\xaf \xed\xa0\x80 \xff \xe8\xa1"),
            R"(\xc0\xaf \xed\xa0\x80 \xff \xe8\xa1)");
}

TEST(Text, ShortensBetweenCharacters) {
  EXPECT_EQ(Shorten("行列", 6), "行列");
  EXPECT_EQ(Shorten("行列", 5), "行...");
}

TEST(Table, AlignsByDisplayWidthAndDropsEmptyColumns) {
  EXPECT_EQ(FormatTable({{{"case"}, {"unused"}, {"time", Align::kRight}, {"note"}},
                         {{"行列積", "", "1 us"}, {"e\u0301", "", "100 us", "\x1b"}}}),
            "case      time  note\n"
            "行列積    1 us\n"
            "e\u0301       100 us  \\x1b\n");
  EXPECT_EQ(FormatTable({{{"case"}}, {}}), "");
}

TEST(Table, OneHugeCellDoesNotWidenTheOtherRows) {
  const std::string huge(1000, 'x');
  EXPECT_EQ(FormatTable({{{"a"}, {"b"}}, {{huge, "1"}, {"y", "2"}}}),
            "a  b\n" + huge + "  1\ny  2\n");
}

TEST(Units, DurationsKeepThreeDigitsAcrossUnits) {
  EXPECT_EQ(FormatDuration(0.25), "0.250 ns");
  EXPECT_EQ(FormatDuration(99.96), "100 ns");
  EXPECT_EQ(FormatDuration(999.4), "999 ns");
  EXPECT_EQ(FormatDuration(999.6), "1.00 us");
  EXPECT_EQ(FormatDuration(1.1e6), "1.10 ms");
  EXPECT_EQ(FormatDuration(4.2e12), "4200 s");
}

TEST(Units, BytesAreWholeThenInPowersOfTwo) {
  EXPECT_EQ(FormatBytes(0), "0 B");
  EXPECT_EQ(FormatBytes(1023), "1023 B");
  EXPECT_EQ(FormatBytes(4096), "4.00 KiB");
  EXPECT_EQ(FormatBytes((1 << 20) - 1), "1.00 MiB");
  EXPECT_EQ(FormatBytes(uint64_t{2} << 30), "2.00 GiB");
  EXPECT_EQ(FormatBytes(UINT64_MAX), "16777216 TiB");
}

TEST(Units, CountsChangesAndRates) {
  EXPECT_EQ(FormatCount(1000005), "1,000,005");
  EXPECT_EQ(FormatChange(1.1e6 / 900e3 - 1), "+22.2%");
  EXPECT_EQ(FormatChange(-0.05), "-5.0%");
  EXPECT_EQ(FormatChange(99), "+9900%");
  EXPECT_EQ(FormatPercent(0.03), "3%");
  EXPECT_EQ(FormatPercent(0.025), "2.5%");
  EXPECT_EQ(FormatTeraflops(2e9, 4000), "500");
  EXPECT_EQ(FormatGigabytesPerSecond(3.02e6, 1000), "3020");
  EXPECT_EQ(FormatTeraflops(0, 4000), "");
  EXPECT_EQ(FormatGigabytesPerSecond(1, NAN), "");
}

TEST(Csv, QuotesSeparators) {
  EXPECT_EQ(CsvLine({"a", "b,c", "d\"e", "", "f;g", "h\ni"}),
            "a,\"b,c\",\"d\"\"e\",,\"f;g\",h\\x0ai\n");
}

TEST(Csv, FormulasStayTextAndNumbersStayNumbers) {
  EXPECT_EQ(CsvLine({"=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "-inf", "-0.05"}),
            "'=1+1,'+A1,'-2+3,'@SUM(A1),' =1,'-inf,-0.05\n");
}

}  // namespace
}  // namespace kernelgate::perf_gates
