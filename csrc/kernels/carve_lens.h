// A camera's projection in vectors, and bounds on how fast and how exactly it moves.
#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "kernels/carve.h"
#include "kernels/simd.h"

namespace gaitcore::GAITCORE_TARGET {

using Doubles = Vector<double>;
using Longs = Vector<int64_t>;
constexpr int kWide = kLanes<double>;

template <class V>
inline V minimum(V a, V b) {
  return a < b ? a : b;
}
template <class V>
inline V maximum(V a, V b) {
  return a > b ? a : b;
}
inline Doubles magnitude(Doubles a) { return Doubles(Longs(a) & INT64_MAX); }
inline Vector<float> magnitude(Vector<float> a) { return Vector<float>(Vector<int32_t>(a) & INT32_MAX); }

// From the plane at depth 1 to pixels, in the precision of T.
template <class T>
class LensModel {
 public:
  using V = Vector<T>;

  explicit LensModel(const Lens& lens)
      : focal_x_(lens.focal_x),
        skew_(lens.skew),
        centre_x_(lens.centre_x),
        focal_y_(lens.focal_y),
        centre_y_(lens.centre_y),
        p1_(lens.fisheye ? 0 : lens.k[2]),
        p2_(lens.fisheye ? 0 : lens.k[3]),
        fisheye_(lens.fisheye),
        rational_(lens.k[5] || lens.k[6] || lens.k[7]),
        distorts_(fisheye_ || std::any_of(lens.k, lens.k + 8, [](double k) { return k != 0; })) {
    std::copy_n(lens.k, 8, k_);
  }

  bool distorts() const { return distorts_; }

  template <int kCount>
  [[gnu::always_inline]] void to_pixels(V (&x)[kCount], V (&y)[kCount]) const {
    if (distorts_) {
      V square[kCount], scale[kCount];
      for (int i = 0; i < kCount; ++i)
        square[i] = times_plus(x[i], x[i], y[i] * y[i]), scale[i] = polynomial(square[i]);
      for (int i = 0; i < kCount && (fisheye_ || rational_); ++i) scale[i] = radial_scale(square[i]);
      for (int i = 0; i < kCount; ++i) {
        // OpenCV's tangential terms, regrouped: a further scale, and a shift.
        scale[i] = times_plus(2 * p2_, x[i], times_plus(2 * p1_, y[i], scale[i]));
        x[i] = times_plus(x[i], scale[i], p2_ * square[i]),
        y[i] = times_plus(y[i], scale[i], p1_ * square[i]);
      }
    }
    for (int i = 0; i < kCount; ++i) {
      x[i] = times_plus(focal_x_, x[i], times_plus(skew_, y[i], centre_x_));
      y[i] = times_plus(focal_y_, y[i], centre_y_);
    }
  }

  [[gnu::always_inline]] std::array<V, 2> pixels(V x, V y) const {
    V u[] = {x}, v[] = {y};
    to_pixels(u, v);
    return {u[0], v[0]};
  }

  // How much the lens stretches a point at this squared radius.
  [[gnu::noinline]] V radial_scale(V square) const {
    if (fisheye_) return fisheye_scale(square);
    return polynomial(square) / (1 + square * (k_[5] + square * (k_[6] + square * k_[7])));
  }

 private:
  // Double precision decides doubtful voxels, so it must round alike on every instruction set.
  template <class A, class B, class C>
  static V times_plus(A a, B b, C c) {
    if constexpr (std::is_same_v<T, float>) return multiply_add(a - V{}, b - V{}, c - V{});
    return a * b + c;
  }

  V polynomial(V square) const {
    return times_plus(square, times_plus(square, times_plus(square, k_[4], k_[1]), k_[0]), T(1));
  }

  // atan(r) / r in vectors: three halvings of the angle let its series reach double precision.
  V fisheye_scale(V square) const {
    V small = square, ratio = V{} + 1, series{};
    for (int halving = 0; halving < 3; ++halving) {
      V shrink = 1 + small;
      for (int i = 0; i < kLanes<T>; ++i) shrink[i] = 1 / (1 + std::sqrt(shrink[i]));
      small *= shrink * shrink, ratio *= 2 * shrink;
    }
    for (int term = 21; term > 0; term -= 2) series = T(1) / term - small * series;
    ratio *= series;
    const V angle2 = ratio * ratio * square;
    return ratio * (1 + angle2 * (k_[0] + angle2 * (k_[1] + angle2 * (k_[2] + angle2 * k_[3]))));
  }

  T focal_x_, skew_, centre_x_, focal_y_, centre_y_, p1_, p2_, k_[8];
  bool fisheye_, rational_, distorts_;
};

// An upper bound, by squared radius, on a quantity that is zero on the lens's axis.
struct Envelope {
  double most = 0, per_square = 0;

  void cover(double square, double value) {
    constexpr double kBetweenSamples = 1.05;
    most = std::max(most, kBetweenSamples * value),
    per_square = std::max(per_square, kBetweenSamples * value / square);
  }
  template <class T>
  Vector<T> within(Vector<T> square) const {
    return minimum(T(per_square) * square, Vector<T>{} + T(most));
  }
};

// Limits that hold for every point that a camera sees.
struct Bounds {
  // The distortion's slope along an axis is at most 1 + stretch, and from one axis to the other, shear.
  Envelope stretch, shear;
  double tangential;   // adds to both
  double float_error;  // of a projection in single precision, in pixels

  Bounds(const Lens& lens, int width, int height) {
    const LensModel<double> model(lens);
    constexpr int kSamples = 128;
    constexpr double kStep = 1e-7;
    tangential = lens.fisheye || !model.distorts() ? 0 : 6 * lens.reach * std::hypot(lens.k[2], lens.k[3]);
    double terms = 0;  // the largest sum of the polynomial's terms, whatever their signs
    for (int sample = 0; model.distorts() && sample < kSamples; sample += kWide) {
      Doubles radius{};
      for (int i = 0; i < kWide; ++i) radius[i] = (sample + i + 1.0) / kSamples;
      radius *= radius * lens.reach;
      const Doubles square = radius * radius, across = model.radial_scale(square), next = radius + kStep;
      const Doubles along = across + next * (model.radial_scale(next * next) - across) / kStep;
      const Doubles most = maximum(magnitude(along), magnitude(across)), uneven = magnitude(along - across);
      for (int i = 0; i < kWide; ++i)
        stretch.cover(square[i], most[i] - 1), shear.cover(square[i], uneven[i] / 2);
    }
    if (model.distorts()) {
      const double square = lens.fisheye ? std::pow(std::atan(lens.reach), 2) : lens.reach * lens.reach;
      const double* k = lens.k;
      const auto sum = [&](double a, double b, double c, double d) {
        return square *
               (std::abs(a) + square * (std::abs(b) + square * (std::abs(c) + square * std::abs(d))));
      };
      terms = lens.fisheye ? sum(k[0], k[1], k[2], k[3]) : sum(k[0], k[1], k[4], 0) * lens.reach;
      // A denominator may all but vanish, so such a lens is left to double precision.
      if (k[5] || k[6] || k[7]) terms = INFINITY;
    }
    const double focal = std::abs(lens.focal_x) + std::abs(lens.skew) + std::abs(lens.focal_y);
    const double extent = width + height + std::abs(lens.centre_x) + std::abs(lens.centre_y);
    float_error = 0x1p-24 * (16 * extent + focal * (16 + 32 * terms));
  }
};

}  // namespace gaitcore::GAITCORE_TARGET
