#include "kernels/l1_search.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/l1_codes.h"
#include "kernels/lanes.h"
#include "runtime/parallel.h"

namespace gaitcore::GAITCORE_TARGET {
namespace {

using namespace l1;
using std::ptrdiff_t;

constexpr int kTogether = 4;                // probes that share each load of codes
constexpr ptrdiff_t kGroup = 128;           // probes that share each pass over the gallery
constexpr ptrdiff_t kWorthCoding = 8;       // probes for which coding a chunk on the spot pays
constexpr ptrdiff_t kTaskValues = 1 << 20;  // less work than this is not worth waking a thread
constexpr int kAheadBytes = 4096;           // how far ahead of a scan memory is prefetched

// Distances to kWidth rows in a run, of which the first `count` exist.
Floats run_distances(const float* rows, ptrdiff_t count, const float* probe, int dims) {
  if (count < kWidth)
    return distances_to(probe, dims, [&](ptrdiff_t row) { return rows + std::min(row, count - 1) * dims; });
  // Memory is prefetched in order, and a little at a time.
  const float* soon = rows + kAheadBytes / sizeof(float);
  return distances_to(probe, dims, [&](ptrdiff_t row) {
    __builtin_prefetch(soon);
    soon += kWidth;
    return rows + row * dims;
  });
}

// One probe's k nearest rows so far. A key is a distance's bits above a row, and sorts as they do.
class Nearest {
 public:
  Nearest(const float* probe, int dims, ptrdiff_t k) : probe_(probe), dims_(dims), k_(k) {}

  // No row farther than this can be among the k.
  float worst() const { return worst_; }

  void measure_all(const Chunk& chunk, ptrdiff_t first_row) {
    for (ptrdiff_t row = 0; row < chunk.rows; row += kWidth) {
      const float* run = chunk.features + row * dims_;
      const Floats found = run_distances(run, chunk.rows - row, probe_, dims_);
      if (negative_lanes(found > worst_) == (1u << kWidth) - 1) continue;
      for (int lane = 0; lane < std::min<ptrdiff_t>(kWidth, chunk.rows - row); ++lane)
        offer(found[lane], first_row + row + lane);
    }
  }

  // Rows wait until they fill a vector, which gives memory time to deliver them.
  void measure_soon(const float* features, ptrdiff_t row) {
    if (waiting_ == kWidth) measure_waiting();
    prefetch(features, dims_);
    features_[waiting_] = features;
    rows_[waiting_++] = row;
  }

  void absorb(Nearest& other) {
    other.measure_waiting();
    keys_.insert(keys_.end(), other.keys_.begin(), other.keys_.end());
  }

  void write(float* distances, int64_t* rows) {
    measure_waiting();
    keep_k();
    std::sort(keys_.begin(), keys_.end());
    for (const uint64_t key : keys_) *distances++ = distance_of(key), *rows++ = uint32_t(key);
  }

 private:
  static float distance_of(uint64_t key) {
    const uint32_t bits = key >> 32;
    float distance;
    std::memcpy(&distance, &bits, sizeof bits);
    return distance;
  }

  void measure_waiting() {
    if (!waiting_) return;
    std::fill(features_ + waiting_, features_ + kWidth, probe_);
    const Floats found = distances_to(probe_, dims_, [&](int lane) { return features_[lane]; });
    for (int lane = 0; lane < waiting_; ++lane) offer(found[lane], rows_[lane]);
    waiting_ = 0;
  }

  void offer(float distance, uint32_t row) {
    if (distance > worst_) return;
    if (std::isnan(distance)) distance = INFINITY;
    uint32_t bits;
    std::memcpy(&bits, &distance, sizeof bits);
    keys_.push_back(uint64_t{bits} << 32 | row);
    // Selecting now and then costs less for each row than a heap does.
    if (static_cast<ptrdiff_t>(keys_.size()) >= 2 * k_) keep_k();
  }

  void keep_k() {
    std::nth_element(keys_.begin(), keys_.begin() + k_ - 1, keys_.end());
    keys_.resize(k_);
    worst_ = distance_of(keys_.back());
  }

  const float* probe_;
  int dims_, waiting_ = 0;
  ptrdiff_t k_;
  float worst_ = INFINITY;
  std::vector<uint64_t> keys_;
  const float* features_[kWidth] = {};
  uint32_t rows_[kWidth] = {};
};

template <int Count>
void scan_codes(const Chunk& chunk, ptrdiff_t first_row, const float* probes, int dims, int64_t* codes,
                Nearest* nearest) {
  const Grid grid(chunk.record);
  int64_t limits[Count];
  for (int probe = 0; probe < Count; ++probe) {
    grid.quantise(probes + probe * dims, dims, codes + probe * padded_words(dims));
    limits[probe] = grid.limit(nearest[probe].worst(), dims);
  }
  const int tile_words = kTileRows * word_count(dims);
  auto* tile = reinterpret_cast<const int64_t*>(chunk.record + grid_bytes(dims));
  for (int first = 0; first < chunk.rows; first += kTileRows, tile += tile_words) {
    if (Count == 1)
      for (int word = 0; word < tile_words; word += 8) __builtin_prefetch(tile + word + kAheadBytes / 8);
    uint32_t hits[Count];
    screen<Count>(tile, dims, codes, limits, hits);
    for (int probe = 0; probe < Count; ++probe) {
      if (__builtin_expect(!hits[probe], true)) continue;
      for (uint32_t bits = hits[probe]; bits; bits &= bits - 1)
        if (const ptrdiff_t row = first + __builtin_ctz(bits); row < chunk.rows)
          nearest[probe].measure_soon(chunk.features + row * dims, first_row + row);
      limits[probe] = grid.limit(nearest[probe].worst(), dims);
    }
  }
}

std::vector<Nearest> scan(const Chunk* chunks, ptrdiff_t begin, ptrdiff_t end, Probes probes, ptrdiff_t k) {
  const int dims = probes.dims;
  std::vector<Nearest> nearest;
  for (ptrdiff_t probe = 0; probe < probes.count; ++probe)
    nearest.emplace_back(probes.features + probe * dims, dims, k);
  std::vector<int64_t> codes(kTogether * padded_words(dims));
  std::vector<Words> record;
  for (ptrdiff_t index = begin; index < end; ++index) {
    Chunk chunk = chunks[index];
    const ptrdiff_t first_row = index * kChunkRows;
    // Codes rule nothing out until many more than k rows have been seen.
    const bool early = (index - begin) * kChunkRows + chunk.rows < 8 * k;
    if (early || (!chunk.record && probes.count < kWorthCoding)) {
      for (auto& one : nearest) one.measure_all(chunk, first_row);
      continue;
    }
    if (!chunk.record) {
      record.resize(record_bytes(dims) / sizeof(Words));
      encode(chunk.features, chunk.rows, dims, reinterpret_cast<uint8_t*>(record.data()));
      chunk.record = reinterpret_cast<const uint8_t*>(record.data());
    }
    for (ptrdiff_t probe = 0; probe < probes.count;) {
      const bool many = probe + kTogether <= probes.count;
      (many ? scan_codes<kTogether> : scan_codes<1>)(chunk, first_row, probes.features + probe * dims, dims,
                                                     codes.data(), &nearest[probe]);
      probe += many ? kTogether : 1;
    }
  }
  return nearest;
}

}  // namespace

void l1_encode(const float* features, ptrdiff_t chunks, int dims, uint8_t* records) {
  parallel_for(chunks, [&](ptrdiff_t chunk) {
    encode(features + chunk * kChunkRows * dims, kChunkRows, dims, records + chunk * record_bytes(dims));
  });
}

void l1_top_k(const Chunk* chunks, ptrdiff_t chunk_count, Probes probes, ptrdiff_t k, float* distances,
              int64_t* rows) {
  const int dims = probes.dims;
  // Threads take groups of probes. With fewer groups than threads, each takes a stripe of the gallery.
  const ptrdiff_t groups = (probes.count + kGroup - 1) / kGroup;
  const ptrdiff_t useful_tasks =
      chunk_count * kChunkRows * dims / (kTaskValues / std::clamp<ptrdiff_t>(probes.count, 1, kGroup));
  const ptrdiff_t stripes =
      groups >= thread_count()
          ? 1
          : std::clamp<ptrdiff_t>(std::min(useful_tasks, chunk_count), 1, thread_count());
  const auto search_group = [&](ptrdiff_t group) {
    const ptrdiff_t first = probes.count * group / groups,
                    count = probes.count * (group + 1) / groups - first;
    std::vector<std::vector<Nearest>> found(stripes);
    parallel_for(stripes, [&](ptrdiff_t stripe) {
      found[stripe] = scan(chunks, chunk_count * stripe / stripes, chunk_count * (stripe + 1) / stripes,
                           {probes.features + first * dims, count, dims}, k);
    });
    for (ptrdiff_t probe = 0; probe < count; ++probe) {
      for (ptrdiff_t stripe = 1; stripe < stripes; ++stripe) found[0][probe].absorb(found[stripe][probe]);
      found[0][probe].write(distances + (first + probe) * k, rows + (first + probe) * k);
    }
  };
  if (stripes == 1) return parallel_for(groups, search_group);
  for (ptrdiff_t group = 0; group < groups; ++group) search_group(group);
}

void l1_distances(const float* gallery, ptrdiff_t rows, Probes probes, float* distances) {
  const int dims = probes.dims;
  const ptrdiff_t groups = (probes.count + kGroup - 1) / kGroup,
                  chunks = (rows + kChunkRows - 1) / kChunkRows;
  parallel_for(groups * chunks, [&](ptrdiff_t task) {
    const ptrdiff_t first_probe = task / chunks * kGroup, first_row = task % chunks * kChunkRows;
    for (ptrdiff_t row = first_row; row < std::min(rows, first_row + kChunkRows); row += kWidth) {
      const float* run = gallery + row * dims;
      prefetch(run + kAheadBytes / sizeof(float), kWidth * dims);
      for (ptrdiff_t probe = first_probe; probe < std::min(probes.count, first_probe + kGroup); ++probe)
        store_first(distances + probe * rows + row, rows - row,
                    run_distances(run, rows - row, probes.features + probe * dims, dims));
    }
  });
}

}  // namespace gaitcore::GAITCORE_TARGET
