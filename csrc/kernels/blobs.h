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

// Reads the mask as one line, since nearly all of it is background and rows matter only at an edge.
inline void find_runs(const Mask& mask, uint8_t threshold, std::vector<Run>& runs) {
  runs.clear();
  const int size = mask.height * mask.width;
  int y = 0, row_start = 0, start = 0;
  const auto add = [&](int stop) {
    while (start < stop) {
      while (start >= row_start + mask.width) row_start += mask.width, ++y;
      const int end = std::min(stop, row_start + mask.width);
      runs.push_back({y, start - row_start, end - row_start, static_cast<int>(runs.size())});
      start = end;
    }
  };
  uint64_t inside = 0;
  const auto follow = [&](int at, uint64_t bits) {
    for (uint64_t edges = bits ^ (bits << 1 | inside); edges; edges &= edges - 1, inside ^= 1) {
      const int edge = at + __builtin_ctzll(edges);
      if (inside) add(edge);
      start = edge;
    }
  };
  // Blocks with no edge are dropped without a branch, which could not be predicted.
  constexpr int kBlocks = 64;
  int at = 0;
  for (uint64_t last = 0; at + 64 <= size;) {
    int places[kBlocks], found = 0;
    uint64_t blocks[kBlocks];
    for (const int stop = std::min(size - 63, at + 64 * kBlocks); at < stop; at += 64) {
      const uint64_t bits = foreground_bits(mask.pixels + at, threshold);
      places[found] = at, blocks[found] = bits;
      found += (bits | last >> 63) != 0;
      last = bits;
    }
    for (int i = 0; i < found; ++i) follow(places[i], blocks[i]);
  }
  uint8_t rest[64] = {};
  std::copy(mask.pixels + at, mask.pixels + size, rest);
  follow(at, foreground_bits(rest, threshold));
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
  for (int i = 0; i < count; ++i) {
    Run& run = runs[i];
    const Blob line{run.start, run.y, run.stop, run.y + 1, run.stop - run.start, false};
    if (run.blob == i) {
      run.blob = blobs.size();
      blobs.push_back(line);
    } else {
      run.blob = runs[run.blob].blob;  // an earlier run, so already numbered
      blobs[run.blob].include(line);
    }
  }
}

}  // namespace gaitcore::GAITCORE_TARGET
