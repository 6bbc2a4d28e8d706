// Tests cubes of voxels against one camera's mask: whole, by their bounding boxes, or voxel by voxel.
#pragma once

#include <type_traits>

#include "kernels/carve_lens.h"
#include "kernels/carve_mask.h"

namespace gaitcore::GAITCORE_TARGET {

// Adding 1.5 × 2^52 leaves the nearest integer in the low bits. What is too large stays out of any image.
inline Longs nearest(Doubles a) { return Longs(Vector<uint64_t>(a + 0x1.8p52) - 0x4338000000000000u); }

// Bits for the eight children of a cube, or for the 64 voxels of a brick.
struct Overlap {
  uint64_t on_mask;        // wholly on the mask
  uint64_t off_mask;       // wholly in the image and off the mask
  uint64_t unseen;         // wholly out of view
  uint64_t never_on_mask;  // nowhere on the mask
};

constexpr int kBrick = 4;  // the smallest cube is this many voxels wide
// A cube has eight children, and the widest vector has room for more.
constexpr int kPlaces = std::max(8, kLanes<float>);

// Where a cube's children fall in one image.
struct Footprints {
  float origins[3][kPlaces];  // each child's first voxel, in the camera's axes
  int32_t left[kPlaces], top[kPlaces], right[kPlaces], bottom[kPlaces];
  uint32_t small;  // the children that are wholly in view, and fit a Window

  Box box(int i) const { return {left[i], top[i], right[i], bottom[i]}; }
};

// A camera in the precision of T.
template <class T>
struct Projector {
  explicit Projector(const Lens& lens) : model(lens) {
    for (int axis = 0; axis < 3; ++axis) {
      const double* row = lens.pose[axis];
      std::copy_n(row, 3, rotation[axis]);
      for (int i = 0; i < 64; ++i)
        brick[axis][i] = row[0] * (i / 16) + row[1] * (i / 4 % 4) + row[2] * (i % 4);
      for (int i = 0; i < kPlaces; ++i)
        octant[axis][i] = row[0] * (i / 4 % 2) + row[1] * (i / 2 % 2) + row[2] * (i % 2);
    }
  }

  LensModel<T> model;
  T rotation[3][3];
  alignas(64) T brick[3][64], octant[3][kPlaces];  // offsets in the camera's axes
};

// One camera and its mask.
class ViewTester {
 public:
  ViewTester(const View& view, std::vector<uint32_t>& storage)
      : lens_(view.lens),
        exact_(lens_),
        single_(lens_),
        bounds_(lens_, view.width, view.height),
        width_(view.width),
        height_(view.height),
        mask_(view, storage) {}

  // Voxel (i, j, k) of the 4×4×4 brick at `corner` is bit 16i + 4j + k. The brick is `child` in `footprints`.
  // Single precision decides unless rounding could carry a voxel across the mask's outline.
  Overlap on_brick(const int* corner, const Footprints& footprints, int child) const {
    if (!(footprints.small >> child & 1)) return test_in_double(to_camera(corner, 0));
    const int left = footprints.left[child], top = footprints.top[child];
    const float error = bounds_.float_error;
    const auto pixel = [](Vector<float> at) { return Rows(__builtin_convertvector(at, Vector<int32_t>)); };
    // In stages, since one vector's whole chain is too long for the processor to overlap with the next.
    Vector<float> xs[64 / kRows], ys[64 / kRows];
    for (int i = 0; i < 64; i += kRows) {
      const auto along = [&](int axis) {
        return footprints.origins[axis][child] + load(single_.brick[axis] + i);
      };
      const auto inverse = 1 / along(2);
      xs[i / kRows] = along(0) * inverse, ys[i / kRows] = along(1) * inverse;
    }
    single_.model.to_pixels(xs, ys);
    const auto look = [&](auto rows_at) {
      uint64_t on = 0;
      Rows doubt{};
      for (int i = 0; i < 64; i += kRows) {
        const auto u = xs[i / kRows], v = ys[i / kRows];
        const Rows upper = rows_at(pixel(v - (top - 0.5f + error))),
                   lower = rows_at(pixel(v - (top - 0.5f - error)));
        const Rows first = pixel(u - (left - 0.5f + error)), last = pixel(u - (left - 0.5f - error));
        const Rows seen = upper >> first, below = upper ^ lower;
        doubt |= (seen ^ upper >> last) | below >> first | below >> last;
        on |= uint64_t{negative_lanes(Vector<int32_t>(seen << 31))} << i;
      }
      return any(doubt & 1) ? test_in_double(to_camera(corner, 0)) : Overlap{on, ~on, 0, ~on};
    };
    if (footprints.bottom[child] - top < 16) return look(mask_.window<16>(left, top));
    return look(mask_.window<kWindowSide>(left, top));
  }

  // Child (i, j, k), `size` voxels wide, of the cube at `corner` is bit 4i + 2j + k.
  Overlap on_children(const int* corner, int size, uint32_t wanted, Footprints& footprints) const {
    const Visibility placed = bounds_.float_error < kSlackPixels / 2
                                  ? place(single_, corner, size, footprints)
                                  : place(exact_, corner, size, footprints);
    uint32_t empty = 0, full = 0;
    const auto look = [&](uint32_t children, auto content_of) {
      for (; children; children &= children - 1) {
        const int i = __builtin_ctz(children);
        const auto content = content_of(footprints.box(i));
        empty |= uint32_t{!content.foreground} << i, full |= uint32_t{!content.background} << i;
      }
    };
    if (wanted & placed.small & ~placed.low) {
      look(wanted & placed.small, [&](Box box) { return mask_.in_window<kWindowSide>(box); });
    } else {
      look(wanted & placed.small, [&](Box box) { return mask_.in_window<16>(box); });
    }
    look(wanted & placed.bounded & ~placed.small, [&](Box box) { return mask_.in_box(box); });
    return {full & placed.whole, empty & placed.whole, placed.unseen & 0xff, empty | (placed.unseen & 0xff)};
  }

 private:
  static constexpr double kSlackPixels = 0.1;  // around a footprint, for rounding
  static constexpr double kMargin = 1.002;     // on its size, since near the camera rounding counts for more

  // How a cube's children lie in the image, with a bit for each child.
  struct Visibility {
    uint32_t bounded;        // its footprint covers every voxel that is in view
    uint32_t whole, unseen;  // wholly in view; wholly out of it
    uint32_t small, low;     // whole and fits a Window; fits one of 16 rows
  };

  template <class T>
  Visibility place(const Projector<T>& projector, const int* corner, int size, Footprints& footprints) const {
    using V = Vector<T>;
    using Pixels = typename VectorOf<int32_t, 4 * kLanes<T>>::type;
    const T half = (size - 1) / 2.0;
    const auto origin = to_camera(corner, half);
    const auto& rotation = projector.rotation;
    const T half_depth =
        half * (std::abs(rotation[2][0]) + std::abs(rotation[2][1]) + std::abs(rotation[2][2]));
    const T reach2 = lens_.reach * lens_.reach, slack = kSlackPixels, margin = kMargin;
    const T last_column = width_ - 1, last_row = height_ - 1, tangential = bounds_.tangential;
    Visibility placed{};
    uint32_t near = 0;
    for (int i = 0; i < 8; i += kLanes<T>) {
      const auto centre = [&](int axis) {
        return T(origin[axis]) + T(size) * load(projector.octant[axis] + i);
      };
      const V depth = centre(2), inverse = 1 / depth, growth = half * margin / (depth - half_depth);
      const V x = centre(0) * inverse, y = centre(1) * inverse;
      // How far from the cube's centre its voxels can be: on the plane at depth 1, then in the image.
      const auto spread = [&](const T* row, V at) {
        return growth * (magnitude(row[0] - at * rotation[2][0]) + magnitude(row[1] - at * rotation[2][1]) +
                         magnitude(row[2] - at * rotation[2][2]));
      };
      const V dx = spread(rotation[0], x), dy = spread(rotation[1], y);
      const auto square_at = [&](T side) {
        const V far_x = maximum(magnitude(x) + side * dx, V{}),
                far_y = maximum(magnitude(y) + side * dy, V{});
        return far_x * far_x + far_y * far_y;
      };
      const V furthest = square_at(1), slope = 1 + tangential + bounds_.stretch.within<T>(furthest);
      const V cross = tangential + bounds_.shear.within<T>(furthest);
      const V distorted_dx = slope * dx + cross * dy, distorted_dy = slope * dy + cross * dx;
      const V du = T(std::abs(lens_.focal_x)) * distorted_dx + T(std::abs(lens_.skew)) * distorted_dy + slack;
      const V dv = T(std::abs(lens_.focal_y)) * distorted_dy + slack;
      const auto [u, v] = projector.model.pixels(x, y);
      const V left = u - du, right = u + du, top = v - dv, bottom = v + dv;

      // Lanes in which every one of the margins is positive.
      const auto clear = [](V least, auto... margins) {
        ((least = minimum(least, margins)), ...);
        return ~negative_lanes(decltype(least < least)(least)) & ((1u << kLanes<T>)-1);
      };
      const uint32_t ahead = negative_lanes(depth > half_depth * T(1.01) + T(1e-9)),
                     boxed = ahead & clear(reach2 / margin - (x * x + y * y));
      const uint32_t touches = clear(right + 1, bottom + 1, last_column + 1 - left, last_row + 1 - top);
      const uint32_t gone = negative_lanes(depth < -half_depth * margin) |
                            (ahead & ~clear(reach2 * margin - square_at(-1))) | (boxed & ~touches);
      const uint32_t inside =
          ahead & clear(reach2 / margin - furthest, left, top, last_column - right, last_row - bottom);
      const uint32_t small = inside & clear(kWindowSide / 2 - 1 - maximum(du, dv));
      placed.unseen |= gone << i, placed.bounded |= (boxed & ~gone) << i, placed.whole |= inside << i;
      placed.small |= small << i, placed.low |= (small & clear(T(7.4) - dv)) << i;
      near |= negative_lanes(depth < 8 * half_depth) << i;
      const auto keep = [i](int32_t* to, V at, T last) {
        const auto pixels = __builtin_convertvector(minimum(maximum(at, V{}), V{} + last) + T(0.5), Pixels);
        std::memcpy(to + i, &pixels, sizeof pixels);
      };
      keep(footprints.left, left, last_column), keep(footprints.right, right, last_column);
      keep(footprints.top, top, last_row), keep(footprints.bottom, bottom, last_row);
    }
    footprints.small = std::is_same_v<T, float> ? placed.small & ~near : 0;
    if (size > kBrick) return placed;
    for (int axis = 0; axis < 3; ++axis) {
      const double* row = lens_.pose[axis];
      const double first = origin[axis] - half * (row[0] + row[1] + row[2]);
      for (int i = 0; i < 8; ++i) footprints.origins[axis][i] = first + size * exact_.octant[axis][i];
    }
    return placed;
  }

  std::array<double, 3> to_camera(const int* corner, double offset) const {
    std::array<double, 3> point;
    for (int axis = 0; axis < 3; ++axis) {
      const double* row = lens_.pose[axis];
      point[axis] = row[0] * (corner[0] + offset) + row[1] * (corner[1] + offset) +
                    row[2] * (corner[2] + offset) + row[3];
    }
    return point;
  }

  [[gnu::noinline]] Overlap test_in_double(const std::array<double, 3>& origin) const {
    int64_t columns[64], rows[64];
    uint64_t seen = 0, on = 0;
    for (int i = 0; i < 64; i += kWide) {
      const auto along = [&](int axis) { return origin[axis] + load(exact_.brick[axis] + i); };
      const Doubles depth = along(2), inverse = 1 / depth, x = along(0) * inverse, y = along(1) * inverse;
      const auto [u, v] = exact_.model.pixels(x, y);
      const Longs column = nearest(u), row = nearest(v);
      const Longs inside = (depth > 0) & (x * x + y * y <= lens_.reach * lens_.reach) &
                           (Vector<uint64_t>(column) < uint64_t(width_)) &
                           (Vector<uint64_t>(row) < uint64_t(height_));
      seen |= uint64_t{negative_lanes(inside)} << i;
      store(columns + i, column & inside), store(rows + i, row & inside);
    }
    for (int i = 0; i < 64; ++i) on |= uint64_t{mask_.at(columns[i], rows[i])} << i;
    return {on & seen, ~on & seen, ~seen, ~(on & seen)};
  }

  Lens lens_;
  Projector<double> exact_;
  Projector<float> single_;
  Bounds bounds_;
  int width_, height_;
  BitMask mask_;
};

}  // namespace gaitcore::GAITCORE_TARGET
