// The shipped network that finds pauses and swaps depends on every constant here, and on the features' order.
#include "kernels/changes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <vector>

namespace gaitcore::GAITCORE_TARGET {
namespace {

using std::ptrdiff_t;

// A tenth of a cycle, a step, and a cycle and a half.
constexpr int kWindows = 3;
constexpr double kWindowSeconds[kWindows] = {0.1, 0.54, 1.6};
// Legs differ most after a quarter of a cycle.
constexpr double kLagSeconds = 0.25;
// The first rows of the head, the trunk and the legs.
constexpr int kPartTops[] = {0, 12, 43, kSide};
// Columns of the cues.
constexpr int kCueView = 4, kCueStanding = 14, kCueShape = 24;
// A frame's series are its motions, then its shape's embedding, then its view's coefficients.
constexpr int kMotions = 14, kShapeDims = 16, kViewDims = 10;
constexpr int kGroupStarts[] = {kMotions, kMotions + kShapeDims, kMotions + kShapeDims + kViewDims};
constexpr int kSeries = kGroupStarts[2];
using Series = std::array<float, kSeries>;

Series difference(const Series& a, const Series& b) {
  Series found;
  for (int k = 0; k < kSeries; ++k) found[k] = a[k] - b[k];
  return found;
}

// Over the shape (group 0) or the view (group 1).
float dot(const Series& a, const Series& b, int group) {
  float sum = 0;
  for (int k = kGroupStarts[group]; k < kGroupStarts[group + 1]; ++k) sum += a[k] * b[k];
  return sum;
}

// 2 asinh(x): a logarithm that passes through zero.
float compressed(float x) { return std::copysign(2 * std::log(std::abs(x) + std::sqrt(x * x + 1)), x); }

Series looks_of(const float* cues) {
  Series series{};
  std::copy_n(cues + kCueShape, kShapeDims, &series[kGroupStarts[0]]);
  std::copy_n(cues + kCueView, kViewDims, &series[kGroupStarts[1]]);
  return series;
}

Series series_of(const uint64_t* frames, const float* cues, ptrdiff_t count, ptrdiff_t row, ptrdiff_t lag) {
  const ptrdiff_t previous = std::abs(row - 1);
  const ptrdiff_t earlier = std::max<ptrdiff_t>(std::min(row - lag / 2, count - 1 - lag), 0);
  const ptrdiff_t later = std::min(earlier + lag, count - 1);
  Series series = looks_of(cues + row * kCues);
  for (int part = 0; part < 3; ++part) {
    uint64_t flicker = 0, motion = 0, runs = 0;
    for (int y = kPartTops[part]; y < kPartTops[part + 1]; ++y) {
      const uint64_t moved = frames[earlier * kSide + y] ^ frames[later * kSide + y];
      flicker += __builtin_popcountll(frames[row * kSide + y] ^ frames[previous * kSide + y]);
      motion += __builtin_popcountll(moved);
      // Noise changes single pixels along the edge, and a step changes runs of them.
      if (part == 2) runs += __builtin_popcountll(moved & moved >> 1);
    }
    series[part] = flicker, series[3 + part] = motion, series[6] = runs;
  }
  const Series jump = difference(series, looks_of(cues + previous * kCues));
  for (int group = 0; group < 2; ++group) series[7 + group] = dot(jump, jump, group);
  for (int k = 0; k < 9; ++k) series[k] = std::sqrt(series[k]);
  for (int k = 0; k < 2; ++k) {  // how fast the step's phase and the sway's circle, and how far they move
    const auto at = [&](ptrdiff_t i) {
      return std::complex<float>(cues[i * kCues + 2 * k], cues[i * kCues + 2 * k + 1]);
    };
    const auto before = at(row) - at(earlier), after = at(later) - at(row), both = before + after;
    series[9 + k] = 10 * (after.imag() * before.real() - after.real() * before.imag());
    series[11 + k] = 5 * std::sqrt(both.real() * both.real() + both.imag() * both.imag());
  }
  series[13] = cues[row * kCues + kCueStanding];
  return series;
}

}  // namespace

void change_features(const uint64_t* frames, const int64_t* times, const float* cues, ptrdiff_t count,
                     double fps, float* features) {
  const ptrdiff_t lag = std::max<ptrdiff_t>(std::lrint(kLagSeconds * fps), 2);
  ptrdiff_t widths[kWindows];
  for (int w = 0; w < kWindows; ++w) widths[w] = std::max<ptrdiff_t>(std::lrint(kWindowSeconds[w] * fps), 1);
  const float log_fps = 3 * std::log(std::min(fps, 30.0));

  std::vector<std::array<double, kSeries>> sums(count + 1);
  for (ptrdiff_t row = 0; row < count; ++row) {
    const Series series = series_of(frames, cues, count, row, lag);
    for (int k = 0; k < kSeries; ++k) sums[row + 1][k] = sums[row][k] + series[k];
    std::copy_n(series.begin(), kMotions, features + row * kChangeFeatures);
  }

  for (ptrdiff_t row = 0; row < count; ++row) {
    Series means[2][kWindows], jumps[kWindows];  // before the frame, and from it on
    ptrdiff_t lengths[2];
    for (int w = 0; w < kWindows; ++w) {
      for (int side = 0; side < 2; ++side) {
        // Nothing lies before the first frame, so both its windows look ahead.
        const ptrdiff_t end =
            std::clamp<ptrdiff_t>(side || !row ? row + widths[w] : row - widths[w], 0, count);
        const double scale = 1.0 / (end - row);
        for (int k = 0; k < kSeries; ++k) means[side][w][k] = (sums[end][k] - sums[row][k]) * scale;
        lengths[side] = std::abs(end - row);
      }
      jumps[w] = difference(means[1][w], means[0][w]);
    }
    float* out = features + row * kChangeFeatures + kMotions;
    const auto write_products = [&](const Series& a, const Series& b) {
      for (int group = 0; group < 2; ++group) *out++ = compressed(dot(a, b, group));
    };
    for (const auto& side : means) {
      for (int w = 1; w < kWindows; ++w) out = std::copy_n(side[w].begin(), kMotions, out);
    }
    // A swap moves every window's mean the same way. Turning moves the longest most, and a flaw the shortest.
    constexpr int kPairs[][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    for (const auto& pair : kPairs) write_products(jumps[pair[0]], jumps[pair[1]]);
    for (const auto& side : means) {
      const Series drift = difference(side[1], side[2]);
      write_products(drift, drift);
    }
    const double missing = std::abs(times[row] - times[std::abs(row - 1)]) - 1;
    *out++ = 5 * std::sqrt(std::clamp(missing / fps, 0.0, 2.0));
    for (const ptrdiff_t length : lengths) *out++ = 3 * length / fps;
    *out = log_fps;
  }
}

}  // namespace gaitcore::GAITCORE_TARGET
