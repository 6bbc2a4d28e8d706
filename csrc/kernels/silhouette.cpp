#include "kernels/silhouette.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/blobs.h"
#include "runtime/parallel.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

// Subtraction cuts bodies into pieces. A blob is such a piece if it is more than a speck, as a share of
// the largest blob's area, and near enough, as a share of the height gathered so far. The gap allowed
// above or below grows with the piece's size.
constexpr double kSpeckArea = 0.005, kSideGap = 0.08, kEndGapPerSize = 0.7;
// In aligned pixels. Larger holes are mostly real: between the legs, or an arm and the trunk.
constexpr int kLargestFault = 16;

// Marks the largest blob and its pieces, and returns their union. A `tight` mask was cropped to the
// person's height, so whatever lies above or below the body belongs to it.
Blob gather_body(std::vector<Blob>& blobs, bool tight) {
  Blob& largest =
      *std::max_element(blobs.begin(), blobs.end(), [](auto& a, auto& b) { return a.area < b.area; });
  largest.kept = true;
  Blob body = largest;
  // Three rounds reach from the trunk to a foot by way of the thigh and the shin.
  for (int round = 0; round < 3; ++round) {
    const Blob core = body;
    const double height = core.bottom - core.top;
    for (Blob& blob : blobs) {
      const double share = static_cast<double>(blob.area) / largest.area;
      const int side_gap = std::max(blob.left - core.right, core.left - blob.right);
      const int end_gap = std::max(blob.top - core.bottom, core.top - blob.bottom);
      const bool companion = side_gap > 0 && end_gap < -height / 2 && blob.bottom - blob.top > height / 2;
      const bool in_line = share >= kSpeckArea && end_gap <= kEndGapPerSize * std::sqrt(share) * height;
      if (blob.kept || companion || side_gap > kSideGap * height || !(tight || in_line)) continue;
      blob.kept = true;
      body.include(blob);
    }
  }
  return body;
}

// The x that has half of the area on each side; pixel i covers i to i + 1.
double median_x(const std::vector<Run>& runs, const Blob& body, std::vector<int>& steps) {
  steps.assign(body.right - body.left + 1, 0);
  for (const Run& run : runs) ++steps[run.start - body.left], --steps[run.stop - body.left];
  int64_t before = 0;
  for (int x = 0, column = 0;; ++x, before += column) {
    column += steps[x];
    if (2 * (before + column) > body.area) return body.left + x + (body.area / 2.0 - before) / column;
  }
}

// Each aligned pixel takes the mask's value under its centre. As in OpenGait, column 32 holds the median.
void draw(const std::vector<Run>& runs, const Blob& body, double median, uint64_t* rows) {
  const int height = body.bottom - body.top;
  const double scale = static_cast<double>(kSide) / height;
  const auto columns_before = [&](int x) {
    const int count = std::clamp(std::ceil((x - median) * scale) + kSide / 2, 0.0, double{kSide});
    return count == kSide ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
  };
  auto first = runs.begin();
  for (int y = 0; y < kSide; ++y) {
    const int source = body.top + int64_t{2 * y + 1} * height / (2 * kSide);
    while (first->y < source) ++first;
    for (auto run = first; run != runs.end() && run->y == source; ++run) {
      rows[y] |= columns_before(run->stop) & ~columns_before(run->start);
    }
  }
}

// Moves from `open` to `region` all that is joined to `region` by sides.
void flood(uint64_t* region, uint64_t* open) {
  uint64_t rows = 0;  // those that are still open
  for (int y = 0; y < kSide; ++y) rows |= uint64_t{open[y] != 0} << y;
  for (bool grew = true; grew;) {
    grew = false;
    const auto spread = [&](int y) {
      uint64_t next = open[y] & (region[y - 1] | region[y + 1] | region[y] << 1 | region[y] >> 1);
      for (; next; next = open[y] & (next << 1 | next >> 1)) region[y] |= next, open[y] ^= next, grew = true;
      rows &= ~(uint64_t{!open[y]} << y);
      return uint64_t{1} << y;
    };
    for (uint64_t left = rows; left;) left ^= spread(kSide - 1 - __builtin_clzll(left));
    for (uint64_t left = rows; left;) left ^= spread(__builtin_ctzll(left));
  }
}

void fill_faults(uint64_t* rows) {
  uint64_t padded[kSide + 2], gaps[kSide];
  uint64_t* region = padded + 1;
  region[-1] = region[kSide] = ~uint64_t{0};
  for (int y = 0; y < kSide; ++y) {
    const uint64_t row = rows[y];
    gaps[y] =
        row ? ~row & (~uint64_t{0} >> __builtin_clzll(row)) & (~uint64_t{0} << __builtin_ctzll(row)) : 0;
    region[y] = ~row & ~gaps[y];
  }
  flood(region, gaps);
  for (int y = 0; y < kSide; ++y) {
    while (gaps[y]) {
      std::fill_n(padded, kSide + 2, 0);
      region[y] = gaps[y] & -gaps[y];
      gaps[y] ^= region[y];
      flood(region, gaps);
      int area = 0;
      for (int i = y; i < kSide; ++i) area += __builtin_popcountll(region[i]);
      for (int i = y; i < kSide && area <= kLargestFault; ++i) rows[i] |= region[i];
    }
  }
}

Measures measure(const std::vector<Run>& runs, const std::vector<Blob>& blobs, const Blob& body) {
  int64_t twice_x = 0, sum_y = 0;
  for (const Run& run : runs) {
    twice_x += int64_t{run.stop - run.start} * (run.start + run.stop - 1);
    sum_y += int64_t{run.stop - run.start} * run.y;
  }
  Blob rival{};
  for (const Blob& blob : blobs) {
    if (!blob.kept && blob.area > rival.area) rival = blob;
  }
  const double area = body.area;
  return {1. * body.left,
          1. * body.top,
          1. * body.right,
          1. * body.bottom,
          twice_x / 2. / area,
          sum_y / area,
          area,
          1. * (rival.bottom - rival.top)};
}

}  // namespace

void align_silhouettes(const Mask* masks, std::ptrdiff_t count, uint8_t threshold, uint64_t* aligned,
                       Measures* measures) {
  constexpr std::ptrdiff_t kMasksPerTask = 16;
  parallel_for((count + kMasksPerTask - 1) / kMasksPerTask, [&](std::ptrdiff_t task) {
    std::vector<Run> runs;
    std::vector<Blob> blobs;
    std::vector<int> steps;
    for (auto i = task * kMasksPerTask; i < std::min(count, (task + 1) * kMasksPerTask); ++i) {
      uint64_t* rows = aligned + i * kSide;
      std::fill_n(rows, kSide, 0);
      measures[i] = {};
      find_runs(masks[i], threshold, runs);
      if (runs.empty()) continue;
      find_blobs(runs, blobs);
      const bool tight =
          runs.front().y == 0 && runs.back().y == masks[i].height - 1 && masks[i].width <= masks[i].height;
      const Blob body = gather_body(blobs, tight);
      const auto is_stray = [&](const Run& run) { return !blobs[run.blob].kept; };
      if (blobs.size() > 1) runs.erase(std::remove_if(runs.begin(), runs.end(), is_stray), runs.end());
      measures[i] = measure(runs, blobs, body);
      draw(runs, body, median_x(runs, body, steps), rows);
      fill_faults(rows);
    }
  });
}

}  // namespace gaitcore::GAITCORE_TARGET
