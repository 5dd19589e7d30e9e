// keyfold._engine, which the package's Python modules wrap. _engine.pyi describes it to mypy.

#include "python/files.hpp"
#include "python/shared_ids.hpp"

#include <pybind11/stl.h>

namespace keyfold::python {
namespace {

void add_errors(py::module_& module) {
  const auto& error = py::register_exception<Error>(module, "Error");
  py::register_exception<InvalidArgument>(module, "InvalidArgument",
                                          py::make_tuple(error, py::handle(PyExc_ValueError)));
  py::register_exception<runtime::Overflow>(module, "Overflow",
                                            py::make_tuple(error, py::handle(PyExc_OverflowError)));
}

void add_operation(py::module_& module) {
  const auto asks = [](bool (*property)(runtime::Op)) {
    return [property](const Operation& operation) { return property(operation.op.op); };
  };
  py::class_<Operation>(module, "Operation")
      .def(py::init<std::string, std::string, std::int64_t, std::optional<double>, bool, bool, bool,
                    bool>())
      .def_property_readonly("selects_a_value", asks(runtime::selects_a_value))
      .def_property_readonly("takes_weights", asks(runtime::takes_weights))
      .def_property_readonly("takes_ddof", asks(runtime::takes_ddof))
      .def_property_readonly("takes_pairs", asks(runtime::takes_pairs))
      .def_property_readonly("is_statistic", asks(runtime::is_statistic))
      .def_property_readonly("needs_all_values", asks(runtime::needs_all_values));
}

/// A verb whose operands come as one tuple, which Python builds faster than an object.
template <class Owner, class... More>
auto taking_a_tuple(py::object (Owner::*verb)(const Operation&, const Operands&, More...)) {
  return [verb](Owner& owner, const Operation& operation, const py::tuple& given, More... more) {
    return (owner.*verb)(operation,
                         {given[0], given[1], given[2], given[3], given[4].cast<int>(), given[5]},
                         more...);
  };
}

void add_verbs(py::module_& module) {
  py::class_<Context, std::shared_ptr<Context>>(module, "Context")
      .def(py::init<std::optional<MPI_Fint>>())
      .def("reduce_lines", taking_a_tuple(&Context::reduce_lines))
      .def("scatter", taking_a_tuple(&Context::scatter))
      .def("reduce_sparse", taking_a_tuple(&Context::reduce_sparse))
      .def("release_memory", &Context::release_memory);
  py::enum_<Plan::Kind>(module, "Kind")
      .value("runs", Plan::Kind::runs)
      .value("groups", Plan::Kind::groups)
      .value("segments", Plan::Kind::segments);
  py::class_<Plan>(module, "Plan")
      .def(py::init<std::shared_ptr<Context>, Plan::Kind, std::optional<std::int64_t>,
                    std::vector<std::int64_t>>())
      .def("update", &Plan::update)
      .def("size", &Plan::size)
      .def("copy_keys", &Plan::copy_keys)
      .def("reduce", taking_a_tuple(&Plan::reduce))
      .def("scan", taking_a_tuple(&Plan::scan))
      .def("broadcast", &Plan::broadcast);
  py::class_<SharedIds>(module, "SharedIds")
      .def(py::init<const Context&, py::object, std::vector<std::int64_t>>())
      .def("size", &SharedIds::size)
      .def("gather_scatter", &SharedIds::gather_scatter);
}

} // namespace
} // namespace keyfold::python

PYBIND11_MODULE(_engine, module) {
  using namespace keyfold::python;
  add_errors(module);
  add_operation(module);
  add_verbs(module);
  module.attr("version") = KEYFOLD_VERSION;
  module.def("back_end", keyfold::runtime::back_end);
  module.def("run_job", run_job);
  module.def("before_fork", before_fork);
  module.def("after_fork", after_fork);
  module.def("shut_down", shut_down);
}
