// 8-bit codes that bound L1 distances from below. Only kernel sources include this.
//
// Clamping two values to a grid's range never moves them apart, and rounding moves each by at most
// half a step. So distance >= step * (code distance - dims), for any grid and any values.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/l1.h"
#include "kernels/l1_search.h"
#include "kernels/lanes.h"

namespace gaitcore::GAITCORE_TARGET::l1 {

// A tile holds the first word (8 codes) of each of its rows, then the second, and so on.
// One instruction then compares a probe's word with several rows, and no sum crosses lanes.
constexpr int kTileRows = 32;
constexpr int kTiles = kChunkRows / kTileRows;
using Words = Vector<int64_t>;

inline int word_count(int dims) { return (dims + 7) / 8; }
// quantise() writes whole vectors, so it needs this many words.
inline int padded_words(int dims) { return (dims + 15) / 16 * 2; }

// Adds to each lane the sum of absolute differences of its 8 bytes.
inline Words add_differences(Words sums, Words a, Words b) {
#if defined(__AVX512BW__)
  return sums + Words(_mm512_sad_epu8(__m512i(a), __m512i(b)));
#elif defined(__AVX2__)
  return sums + Words(_mm256_sad_epu8(__m256i(a), __m256i(b)));
#elif defined(__SSE2__)
  return sums + Words(_mm_sad_epu8(__m128i(a), __m128i(b)));
#elif defined(GAITCORE_NEON)
  return Words(
      vpadalq_u32(uint64x2_t(sums), vpaddlq_u16(vpaddlq_u8(vabdq_u8(uint8x16_t(a), uint8x16_t(b))))));
#else
  for (int byte = 0; byte < kVectorBytes; ++byte)
    sums[byte / 8] += std::abs(Vector<uint8_t>(a)[byte] - Vector<uint8_t>(b)[byte]);
  return sums;
#endif
}

// Stores each lane, from 0 to 255, as a byte.
inline void store_bytes(uint8_t* to, Ints values) {
#if defined(__AVX2__) && !defined(__AVX512BW__)
  const auto pairs =
      _mm_packs_epi32(_mm256_castsi256_si128(__m256i(values)), _mm256_extracti128_si256(__m256i(values), 1));
  const auto bytes = _mm_packus_epi16(pairs, pairs);
#else
  typedef uint8_t Bytes __attribute__((vector_size(kWidth)));
  const auto bytes = __builtin_convertvector(values, Bytes);
#endif
  std::memcpy(to, &bytes, kWidth);
}

// The head of a record: the steps in one unit, and from the next cache line, each dimension's centre.
struct Grid {
  static constexpr int kCentreAt = 16;
  float steps_per_unit;
  const float* centre;

  explicit Grid(const uint8_t* record) : centre(reinterpret_cast<const float*>(record) + kCentreAt) {
    std::memcpy(&steps_per_unit, record, sizeof(float));
  }

  // Bytes past `dims` must start as zero, and stay so.
  void quantise(const float* row, int dims, int64_t* words) const {
    each_vector(dims, [&](int at, auto read) {
      Floats steps = (read(row) - read(centre)) * steps_per_unit + 128;
      steps = steps > 0 ? steps : 0;
      steps = steps < 255 ? steps : 255;
      const Ints inside = lane_numbers(kEachLane) < dims - at;
      store_bytes(reinterpret_cast<uint8_t*>(words) + at, __builtin_convertvector(steps, Ints) & inside);
    });
  }

  // A row whose code distance reaches this lies farther than `distance`.
  // The margins cover float32's rounding.
  int64_t limit(float distance, int dims) const {
    const double steps = double{distance} * steps_per_unit * (1 + 2e-7 * (dims + 64)) + 1.001 * dims;
    return 1 + static_cast<int64_t>(std::min(steps, 255.0 * dims));
  }
};

inline void fit_grid(const float* features, int rows, int dims, uint8_t* record) {
  // The grid sets only how many rows are ruled out, so a small sample will do.
  constexpr int kSample = 16;
  std::memset(record, 0, grid_bytes(dims));
  float* centre = reinterpret_cast<float*>(record) + Grid::kCentreAt;
  const auto sample = [&](int index) { return features + std::ptrdiff_t{index} * rows / kSample * dims; };
  for (int index = 0; index < kSample; ++index)
    for (int at = 0; at < dims; ++at) centre[at] += sample(index)[at] / kSample;
  std::vector<float> spread;
  for (int index = 0; index < kSample; ++index)
    for (int at = 0; at < dims; ++at)
      if (const float gap = std::abs(sample(index)[at] - centre[at]); gap > 0) spread.push_back(gap);
  // Rounding and clamping together loosen the bound least when about one value in 256 is clamped.
  const auto edge = spread.begin() + spread.size() / 256;
  std::nth_element(spread.begin(), edge, spread.end(), std::greater<>());
  const float steps_per_unit = spread.empty() ? 1 : std::clamp(128 / *edge, 1e-30f, 1e30f);
  std::memcpy(record, &steps_per_unit, sizeof(float));
}

inline void encode(const float* features, int rows, int dims, uint8_t* record) {
  fit_grid(features, rows, dims, record);
  const Grid grid(record);
  const int words = word_count(dims);
  std::vector<int64_t> codes(padded_words(dims));
  for (std::ptrdiff_t row = 0; row < rows; ++row) {
    grid.quantise(features + row * dims, dims, codes.data());
    uint8_t* to = record + grid_bytes(dims) + 8 * (row / kTileRows * kTileRows * words + row % kTileRows);
    for (int word = 0; word < words; ++word) std::memcpy(to + 8 * kTileRows * word, &codes[word], 8);
  }
}

// For each probe, a bit for each row of the tile whose code distance is below the probe's limit.
template <int Count>
[[gnu::always_inline]] inline void screen(const int64_t* tile, int dims, const int64_t* probes,
                                          const int64_t* limits, uint32_t* hits) {
  // As many rows at once as the registers hold.
  constexpr int kVectors = Count == 1 || kVectorBytes == 64 ? 4 : 2, kRows = kLanes<int64_t>;
  const int words = word_count(dims), stride = padded_words(dims);
  for (int probe = 0; probe < Count; ++probe) hits[probe] = 0;
  for (int first = 0; first < kTileRows; first += kVectors * kRows) {
    Words sums[Count][kVectors];
    for (int probe = 0; probe < Count; ++probe)
      for (auto& sum : sums[probe]) sum = Words{} - limits[probe];
    for (int word = 0; word < words; ++word)
      for (int probe = 0; probe < Count; ++probe)
        for (int part = 0; part < kVectors; ++part)
          sums[probe][part] = add_differences(sums[probe][part], Words{} + probes[probe * stride + word],
                                              load(tile + word * kTileRows + first + part * kRows));
    for (int probe = 0; probe < Count; ++probe)
      for (int part = 0; part < kVectors; ++part)
        hits[probe] |= negative_lanes(sums[probe][part]) << (first + part * kRows);
  }
}

}  // namespace gaitcore::GAITCORE_TARGET::l1
