#include "kernels/maps.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "kernels/pool.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

using std::ptrdiff_t;

// Head and shoulders hardly move. A frame where they differ by this many times the median has lost a part.
constexpr int kHeadAndShoulders = 22, kSlackPixels = 5;
constexpr double kOutlierRatio = 2.2;
// A stride fits in the columns from this one on.
constexpr int kFirstColumn = 10;
// Fourier harmonics 0 to 2 of each pixel over the cycle: the mean, then a cosine and a sine of each.
constexpr int kWaves = 5;
// Motion is taken over a share of the cycle, not over a frame, so that the frame rate does not show.
constexpr double kMotionLag = 2 * M_PI / 8;

std::vector<float> wave_weights(const double* phases, ptrdiff_t count) {
  std::vector<float> weights(kWaves * count, 1.0 / count);
  double means[kWaves] = {};
  for (ptrdiff_t i = 0; i < count; ++i) {
    const double cosine = std::cos(phases[i]), sine = std::sin(phases[i]);
    const double waves[kWaves] = {0, cosine, sine, cosine * cosine - sine * sine, 2 * sine * cosine};
    for (int k = 1; k < kWaves; ++k) means[k] += (weights[k * count + i] = 2 * waves[k] / count) / count;
  }
  for (int k = 1; k < kWaves; ++k) {
    for (ptrdiff_t i = 0; i < count; ++i) weights[k * count + i] -= means[k];
  }
  return weights;
}

// The frame whose phase is nearest to `phase`, from the frame `row` on.
ptrdiff_t frame_at(const double* phases, ptrdiff_t count, ptrdiff_t row, double phase) {
  while (row + 1 < count && phases[row] + phases[row + 1] < 2 * phase) ++row;
  return row;
}

}  // namespace

void whole_frames(const uint64_t* frames, ptrdiff_t count, bool* whole) {
  // A pixel's count starts where more than half of the frames carry it into the top bit. Each word holds
  // one binary digit of the counts of a row's pixels.
  int digits = 1;
  while (ptrdiff_t{1} << (digits - 1) <= count) ++digits;
  const ptrdiff_t start = (ptrdiff_t{1} << (digits - 1)) - (count / 2 + 1);
  uint64_t counts[64][kHeadAndShoulders];
  for (int digit = 0; digit < digits; ++digit)
    std::fill_n(counts[digit], kHeadAndShoulders, -(start >> digit & 1));
  for (ptrdiff_t i = 0; i < count; ++i) {
    uint64_t carries[kHeadAndShoulders];
    std::copy_n(frames + i * kSide, kHeadAndShoulders, carries);
    for (int digit = 0; digit < digits; ++digit) {
      for (int y = 0; y < kHeadAndShoulders; ++y)
        counts[digit][y] ^= carries[y], carries[y] &= ~counts[digit][y];
    }
  }
  std::vector<int> differences(count);
  for (ptrdiff_t i = 0; i < count; ++i) {
    for (int y = 0; y < kHeadAndShoulders; ++y)
      differences[i] += __builtin_popcountll(frames[i * kSide + y] ^ counts[digits - 1][y]);
  }
  std::vector<int> order = differences;
  std::nth_element(order.begin(), order.begin() + count / 2, order.end());
  for (ptrdiff_t i = 0; i < count; ++i)
    whole[i] = differences[i] <= kOutlierRatio * order[count / 2] + kSlackPixels;
}

void pooled_maps(const uint64_t* frames, const double* phases, ptrdiff_t count, float* out) {
  constexpr int kArea = kSide * kSide;
  constexpr uint64_t kColumns = (uint64_t{1} << kMapWidth) - 1;
  const std::vector<float> weights = wave_weights(phases, count);
  const std::unique_ptr<float[]> planes(new float[kMaps * kArea]);
  const std::unique_ptr<uint64_t[]> cut(new uint64_t[count * kSide]);
  // Pools `maps` of the words that `word(i, y)` gives, cut to the columns that count.
  const auto pool_words = [&](int first, int maps, auto word) {
    for (ptrdiff_t i = 0; i < count; ++i) {
      const auto row_of = word(frames + i * kSide, i);
      for (int y = 0; y < kSide; ++y) cut[i * kSide + y] = row_of(y) >> kFirstColumn & kColumns;
    }
    pool(cut.get(), count, weights.data(), maps, planes.get() + first * kArea);
  };
  pool_words(0, kWaves, [](auto* rows, ptrdiff_t) { return [=](int y) { return rows[y]; }; });
  pool_words(kWaves, 1, [&](auto* rows, ptrdiff_t i) {
    const uint64_t* later = frames + frame_at(phases, count, i, phases[i] + kMotionLag) * kSide;
    return [=](int y) { return rows[y] ^ later[y]; };
  });
  pool_words(kWaves + 1, 1,
             [](auto* rows, ptrdiff_t) { return [=](int y) { return rows[y] ^ rows[y] << 1; }; });
  pool_words(kWaves + 2, 1, [](auto* rows, ptrdiff_t) {
    return [=](int y) { return rows[y] ^ rows[y ? y - 1 : kSide - 1]; };
  });
  for (int y = 0; y < kSide; ++y) {
    const float* __restrict from = planes.get() + y * kSide;
    float row[48 * kMaps];  // a whole number of vectors
    for (int x = 0; x < 48; ++x) {
      for (int m = 0; m < kMaps; ++m) row[x * kMaps + m] = from[m * kArea + x];
    }
    out = std::transform(row, row + kMapWidth * kMaps, out, [](float value) {
      const float raised = value < -1 ? -1 : value;
      return raised > 1 ? 1 : raised;
    });
  }
}

}  // namespace gaitcore::GAITCORE_TARGET
