// The distance is convex in alpha. One pass over a person's features takes its slope at every fourth
// step, which shows the stretch that holds the minimum; a second measures that stretch's five steps.
#include "kernels/jgm.h"

#include <algorithm>
#include <vector>

#include "kernels/l1.h"
#include "runtime/parallel.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

using namespace l1;
using std::ptrdiff_t;

constexpr int kSteps = 20, kStretch = 4, kSlopes = kSteps / kStretch - 1;
constexpr ptrdiff_t kTaskPeople = 2048;
constexpr int kAhead = 32;  // how many people ahead rows are prefetched

constexpr float alpha_of(int step) { return static_cast<float>(step) / kSteps; }

inline Floats residual(Floats gap, float alpha, Floats span) {
  return multiply_add(broadcast(alpha), span, gap);
}

// The features of kWidth people, one to a lane.
struct Block {
  const float *const *left, *const *right;
};

// Sums term(trial, lane, probe - right, right - left) over the dimensions, and prefetches the rows `soon`.
template <int Trials, class Term>
[[gnu::always_inline]] inline void sum_trials(const Floats* probe, Block block, int dims,
                                              const float* const* soon, Floats* out, const Term& term) {
  constexpr int kHalf = kWidth / 2;
  Floats sums[Trials][kHalf];
  // Two people at a time, whose sums are folded into one before they leave the registers.
  for (ptrdiff_t first = 0; first < kHalf; ++first) {
    Floats running[2][Trials];
    for (int trial = 0; trial < Trials; ++trial) running[0][trial] = running[1][trial] = Floats{};
    each_vector(dims, [&](size_t at, auto read) __attribute__((always_inline)) {
      for (int half = 0; half < 2; ++half) {
        const ptrdiff_t lane = first + half * kHalf;
        __builtin_prefetch(soon[lane] + at);
        const Floats right = read(block.right[lane]);
        const Floats gap = load(reinterpret_cast<const float*>(probe) + at) - right,
                     span = right - read(block.left[lane]);
        for (int trial = 0; trial < Trials; ++trial) running[half][trial] += term(trial, lane, gap, span);
      }
    });
    for (int trial = 0; trial < Trials; ++trial)
      sums[trial][first] = fold<kHalf>(running[0][trial], running[1][trial], kEachLane);
  }
  for (int trial = 0; trial < Trials; ++trial) out[trial] = totals<kHalf / 2>(sums[trial], kEachLane);
}

struct Best {
  Floats distances, alphas;
};

Best search(const Floats* probe, Block block, int dims) {
  Floats slopes[kSlopes], distances[kStretch + 1];
  // The distance rises by span * sign(residual) for each unit of alpha.
  sum_trials<kSlopes>(
      probe, block, dims, block.left + kAhead, slopes, [](int trial, ptrdiff_t, Floats gap, Floats span) {
        return Floats(Ints(span) ^ (Ints(residual(gap, alpha_of(kStretch * (trial + 1)), span)) & INT32_MIN));
      });
  Ints start{};
  for (const Floats slope : slopes) start += (slope < 0) & kStretch;
  float first_alphas[kWidth];
  store(first_alphas, __builtin_convertvector(start, Floats) / kSteps);
  sum_trials<kStretch + 1>(probe, block, dims, block.right + kAhead, distances,
                           [&](int trial, ptrdiff_t lane, Floats gap, Floats span) {
                             const Floats first = residual(gap, first_alphas[lane], span);
                             return magnitude(trial ? residual(first, alpha_of(trial), span) : first);
                           });
  Floats least = distances[0];
  Ints best = start;
  for (int trial = 1; trial <= kStretch; ++trial) {
    best = distances[trial] < least ? start + trial : best;
    least = distances[trial] < least ? distances[trial] : least;
  }
  return {least, __builtin_convertvector(best, Floats) / kSteps};
}

}  // namespace

void jgm_search(Probes probes, ptrdiff_t people, Ends left, Ends right, float* distances, float* alphas) {
  const int dims = probes.dims;
  const ptrdiff_t shares = (people + kTaskPeople - 1) / kTaskPeople;
  parallel_for(probes.count * shares, [&](ptrdiff_t task) {
    const ptrdiff_t index = task / shares, begin = task % shares * kTaskPeople,
                    end = std::min(people, begin + kTaskPeople);
    std::vector<Floats> probe;  // a copy, aligned and padded
    each_vector(dims, [&](int, auto read) { probe.push_back(read(probes.features + index * dims)); });
    // Spare places repeat the last person.
    const float *lefts[kTaskPeople + kWidth + kAhead], *rights[kTaskPeople + kWidth + kAhead];
    const auto locate = [&](Ends ends, const float** to) {
      const ptrdiff_t count = end - begin;
      if (ends.rows)
        for (ptrdiff_t at = 0; at < count; ++at)
          to[at] = ends.features + dims * ends.rows[index * people + begin + at];
      else
        for (ptrdiff_t at = 0; at < count; ++at) to[at] = ends.features + dims * (begin + at);
      std::fill_n(to + count, kWidth + kAhead, to[count - 1]);
    };
    locate(left, lefts), locate(right, rights);
    for (ptrdiff_t first = begin; first < end; first += kWidth) {
      const auto [least, alpha] =
          search(probe.data(), {lefts + (first - begin), rights + (first - begin)}, dims);
      store_first(distances + index * people + first, end - first, least);
      store_first(alphas + index * people + first, end - first, alpha);
    }
  });
}

}  // namespace gaitcore::GAITCORE_TARGET
