#include <pybind11/stl.h>

#include <string>
#include <utility>
#include <vector>

#include "bindings/binding.h"
#include "runtime/parallel.h"

namespace gaitcore {

static auto& submodules() {
  static std::vector<std::pair<const char*, void (*)(py::module_&)>> all;
  return all;
}

Submodule::Submodule(const char* name, void (*define)(py::module_&)) {
  submodules().emplace_back(name, define);
}

void require(bool condition, const char* message) {
  if (condition) return;
  py::gil_scoped_acquire gil;
  py::set_error(py::module_::import("gaitcore.base.errors").attr("ArrayError"), message);
  throw py::error_already_set();
}

void require_shape(const py::array& array, const char* name, std::initializer_list<py::ssize_t> shape) {
  bool fits = array.ndim() == static_cast<py::ssize_t>(shape.size());
  py::ssize_t axis = 0;
  for (const auto size : shape) fits = fits && (array.shape(axis++) == size || size == kAny);
  if (fits) return;
  std::string wanted;
  for (const auto size : shape)
    wanted += (wanted.empty() ? "" : ", ") + (size == kAny ? "n" : std::to_string(size));
  const std::string found = py::str(array.attr("shape"));
  require(false, (name + (" has shape " + found) + "; it must be (" + wanted + ")").c_str());
}

PYBIND11_MODULE(_native, module) {
  module.def("supported_targets", supported_targets);
  module.def("active_target", active_target);
  module.def("set_active_target", [](int index) {
    require(0 <= index && index < static_cast<int>(supported_targets().size()), "no such instruction set");
    set_active_target(index);
  });
  module.def("set_thread_count", set_thread_count);
  module.def("limit_this_thread", limit_this_thread);
  for (const auto& [name, define] : submodules()) {
    auto submodule = module.def_submodule(name);
    define(submodule);
  }
}

}  // namespace gaitcore
