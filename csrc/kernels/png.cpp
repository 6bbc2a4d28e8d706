#include "kernels/png.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace gaitcore::GAITCORE_TARGET {
namespace {

// Runs are skipped this many bytes at a time.
constexpr int kRun = 16;

bool is_run(const uint8_t* bytes, uint8_t value) {
  uint64_t words[kRun / 8];
  std::memcpy(words, bytes, kRun);
  const uint64_t repeated = value * 0x0101010101010101ull;
  return ((words[0] ^ repeated) | (words[1] ^ repeated)) == 0;
}

int paeth(int left, int up, int corner) {
  const int to_left = std::abs(up - corner), to_up = std::abs(left - corner);
  const int to_corner = std::abs(left + up - 2 * corner);
  return to_left <= to_up && to_left <= to_corner ? left : to_up <= to_corner ? up : corner;
}

enum Filter { kNone, kSub, kUp, kAverage, kPaeth };

// Where the deltas are zero and the row above is constant, Sub and Paeth both repeat the left byte.
template <Filter filter>
void unfilter_runs(const uint8_t* deltas, const uint8_t* above, int size, uint8_t* row) {
  uint8_t left = 0, corner = 0;
  for (int x = 0; x < size;) {
    if (x + kRun <= size && is_run(deltas + x, 0) && (filter == kSub || is_run(above + x, corner))) {
      std::memset(row + x, left, kRun);
      x += kRun;
      continue;
    }
    for (const int stop = std::min(x + kRun, size); x < stop; ++x) {
      row[x] = left = deltas[x] + (filter == kSub ? left : paeth(left, above[x], corner));
      if (filter == kPaeth) corner = above[x];
    }
  }
}

void unfilter(int filter, const uint8_t* deltas, const uint8_t* above, int size, uint8_t* row) {
  if (filter == kNone) std::memcpy(row, deltas, size);
  if (filter == kSub) unfilter_runs<kSub>(deltas, above, size, row);
  if (filter == kPaeth) unfilter_runs<kPaeth>(deltas, above, size, row);
  if (filter == kUp) {
    for (int x = 0; x < size; ++x) row[x] = deltas[x] + above[x];
  }
  if (filter == kAverage) {
    for (int x = 0; x < size; ++x) row[x] = deltas[x] + ((x ? row[x - 1] : 0) + above[x]) / 2;
  }
}

// One byte, 0 or 255, for each bit.
void unpack_bits(const uint8_t* packed, int width, uint8_t* row) {
  std::memset(row, 0, width);
  for (int x = 0; x < width; x += 8) {
    while (x + 8 * kRun < width && is_run(packed + x / 8, 0)) x += 8 * kRun;
    // Byte i of `spread` takes bit 7 − i.
    const uint64_t spread = (packed[x / 8] * 0x8040201008040201ull >> 7 & 0x0101010101010101ull) * 255;
    x + 8 <= width ? std::memcpy(row + x, &spread, 8) : std::memcpy(row + x, &spread, width - x);
  }
}

}  // namespace

bool unfilter_grey_png(const uint8_t* filtered, int height, int width, int depth, uint8_t* pixels) {
  const size_t stride = png_row_bytes(width, depth);
  // Rows of packed bits alternate between these two. The second also gives the zeros above the first row.
  std::vector<uint8_t> spare(2 * stride);
  const uint8_t* above = spare.data() + stride;
  for (size_t y = 0; y < static_cast<size_t>(height); ++y) {
    const uint8_t* line = filtered + y * (stride + 1);
    if (line[0] > kPaeth) return false;
    uint8_t* row = depth == 8 ? pixels + y * width : spare.data() + y % 2 * stride;
    unfilter(line[0], line + 1, above, stride, row);
    if (depth == 1) unpack_bits(row, width, pixels + y * width);
    above = row;
  }
  return true;
}

}  // namespace gaitcore::GAITCORE_TARGET
