// A mask's runs of foreground, and their connected components. Only kernel sources include this.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/lanes.h"
#include "kernels/silhouette.h"

namespace gaitcore::GAITCORE_TARGET {

struct Run {
  int y, start, stop, blob;
};

struct Blob {
  int left, top, right, bottom;
  int64_t area;
  bool kept;

  void include(const Blob& other) {
    left = std::min(left, other.left), right = std::max(right, other.right);
    top = std::min(top, other.top), bottom = std::max(bottom, other.bottom);
    area += other.area;
  }
};

constexpr int kChunk = 64 * 64;

inline bool is_empty_chunk(const uint8_t* pixels) {
  Vector<uint8_t> all[4] = {};
  for (int at = 0; at < kChunk; at += 4 * kVectorBytes) {
    for (int i = 0; i < 4; ++i) all[i] |= load(pixels + at + i * kVectorBytes);
  }
  return !any(Vector<uint32_t>(all[0] | all[1] | all[2] | all[3]));
}

// Lists the pixels that differ from the one before, among `size` from `start`; a chunk at most.
// `last` is the word before. Few branches depend on the pixels, since those could not be predicted.
inline int* list_edges(const uint8_t* pixels, int start, int size, uint8_t threshold, uint64_t& last,
                       int* edges) {
  uint64_t words[1 + 64], flips[64], changed = 0;
  words[0] = last;
  const int full = size / 64;
  for (int i = 0; i < full; ++i) {
    __builtin_prefetch(pixels + start + 64 * i + kChunk);
    words[1 + i] = foreground_bits(pixels + start + 64 * i, threshold);
  }
  if (full < 64) {
    uint8_t rest[64] = {};
    std::copy(pixels + start + 64 * full, pixels + start + size, rest);
    words[1 + full] = foreground_bits(rest, threshold);
    std::fill(words + 2 + full, std::end(words), 0);
  }
  last = words[64];
  for (int i = 0; i < 64; i += kLanes<uint64_t>) {
    const auto bits = load(words + 1 + i), flipped = bits ^ (bits << 1 | load(words + i) >> 63);
    store(flips + i, flipped);
    changed |= uint64_t{negative_lanes(Vector<int64_t>(flipped | -flipped))} << i;
  }
  for (; changed; changed &= changed - 1) {
    const int word = __builtin_ctzll(changed), at = start + 64 * word;
    int* const stop = edges + __builtin_popcountll(flips[word]);
    for (uint64_t bits = flips[word]; bits;) {
      for (int i = 0; i < 4; ++i, bits &= bits - 1) *edges++ = at + __builtin_ctzll(bits | uint64_t{1} << 63);
    }
    edges = stop;
  }
  return edges;
}

// Reads the mask as one line, since nearly all of it is background and rows matter only at an edge.
inline void find_runs(const Mask& mask, uint8_t threshold, std::vector<Run>& runs) {
  const int size = mask.height * mask.width, width = mask.width;
  int edges[1 + kChunk + 4], open = 0, count = 0, y = 0, row_start = 0;
  uint64_t last = 0;
  for (int at = 0, found = 0; at <= size; at += kChunk) {
    if (!found && !open && at + kChunk <= size && is_empty_chunk(mask.pixels + at)) continue;
    found = list_edges(mask.pixels, at, std::min(size - at, kChunk), threshold, last, edges + open) - edges;
    for (int i = 0; i + 1 < found; i += 2) {
      for (int start = edges[i], stop = edges[i + 1]; start < stop; ++count) {
        const int next = start >= row_start + width;
        for (y += next, row_start += next * width; start >= row_start + width; row_start += width) ++y;
        const int end = std::min(stop, row_start + width);
        if (count == static_cast<int>(runs.size())) runs.resize(count + 64);
        runs[count] = {y, start - row_start, end - row_start, count};
        start = end;
      }
    }
    if ((open = found % 2)) edges[0] = edges[found - 1];
  }
  runs.resize(count);
}

// Joins runs that touch, corners included, and leaves in each run its blob's number.
inline void find_blobs(std::vector<Run>& runs, std::vector<Blob>& blobs) {
  const auto root = [&](int i) {
    while (runs[i].blob != i) i = runs[i].blob = runs[runs[i].blob].blob;
    return i;
  };
  const int count = runs.size();
  for (int i = 0, above = 0; i < count; ++i) {
    const Run run = runs[i];
    while (runs[above].y < run.y - 1 || (runs[above].y < run.y && runs[above].stop < run.start)) ++above;
    for (int j = above; runs[j].y < run.y && runs[j].start <= run.stop; ++j) {
      if (j == above) {
        runs[i].blob = runs[j].blob;
      } else if (runs[i].blob != runs[j].blob) {
        const int a = root(i), b = root(j);
        runs[std::max(a, b)].blob = std::min(a, b);
      }
    }
  }
  blobs.clear();
  for (int i = 0; i < count;) {
    const bool is_first = runs[i].blob == i;
    const int number =
        is_first ? blobs.size() : runs[runs[i].blob].blob;  // an earlier run is already numbered
    // A blob's successive runs are gathered in registers.
    Blob part{runs[i].start, runs[i].y, 0, 0, 0, false};
    do {
      Run& run = runs[i++];
      part.left = std::min(part.left, run.start), part.right = std::max(part.right, run.stop);
      part.area += run.stop - run.start, run.blob = number;
    } while (i < count && runs[i].blob != i && runs[runs[i].blob].blob == number);
    part.bottom = runs[i - 1].y + 1;
    is_first ? blobs.push_back(part) : blobs[number].include(part);
  }
}

}  // namespace gaitcore::GAITCORE_TARGET
