#include "kernels/pack_mask.h"

#include "kernels/blobs.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

using Point = std::array<int32_t, 2>;

// One step of Andrew's monotone chain. Points come from the top down; `side` is -1 on the left, 1 on the
// right.
void extend_chain(std::vector<Point>& chain, Point point, int side) {
  for (; chain.size() > 1; chain.pop_back()) {
    const Point a = chain.end()[-2], b = chain.back();
    const int64_t turn = int64_t{b[0] - a[0]} * (point[1] - a[1]) - int64_t{b[1] - a[1]} * (point[0] - a[0]);
    if (turn * side > 0) break;
  }
  chain.push_back(point);
}

std::vector<Point> convex_hull(const std::vector<Run>& runs) {
  std::vector<Point> left, right;
  for (size_t i = 0; i < runs.size(); ++i) {
    const Run run = runs[i];
    if (i == 0 || runs[i - 1].y != run.y) extend_chain(left, {run.start, run.y}, -1);
    if (i + 1 == runs.size() || runs[i + 1].y != run.y) extend_chain(right, {run.stop - 1, run.y}, 1);
  }
  left.insert(left.end(), right.rbegin(), right.rend());
  return left;
}

void set_bits(PackedBox& box, Run run) {
  for (int strip = run.start / kStripWidth; strip * kStripWidth < run.stop; ++strip) {
    const int left = strip * kStripWidth;
    box.words[size_t(strip - box.first_strip) * box.rows + run.y - box.top] |=
        ~0u << std::max(run.start - left, 0) & ~0u >> std::max(left + kStripWidth - run.stop, 0);
  }
}

// Whether `piece` is within a quarter of `body`'s height of its box, as a foot or a head is.
bool is_near(const Blob& piece, const Blob& body) {
  const int gap = std::max(
      {body.left - piece.right, piece.left - body.right, body.top - piece.bottom, piece.top - body.bottom});
  return 4 * gap <= body.bottom - body.top;
}

void keep_bodies_and_pieces(std::vector<Blob>& blobs, double least_area, int64_t largest) {
  std::vector<Blob> bodies;
  for (const Blob& blob : blobs) {
    if (blob.area >= least_area && 4 * blob.area >= largest) bodies.push_back(blob);
  }
  for (Blob& blob : blobs) {
    blob.kept = blob.area >= least_area && std::any_of(bodies.begin(), bodies.end(),
                                                       [&](const Blob& body) { return is_near(blob, body); });
  }
}

}  // namespace

PackedBox pack_mask(Mask mask, double least_area, double least_share) {
  thread_local std::vector<Run> runs;
  thread_local std::vector<Blob> blobs;
  PackedBox box;
  find_runs(mask, 0, runs);
  if (runs.empty()) return box;
  find_blobs(runs, blobs);
  Blob all = blobs[0];
  int64_t largest = 0;
  for (const Blob& blob : blobs) {
    all.include(blob);
    largest = std::max(largest, blob.area);
  }
  keep_bodies_and_pieces(blobs, std::max(least_area, least_share * largest), largest);
  box.first_strip = all.left / kStripWidth;
  box.strips = (all.right - 1) / kStripWidth + 1 - box.first_strip;
  box.top = all.top, box.rows = all.bottom - all.top;
  box.words.resize(size_t(box.strips) * box.rows);
  for (const Run& run : runs) set_bits(box, run);

  const auto is_speck = [&](const Run& run) { return !blobs[run.blob].kept; };
  runs.erase(std::remove_if(runs.begin(), runs.end(), is_speck), runs.end());
  box.outline = convex_hull(runs);
  return box;
}

}  // namespace gaitcore::GAITCORE_TARGET
