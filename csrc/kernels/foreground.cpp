#include "kernels/foreground.h"

#include "kernels/bitmap.h"
#include "kernels/blobs.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

constexpr Element kSquare{1, 1};
// In a smaller area, the least morphology there is would erase a neck or the gap under an arm.
constexpr int kSmoothFromPixels = 160;
// A smooth patch is a shadow if more of its border than this lies open to the background.
constexpr double kOpenBorder = 0.4;
// Shadows at the feet go if they have less than this share of the legs' contrast.
constexpr double kUnderfoot = 0.5;
// Shares of a person's height, from the top.
constexpr double kCrotch = 0.55, kAnkles = 0.85;

// Calls `visit` for each step round the outside of the blob whose first pixel is (x, y).
template <class Visit>
void trace(const Bitmap& mask, int x, int y, Visit visit) {
  constexpr int kRight[8] = {1, 1, 0, -1, -1, -1, 0, 1}, kDown[8] = {0, 1, 1, 1, 0, -1, -1, -1};
  const int first_x = x, first_y = y;
  for (int way = 0, first_way = -1;; way = (way + 6) % 8) {
    for (int tries = 0; !mask.at(x + kRight[way], y + kDown[way]); way = (way + 1) % 8) {
      if (++tries == 8) return visit(x, y);
    }
    if (x == first_x && y == first_y && way == first_way) return;
    if (first_way < 0) first_way = way;
    visit(x, y);
    x += kRight[way], y += kDown[way];
  }
}

// The smooth patches that fade into the background. A plain coat is smooth too, but has a rim.
Bitmap soft_shadows(const Bitmap& mask, const Bitmap& soft, int height, int width, uint8_t* scratch) {
  const Bitmap inside = mask.eroded(kSquare), patches = soft.eroded(kSquare).dilated(kSquare);
  std::vector<Run> runs;
  std::vector<Blob> blobs;
  patches.write(scratch);
  find_runs({scratch, height, width}, 0, runs);
  find_blobs(runs, blobs);
  Bitmap shadows(height, width);
  int judged = 0;
  for (const Run& run : runs) {
    if (run.blob == judged) {
      int border = 0, closed = 0;
      trace(patches, run.start, run.y, [&](int x, int y) { ++border, closed += inside.at(x, y); });
      blobs[judged++].kept = 4 * border > height && closed < (1 - kOpenBorder) * border;
    }
    if (blobs[run.blob].kept) shadows.set(run.y, run.start, run.stop);
  }
  return shadows.dilated(kSquare);
}

// From a radius of 5, a square stands in.
Element disc(int radius) { return {radius, radius, radius < 5}; }

}  // namespace

void solid_mask(const uint8_t* changed, const uint8_t* soft, int height, int width, uint8_t* mask) {
  Bitmap solid(height, width, changed, height, width);
  const Bitmap smooth(height, width, soft, height, width);
  if (100 * smooth.count() >= int64_t{height} * height)
    solid = solid & ~soft_shadows(solid, smooth, height, width, mask);
  if (height >= kSmoothFromPixels) {
    const Element upright{0, height / 50};  // it mends belts and collars, and keeps the legs apart
    solid = solid.dilated(upright).eroded(upright).median();
  }
  solid.write(mask);
}

void clear_floor(uint8_t* __restrict mask, const uint8_t* strength, const uint8_t* shadowy, int height,
                 int width, Rectangle person) {
  const auto each = [&](int left, int top, int right, int bottom, auto visit) {
    for (std::ptrdiff_t y = std::max(top, 0); y < std::min(bottom, height); ++y) {
      for (auto i = y * width + std::max(left, 0), end = y * width + std::min(right, width); i < end; ++i)
        visit(i);
    }
  };
  const auto [left, top, wide, tall] = person;
  const int ankles = top + int(kAnkles * tall), beyond = tall / 8;
  int64_t sum = 0, area = 0;
  each(left, top + int(kCrotch * tall), left + wide, ankles,
       [&](auto i) { sum += uint8_t(strength[i] & mask[i]), area += uint8_t(mask[i] & 1); });
  const uint8_t faint = kUnderfoot * sum / std::max<int64_t>(area, 1);
  each(left - beyond, ankles, left + wide + beyond, top + tall + beyond,
       [&](auto i) { mask[i] &= ~(shadowy[i] & -(strength[i] < faint)); });
}

Areas merge_edges(const uint8_t* subtracted, int height, int width, const uint8_t* drawn, Rectangle place,
                  int reach, uint8_t* merged) {
  const Bitmap found(height, width, subtracted, height, width);
  const Bitmap own(height, width, drawn, place.height, place.width, place.left, place.top);
  const Bitmap near = found & own.dilated(disc(reach));
  (near | own.eroded(disc(std::max(reach / 3, 1)))).write(merged);
  return {own.count(), found.count(), near.count(), (near & own).count()};
}

}  // namespace gaitcore::GAITCORE_TARGET
