#include "kernels/weave.h"

#include <numeric>
#include <vector>

namespace gaitcore::GAITCORE_TARGET {
namespace {

// Steps along floor((start + n step) / divisor) with no further division, as Bresenham's algorithm does.
struct DigitalLine {
  int64_t divisor, height, remainder, rise, remainder_step;

  DigitalLine(int64_t start, int64_t step, int64_t by)
      : divisor(by),
        height(floored(start)),
        remainder(start - height * by),
        rise(floored(step)),
        remainder_step(step - rise * by) {}
  int64_t floored(int64_t value) const { return value / divisor - (value % divisor < 0); }
  void advance() {
    remainder += remainder_step;
    const bool carry = remainder >= divisor;
    height += rise + carry, remainder -= carry * divisor;
  }
};

}  // namespace

void weave(Plane plane, int columns, int rows, int32_t* heights) {
  const auto [a, b, c, d] = plane;
  const int64_t common = std::gcd(a, c), period = c / common;
  // Within one period the master line takes each remainder once, which tabulates the modular inverse.
  std::vector<uint32_t> master(period + columns), shift_for(period);
  DigitalLine line(0, a / common, period);
  for (int64_t k = 0; k < period + columns; ++k, line.advance()) {
    master[k] = line.height;
    if (k < period) shift_for[line.remainder] = k;
  }
  DigitalLine first_column(d, b, c);
  for (int y = 0; y < rows; ++y, first_column.advance(), heights += columns) {
    const uint32_t* shifted = &master[shift_for[uint32_t(first_column.remainder) / uint32_t(common)]];
    const uint32_t raise = first_column.height - shifted[0];
    for (int x = 0; x < columns; ++x) heights[x] = shifted[x] + raise;
  }
}

}  // namespace gaitcore::GAITCORE_TARGET
