// What every binding file needs. A binding checks shapes, releases the GIL and calls one kernel.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <initializer_list>
#include <optional>
#include <vector>

#include "runtime/target.h"

namespace gaitcore {

namespace py = pybind11;

// Viewed in place when contiguous and of this type; the Python wrappers see to that.
template <class T>
using Array = py::array_t<T, py::array::c_style>;

// Both raise gaitcore.base.errors.ArrayError.
void require(bool condition, const char* message);
constexpr py::ssize_t kAny = -1;
void require_shape(const py::array& array, const char* name, std::initializer_list<py::ssize_t> shape);

// Releases the GIL for work on many frames. For a few, handing it to another thread and back takes longer.
class ReleaseForFrames {
 public:
  explicit ReleaseForFrames(py::ssize_t count) {
    if (count > 256) release_.emplace();
  }

 private:
  std::optional<py::gil_scoped_release> release_;
};

// Checks the aligned frames (n, 64) of some segments, and counts them.
inline py::ssize_t count_frames(const std::vector<Array<uint64_t>>& segments) {
  py::ssize_t count = 0;
  for (const auto& frames : segments) {
    require_shape(frames, "bits", {kAny, 64});
    require(frames.shape(0) > 0, "bits must hold a frame");
    count += frames.shape(0);
  }
  return count;
}

// A static instance adds the submodule `_native.<name>`.
struct Submodule {
  Submodule(const char* name, void (*define)(py::module_&));
};

}  // namespace gaitcore
