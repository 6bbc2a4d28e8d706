// A slab is the difference of two half-spaces, and in each phase a half-space is all that lies below some
// level of the spatial normal. So the phases are the lanes of a vector, and time only picks the level.
#include "kernels/radon.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

#include "kernels/weave.h"
#include "runtime/parallel.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

constexpr int kPhases = 16;  // longer cycles are summed in parts

struct Cell {
  uint8_t phases[kPhases];
};

struct alignas(64) Sum {
  uint32_t phases[kPhases];

  template <class Other>
  void add(const Other& other) {
    const Other copy = other;  // shows the compiler that the two do not overlap
    for (int t = 0; t < kPhases; ++t) phases[t] += copy.phases[t];
  }
};

// The occupied cells of a template, as vertical runs. A cell is one voxel in all its phases.
class Runs {
 public:
  Runs(const uint8_t* voxels, std::array<int, 4> shape, int first_phase) : shape_(shape) {
    const int phases = std::min(kPhases, shape[3] - first_phase);
    voxels += first_phase;
    for (int x = 0; x < shape[0]; ++x) {
      for (int y = 0; y < shape[1]; ++y) {
        bool open = false;
        for (int z = 0; z < shape[2]; ++z, voxels += shape[3]) {
          Cell cell{};
          phases == kPhases ? std::memcpy(&cell, voxels, kPhases) : std::memcpy(&cell, voxels, phases);
          uint64_t halves[2];
          std::memcpy(halves, &cell, kPhases);
          const bool occupied = halves[0] | halves[1];
          if (occupied && !open) runs_.push_back({x, y, z, 0, cells_.size()});
          if (occupied) cells_.push_back(cell), ++runs_.back().length;
          open = occupied;
        }
      }
    }
  }

  bool empty() const { return runs_.empty(); }

  // Whether weaving `levels` planes is less work than one sweep through every cell.
  bool is_weaving_cheaper(int64_t levels) const {
    return levels * (2 * runs_.size() + shape_[0] * shape_[1] / 4) < cells_.size();
  }

  // The sum of the cells with normal · (x, y, z) < level, for a normal that points upwards.
  Sum below(const int32_t* normal, int64_t level) {
    std::call_once(summed_, [&] {
      prefixes_.resize(cells_.size() + 1);
      for (size_t i = 0; i < cells_.size(); ++i) (prefixes_[i + 1] = prefixes_[i]).add(cells_[i]);
    });
    std::vector<int32_t> tops(shape_[0] * shape_[1]);
    weave({-normal[1], -normal[0], normal[2], level - 1 + normal[2]}, shape_[1], shape_[0], tops.data());
    Sum upper{}, lower{};
    for (const Run& run : runs_) {
      upper.add(prefixes_[run.first + std::clamp<int64_t>(int64_t{tops[run.x * shape_[1] + run.y]} - run.z, 0,
                                                          run.length)]);
      lower.add(prefixes_[run.first]);
    }
    for (int t = 0; t < kPhases; ++t) upper.phases[t] -= lower.phases[t];
    return upper;
  }

  // Fills table[i] with below(normal, lowest + i) for every level that differs, and returns `lowest`.
  int64_t sweep(const int32_t* normal, std::vector<Sum>& table) const {
    const int64_t a = normal[0], b = normal[1], c = normal[2];
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (const Run& run : runs_) {
      const int64_t bottom = a * run.x + b * run.y + c * run.z, top = bottom + c * (run.length - 1);
      lowest = std::min({lowest, bottom, top}), highest = std::max({highest, bottom, top});
    }
    table.assign(highest - lowest + 2, Sum{});
    Sum* const sums = table.data();
    for (const Run run : runs_) {
      const Cell* cells = &cells_[run.first];
      int64_t level = a * run.x + b * run.y + c * run.z - lowest + 1;
      for (int i = 0; i < run.length; ++i, level += c) sums[level].add(cells[i]);
    }
    Sum total{};
    for (Sum& sum : table) total.add(sum), sum = total;
    return lowest;
  }

 private:
  struct Run {
    int x, y, z, length;
    size_t first;
  };
  std::array<int, 4> shape_;
  std::vector<Run> runs_;
  std::vector<Cell> cells_;
  std::once_flag summed_;
  std::vector<Sum> prefixes_;
};

// Adds each slab of `stack`, given the mass of a half-space in all phases.
template <class HalfSpace>
uint32_t* add_slabs(const Stack& stack, int first_phase, uint32_t* sums, const HalfSpace& half_space) {
  int64_t level = stack.start - int64_t{stack.normal[3]} * first_phase;
  uint32_t previous = half_space(level, stack.normal[3]);
  for (int slab = 0; slab < stack.count; ++slab) {
    const uint32_t mass = half_space(level += stack.width, stack.normal[3]);
    *sums++ += mass - previous;
    previous = mass;
  }
  return sums;
}

// Sums a group of stacks that share a spatial normal.
void add_group(Runs& runs, int first_phase, const Stack* begin, const Stack* end, uint32_t* sums) {
  const int32_t* normal = begin->normal;
  int64_t levels = 0;
  for (const Stack* stack = begin; stack < end; ++stack)
    levels += (stack->count + 1L) * (stack->normal[3] ? kPhases : 1);

  if (normal[2] > 0 && runs.is_weaving_cheaper(levels)) {
    const auto woven = [&](int64_t level, int64_t per_phase) {
      Sum sum = runs.below(normal, level);
      uint32_t mass = sum.phases[0];
      for (int t = 1; t < kPhases; ++t)
        mass += (per_phase ? runs.below(normal, level - t * per_phase) : sum).phases[t];
      return mass;
    };
    for (; begin < end; ++begin) sums = add_slabs(*begin, first_phase, sums, woven);
    return;
  }
  thread_local std::vector<Sum> scratch;
  const int64_t lowest = runs.sweep(normal, scratch), last = scratch.size() - 1;
  const auto swept = [=, table = scratch.data()](int64_t level, int64_t per_phase) {
    uint32_t mass = 0;
    for (int t = 0; t < kPhases; ++t, level -= per_phase)
      mass += table[std::min(std::max(level - lowest, int64_t{0}), last)].phases[t];
    return mass;
  };
  for (; begin < end; ++begin) sums = add_slabs(*begin, first_phase, sums, swept);
}

}  // namespace

void radon(const uint8_t* voxels, std::array<int, 4> shape, const Stack* stacks, std::ptrdiff_t count,
           uint32_t* sums) {
  std::vector<std::pair<const Stack*, uint32_t*>> groups;
  for (const Stack* stack = stacks; stack < stacks + count; sums += stack++->count) {
    if (stack == stacks || !std::equal(stack->normal, stack->normal + 3, stack[-1].normal))
      groups.emplace_back(stack, sums);
  }
  groups.emplace_back(stacks + count, sums);
  for (int phase = 0; phase < shape[3]; phase += kPhases) {
    Runs runs(voxels, shape, phase);
    if (runs.empty()) continue;
    parallel_for(groups.size() - 1, [&](std::ptrdiff_t i) {
      add_group(runs, phase, groups[i].first, groups[i + 1].first, groups[i].second);
    });
  }
}

}  // namespace gaitcore::GAITCORE_TARGET
