#include "kernelgate/perf_gates/history/shifts.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernelgate/perf_gates/history/gross_shifts.h"
#include "kernelgate/perf_gates/statistics/distributions.h"
#include "kernelgate/perf_gates/statistics/summary.h"

namespace kernelgate::perf_gates {
namespace {

constexpr double kShiftAlarmRate = 0.001;
constexpr double kMinNoise = 0.001;
constexpr double kMaxCorrelation = 0.8;
constexpr int kShortestSlope = 8;
constexpr int kLongestSpell = 5;
constexpr int kValuesPerOutlier = 20;

// A stretch [begin, end) of the series, fitted with a level or a line.
struct Piece {
  int begin = 0;
  int end = 0;
  double mean = 0;
  double slope = 0;

  double At(int i) const { return mean + slope * (i - (begin + end - 1) / 2.0); }
};

// Limits the few largest magnitudes to that of the next.
void ClipLargest(std::vector<double>& values) {
  std::vector<double> sizes = values;
  for (double& size : sizes) size = std::abs(size);
  const auto limit = sizes.end() - 2 - std::ssize(sizes) / kValuesPerOutlier;
  std::nth_element(sizes.begin(), limit, sizes.end());
  for (double& value : values) value = std::clamp(value, -*limit, *limit);
}

// One wild run must not hide a shift, but frequent ones are the case's noise, and stay.
std::vector<double> WithoutSpikes(const std::vector<double>& values) {
  constexpr int kWindow = 2 * kShortestLevel - 1;
  const int count = static_cast<int>(values.size());
  std::vector<double> smooth(count), spikes(count);
  for (int i = 0; i < count; ++i) {
    std::array<double, kWindow> window;
    std::copy_n(values.begin() + std::clamp(i - kWindow / 2, 0, count - kWindow), kWindow,
                window.begin());
    std::ranges::sort(window);
    smooth[i] = window[kWindow / 2];
    spikes[i] = values[i] - smooth[i];
  }
  ClipLargest(spikes);
  for (int i = 0; i < count; ++i) smooth[i] += spikes[i];
  return smooth;
}

// From the differences between neighbours, which a few steps or a slope hardly raise.
double NeighbourVariance(const std::vector<double>& values) {
  std::vector<double> differences;
  for (size_t i = 1; i < values.size(); ++i) differences.push_back(values[i] - values[i - 1]);
  ClipLargest(differences);
  for (double& difference : differences) difference *= difference;
  return Mean(differences) / 2;
}

// What is left after a fit. Where a machine has slow spells, neighbours agree, and a stretch of
// runs says less than their number suggests.
double LongRunVariance(const std::vector<double>& values, const std::vector<Piece>& pieces) {
  double squares = 0, products = 0, previous = 0;
  for (const Piece& piece : pieces) {
    for (int i = piece.begin; i < piece.end; ++i) {
      const double residual = values[i] - piece.At(i);
      squares += residual * residual;
      products += residual * previous;
      previous = residual;
    }
  }
  if (squares == 0) return 0;
  const double correlation = std::clamp(products / squares, 0.0, kMaxCorrelation);
  return squares / static_cast<double>(values.size() - 2 * pieces.size()) * (1 + correlation) /
         (1 - correlation);
}

// The pieces with the least squared error, when each piece and each slope costs `penalty` more.
std::vector<Piece> FitPieces(const std::vector<double>& values, double penalty) {
  const int count = static_cast<int>(values.size());
  std::vector<double> sums(count + 1), moments(count + 1);
  // By length: the inverses of it, and of the positions' sum of squares about their middle.
  std::vector<double> per_length(count + 1), per_spread(count + 1);
  for (int i = 0; i < count; ++i) {
    sums[i + 1] = sums[i] + values[i];
    moments[i + 1] = moments[i] + i * values[i];
    const double length = i + 1;
    per_length[i + 1] = 1 / length;
    if (length >= kShortestSlope) per_spread[i + 1] = 12 / (length * (length * length - 1));
  }
  // For each prefix, the most that a fit explains, less its penalties, and that fit's last piece.
  std::vector<double> best(count + 1, -INFINITY);
  std::vector<Piece> last(count + 1);
  best[0] = 0;
  for (int end = kShortestLevel; end <= count; ++end) {
    for (int begin = 0; begin + kShortestLevel <= end; ++begin) {
      const double sum = sums[end] - sums[begin];
      const double moment = moments[end] - moments[begin] - sum * 0.5 * (begin + end - 1);
      const double mean = sum * per_length[end - begin];
      const double slope = moment * per_spread[end - begin];
      const double slope_gain = std::max(slope * moment - penalty, 0.0);
      const double score = best[begin] + mean * sum + slope_gain - penalty;
      if (score <= best[end]) continue;
      best[end] = score;
      last[end] = {begin, end, mean, slope_gain > 0 ? slope : 0};
    }
  }
  std::vector<Piece> pieces;
  for (int end = count; end > 0; end = last[end].begin) pieces.push_back(last[end]);
  std::ranges::reverse(pieces);
  return pieces;
}

bool Differ(double before, double after, double tolerance) {
  return std::max(before, after) > std::min(before, after) * (1 + tolerance);
}

// In a long history, a few bad runs are bound to fall together. They show by ending as they began.
std::vector<Piece> WithoutSpells(const std::vector<Piece>& pieces, double tolerance) {
  std::vector<Piece> kept;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i];
    const bool spell = i > 0 && i + 1 < pieces.size() && piece.end - piece.begin <= kLongestSpell &&
                       !Differ(std::exp(kept.back().At(piece.begin - 1)),
                               std::exp(pieces[i + 1].At(piece.end)), tolerance);
    if (!spell) kept.push_back(piece);
  }
  return kept;
}

// A jump past the tolerance is a step. Slopes and smaller jumps in one direction add up to creep.
std::vector<Shift> ShiftsOf(const std::vector<Piece>& pieces, double tolerance) {
  std::vector<Shift> moves;
  const auto add = [&](Shift move) {
    if (move.before == move.after) return;
    if (move.kind == Shift::kCreep && !moves.empty() && moves.back().kind == Shift::kCreep &&
        (moves.back().after > moves.back().before) == (move.after > move.before)) {
      moves.back().to = move.to;
      moves.back().after = move.after;
    } else {
      moves.push_back(move);
    }
  };
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i];
    const double first = std::exp(piece.At(piece.begin));
    if (i > 0) {
      const double before = std::exp(pieces[i - 1].At(piece.begin - 1));
      add({Differ(before, first, tolerance) ? Shift::kStep : Shift::kCreep, piece.begin - 1,
           piece.begin, before, first});
    }
    add({Shift::kCreep, piece.begin, piece.end - 1, first, std::exp(piece.At(piece.end - 1))});
  }
  std::erase_if(moves,
                [&](const Shift& move) { return !Differ(move.before, move.after, tolerance); });
  return moves;
}

std::vector<Shift> FitShifts(const std::vector<double>& times, const ShiftRules& rules) {
  if (std::ssize(times) < kMinRuns) return {};
  const std::vector<double> values = WithoutSpikes(Logarithms(times));
  const auto count = static_cast<double>(values.size());
  // Two-sided, at every position of every series. Differences overlap, so a third of them is lost.
  const double critical =
      StudentCritical(kShiftAlarmRate / (2 * count * rules.series_count), 2 * (count - 1) / 3);
  const double variance = std::max(NeighbourVariance(values), kMinNoise * kMinNoise);
  std::vector<Piece> pieces = FitPieces(values, critical * critical * variance);
  if (pieces.size() == 1 && pieces[0].slope == 0) return {};
  if (const double left = LongRunVariance(values, pieces); left > variance)
    pieces = FitPieces(values, critical * critical * left);
  std::vector<Shift> shifts = ShiftsOf(WithoutSpells(pieces, rules.tolerance), rules.tolerance);
  std::erase_if(shifts, [&](const Shift& shift) {
    const bool brief = shift.to < kMinRuns || std::ssize(times) - shift.from <= kMinRuns;
    return brief && !Differ(shift.before, shift.after, rules.brief_tolerance);
  });
  return shifts;
}

}  // namespace

std::vector<Shift> FindShifts(const std::vector<double>& times, const ShiftRules& rules) {
  return WithGrossShifts(times, rules, FitShifts(times, rules));
}

std::vector<Shift> FindExactShifts(const std::vector<double>& counts, double slack) {
  std::vector<Shift> shifts;
  for (int level = 0, i = 1; i < std::ssize(counts); ++i) {
    const bool step = std::abs(counts[i] - counts[i - 1]) > slack;
    if (!step && std::abs(counts[i] - counts[level]) <= slack) continue;
    const int from = step ? i - 1 : level;
    shifts.push_back({step ? Shift::kStep : Shift::kCreep, from, i, counts[from], counts[i]});
    level = i;
  }
  return shifts;
}

}  // namespace kernelgate::perf_gates
