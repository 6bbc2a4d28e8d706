#include "kernels/carve.h"

#include "kernels/carve_view.h"
#include "runtime/parallel.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

constexpr int kTile =
    64;  // voxels across a tile, and up one of its cubes, so that a cube's column is one word

// 64 saturating counters, one for each bit: over_[n] has the bits that were added more than n times.
class BitCounters {
 public:
  explicit BitCounters(int limit) : limit_(limit) {
    over_[0] = 0;
    for (int n = limit; n > 0; --n) over_[n] = 0;
  }
  // Returns the bits that are now over the limit.
  uint64_t add(uint64_t bits) {
    for (int n = limit_; n > 0; --n) over_[n] |= over_[n - 1] & bits;
    over_[0] |= bits;
    return over_[limit_];
  }

 private:
  int limit_;
  uint64_t over_[kMaxViews + 1];
};

// A node of the octree, with the cameras in which it still straddles the mask's outline or the image's edge.
struct Cube {
  int corner[3];
  int spare_off_mask, spare_misses;  // how many more cameras may see it off their mask, or fail to see it on
  int undecided = 0;
  uint8_t cameras[kMaxViews];
};

// A square of the floor and all above it, carved as octrees by one thread.
class Tile {
 public:
  Tile(const std::vector<ViewTester>& testers, std::array<int, 3> shape, int x, int y)
      : testers_(testers), shape_(shape), x_(x), y_(y), words_((shape[2] + 63) / 64) {}

  Columns carve(int tolerance, int min_views) {
    const int count = testers_.size();
    Cube cube{{x_, y_, 0}, tolerance, count - min_views, count, {}};
    for (int i = 0; i < count; ++i) cube.cameras[i] = i;
    for (; cube.corner[2] < shape_[2]; cube.corner[2] += kTile) split(cube, kTile / 2);
    return occupied();
  }

 private:
  void split(const Cube& cube, int size) {
    uint32_t kept = 0xff;
    constexpr uint32_t kLowHalf[] = {0x0f, 0x33, 0x55};
    for (int axis = 0; axis < 3; ++axis) {
      if (cube.corner[axis] + size >= shape_[axis]) kept &= kLowHalf[axis];
    }
    BitCounters off_mask(cube.spare_off_mask), misses(cube.spare_misses);
    uint8_t on[kMaxViews], off[kMaxViews], unseen[kMaxViews];
    for (int n = 0; n < cube.undecided && kept; ++n) {
      const Overlap overlap =
          testers_[cube.cameras[n]].on_children(cube.corner, size, kept, footprints_[cube.cameras[n]]);
      kept &= ~(off_mask.add(overlap.off_mask) | misses.add(overlap.never_on_mask));
      on[n] = overlap.on_mask, off[n] = overlap.off_mask, unseen[n] = overlap.unseen;
    }
    for (; kept; kept &= kept - 1) {
      const int i = __builtin_ctz(kept);
      Cube child;
      for (int axis = 0; axis < 3; ++axis)
        child.corner[axis] = cube.corner[axis] + size * (i >> (2 - axis) & 1);
      child.spare_off_mask = cube.spare_off_mask, child.spare_misses = cube.spare_misses;
      for (int n = 0; n < cube.undecided; ++n) {
        child.spare_off_mask -= off[n] >> i & 1;
        child.spare_misses -= (off[n] | unseen[n]) >> i & 1;
        child.cameras[child.undecided] = cube.cameras[n];
        child.undecided += ~(on[n] | off[n] | unseen[n]) >> i & 1;
      }
      if (size == kBrick) {
        carve_brick(child, i);
      } else if (child.undecided <= std::min(child.spare_off_mask, child.spare_misses)) {
        fill(child.corner, size);
      } else {
        split(child, size / 2);
      }
    }
  }

  void carve_brick(const Cube& brick, int child) {
    BitCounters off_mask(brick.spare_off_mask), misses(brick.spare_misses);
    uint64_t kept = ~uint64_t{0};
    for (int n = 0; n < brick.undecided; ++n) {
      const Overlap overlap =
          testers_[brick.cameras[n]].on_brick(brick.corner, footprints_[brick.cameras[n]], child);
      kept = ~(off_mask.add(overlap.off_mask) | misses.add(overlap.never_on_mask));
      if (!kept) return;
    }
    uint64_t* words = word_at(brick.corner);
    typedef uint64_t Row __attribute__((vector_size(8 * kBrick), aligned(8), may_alias));
    for (int i = 0; i < kBrick; ++i, kept >>= 16)
      *reinterpret_cast<Row*>(words + i * kTile) |= (kept >> Row{0, 4, 8, 12} & 15) << brick.corner[2] % 64;
  }

  void fill(const int* corner, int size) {
    uint64_t* words = word_at(corner);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) words[i * kTile + j] |= ((uint64_t{1} << size) - 1) << corner[2] % 64;
    }
  }

  uint64_t* word_at(const int* corner) {
    if (bits_.empty()) bits_.resize(size_t(words_) * kTile * kTile);
    return &bits_[(size_t(corner[2] / 64) * kTile + corner[0] - x_) * kTile + corner[1] - y_];
  }

  Columns occupied() {
    Columns columns;
    if (bits_.empty()) return columns;
    constexpr size_t kLayer = kTile * kTile;
    // Cubes overhang the top of the grid.
    const uint64_t below_top = ~uint64_t{0} >> (words_ * 64 - shape_[2]);
    for (size_t i = bits_.size() - kLayer; i < bits_.size(); ++i) bits_[i] &= below_top;
    for (int x = 0; x < std::min(kTile, shape_[0] - x_); ++x) {
      uint64_t found = 0;
      for (int word = 0; word < words_; ++word) {
        for (int y = 0; y < kTile; y += kWide)
          found |= uint64_t{negative_lanes(load(&bits_[word * kLayer + x * kTile + y]) != 0)} << y;
      }
      found &= ~uint64_t{0} >> std::max(y_ + kTile - shape_[1], 0);
      size_t n = columns.places.size() / 2;
      columns.places.resize(2 * (n + __builtin_popcountll(found)));
      columns.words.resize(columns.places.size() / 2 * words_);
      for (; found; found &= found - 1, ++n) {
        const int y = __builtin_ctzll(found);
        columns.places[2 * n] = x_ + x, columns.places[2 * n + 1] = y_ + y;
        for (int word = 0; word < words_; ++word)
          columns.words[n * words_ + word] = bits_[word * kLayer + x * kTile + y];
      }
    }
    return columns;
  }

  const std::vector<ViewTester>& testers_;
  std::array<int, 3> shape_;
  int x_, y_, words_;
  Footprints footprints_[kMaxViews];  // of the cube that was split last
  std::vector<uint64_t> bits_;        // (word, x, y); empty until a voxel is kept
};

}  // namespace

std::vector<Columns> carve(const std::vector<View>& views, std::array<int, 3> shape, int tolerance,
                           int min_views) {
  // Kept between frames: fresh pages would cost a tenth of the time.
  thread_local std::vector<uint32_t> storage[kMaxViews];
  std::vector<ViewTester> testers;
  testers.reserve(views.size());
  for (const View& view : views) testers.emplace_back(view, storage[testers.size()]);
  const int across = (shape[1] + kTile - 1) / kTile;
  std::vector<Columns> tiles(size_t((shape[0] + kTile - 1) / kTile) * across);
  parallel_for(tiles.size(), [&](std::ptrdiff_t i) {
    tiles[i] = Tile(testers, shape, i / across * kTile, i % across * kTile).carve(tolerance, min_views);
  });
  return tiles;
}

}  // namespace gaitcore::GAITCORE_TARGET
