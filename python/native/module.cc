// netparity._runtime._native, on which netparity.Session is built.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "graph/support/limits.h"
#include "models/load.h"
#include "netparity/engine.h"
#include "python/native/arrays.h"
#include "python/native/calls.h"

namespace netparity::python {
namespace {

namespace nb = nanobind;
using Names = std::vector<std::string>;
using OptionalPath = std::optional<std::filesystem::path>;

nb::object ShapeOf(const Declaration& port) {
  if (!port.shape) return nb::none();
  nb::list extents;
  for (const DeclaredExtent& extent : *port.shape)
    extents.append(extent.symbol.empty() ? nb::cast(extent.size) : nb::cast(extent.symbol));
  return extents;
}

nb::list PortsOf(const std::vector<Declaration>& ports) {
  nb::list list;
  for (const Declaration& port : ports) {
    const bool is_sequence = !port.sequence.empty();
    list.append(nb::make_tuple(is_sequence ? port.sequence : port.name,
                               port.dtype ? std::string(format_as(*port.dtype)) : "", ShapeOf(port),
                               is_sequence, port.is_optional || port.sequence_is_optional));
  }
  return list;
}

nb::tuple PortsOf(const Interface& interface) {
  return nb::make_tuple(PortsOf(interface.inputs), PortsOf(interface.overridable),
                        PortsOf(interface.outputs));
}

// For a model that declares too little.
nb::tuple PortsAtDefaultSizes(const std::filesystem::path& name, const OptionalPath& init) {
  Interface interface;
  const auto declared = [](const std::string& port, const TensorType& type) {
    Declaration declaration = {port, std::vector<DeclaredExtent>(), type.dtype};
    for (const int64_t size : type.shape) declaration.shape->push_back({size});
    return declaration;
  };
  WithoutGil([&] {
    const Model model = LoadModel(name, {.init = init});
    for (const Value input : model.graph.inputs())
      interface.inputs.push_back(declared(input.name(), input.type()));
    for (const auto& [output, value] : model.graph.outputs())
      interface.outputs.push_back(declared(output, value.type()));
  });
  return PortsOf(interface);
}

// Does the work without the GIL. If it `is_interruptible`, a signal's handler may end it.
void Interruptibly(bool is_interruptible, absl::FunctionRef<void(const Engine::Poll&)> work) {
  bool is_interrupted = false;
  const auto poll = [&] {
    const nb::gil_scoped_acquire gil;
    is_interrupted = PyErr_CheckSignals() != 0;
    if (is_interrupted) FailUnsupported("interrupted");
  };
  try {
    WithoutGil([&] { work(is_interruptible ? poll : Engine::Poll()); });
  } catch (const Error&) {
    // The importer passes on no other kind of exception.
    if (is_interrupted) throw nb::python_error();
    throw;
  }
}

class NativeSession {
 public:
  NativeSession(const std::filesystem::path& model, std::optional<int> threads, size_t most_plans,
                bool bf16, Names disabled_passes, Names disabled_kernels,
                const OptionalPath& tuning_file, const OptionalPath& init, Names decoder) {
    const SessionOptions options = {.threads = threads,
                                    .most_plans = most_plans,
                                    .disabled_passes = std::move(disabled_passes),
                                    .bf16 = bf16,
                                    .tuning_file = tuning_file,
                                    .disabled_kernels = std::move(disabled_kernels),
                                    .init = init,
                                    .decoder = std::move(decoder)};
    WithoutGil([&] { engine_.emplace(model, options); });
    for (const auto* ports : {&engine_->interface().inputs, &engine_->interface().overridable}) {
      for (const Declaration& port : *ports) {
        if (port.dtype)
          dtypes_.emplace(port.sequence.empty() ? port.name : port.sequence, *port.dtype);
      }
    }
  }

  nb::object Run(const nb::dict& feed, bool is_prepared, bool is_interruptible,
                 const nb::callable& decode) {
    std::vector<Array> arrays;
    const std::optional<NamedTensors> inputs = Borrow(feed, is_prepared, arrays);
    if (!inputs) return nb::none();
    NamedTensors outputs;
    Interruptibly(is_interruptible,
                  [&](const Engine::Poll& poll) { outputs = engine_->Run(*inputs, poll); });
    nb::dict results;
    for (auto& [name, output] : outputs) {
      const DType dtype = output.dtype();
      nb::object array = ToNumPy(std::move(output));
      results[nb::cast(name)] =
          NumPyHas(dtype) ? array : decode(array, std::string(format_as(dtype)));
    }
    return results;
  }

  Names OutputNames(const nb::dict& feed) {
    std::vector<Array> arrays;
    const NamedTensors inputs = Borrow(feed, /*is_prepared=*/true, arrays).value();
    Names names;
    WithoutGil([&] {
      const std::shared_ptr<const Plan> plan = engine_->PlanFor(inputs);
      std::ranges::transform(plan->graph.outputs(), std::back_inserter(names), &GraphOutput::name);
    });
    return names;
  }

  std::unique_ptr<Sequence> Start(const nb::dict& feed, int64_t capacity, bool is_interruptible) {
    std::vector<Array> arrays;
    const StateOptions options = {Borrow(feed, /*is_prepared=*/true, arrays).value(), capacity};
    std::unique_ptr<Sequence> sequence;
    Interruptibly(is_interruptible,
                  [&](const Engine::Poll& poll) { sequence = engine_->Start(options, poll); });
    return sequence;
  }

  nb::object Feed(Sequence& sequence, const Ints& tokens, bool is_interruptible) {
    Tensor logits;
    Interruptibly(is_interruptible, [&](const Engine::Poll& poll) {
      logits = engine_->Feed(sequence, tokens, poll);
    });
    return ToNumPy(std::move(logits));
  }

  const Engine& engine() const { return *engine_; }

 private:
  std::optional<DType> DeclaredTypeOf(std::string_view name) const {
    auto found = dtypes_.find(name);
    // An item of a sequence.
    if (found == dtypes_.end()) found = dtypes_.find(name.substr(0, name.rfind('[')));
    return found == dtypes_.end() ? std::nullopt : std::optional(found->second);
  }

  // None if an input is not ready to be read where it is.
  std::optional<NamedTensors> Borrow(const nb::dict& feed, bool is_prepared,
                                     std::vector<Array>& arrays) const {
    NamedTensors inputs;
    for (const auto [key, value] : feed) {
      std::string name;
      if (!nb::try_cast(key, name) || !nb::try_cast(value, arrays.emplace_back(), false) ||
          !arrays.back().is_valid())
        return std::nullopt;
      std::optional<Tensor> tensor = Borrowed(arrays.back());
      if (!tensor) return std::nullopt;
      if (const std::optional<DType> dtype = DeclaredTypeOf(name);
          dtype && dtype != tensor->dtype()) {
        if (!is_prepared || NumPyHas(*dtype)) return std::nullopt;
        tensor = Reinterpreted(*tensor, *dtype);
      }
      inputs.emplace(std::move(name), *std::move(tensor));
    }
    return inputs;
  }

  std::optional<Engine> engine_;
  ByName<DType> dtypes_;
};

// Not every build of Python has os.memfd_create.
int MakeMemoryFile() {
  const int file = memfd_create("netparity model", MFD_CLOEXEC);
  if (file >= 0) return file;
  PyErr_SetFromErrno(PyExc_OSError);
  throw nb::python_error();
}

void TranslateError(const std::exception_ptr& thrown, void* type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // A name in a file need not be UTF-8.
    const nb::tuple arguments =
        nb::make_tuple(nb::bytes(error.what()), static_cast<int>(error.kind()));
    PyErr_SetObject(static_cast<PyObject*>(type), arguments.ptr());
  }
}

void Define(nb::module_& module) {
  // A session that a daemon thread still holds at the end is no fault.
  nb::set_leak_warnings(false);
  // The command's default would refuse models that a large server can hold.
  SetMemoryLimit(static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                 static_cast<double>(sysconf(_SC_PAGE_SIZE)));
  PyObject* error = PyErr_NewException("netparity._native.Error", nullptr, nullptr);
  module.attr("Error") = nb::handle(error);
  nb::register_exception_translator(TranslateError, error);

  nb::class_<Sequence>(module, "Sequence")
      .def("rewind", &Sequence::Rewind)
      .def("length", &Sequence::length)
      .def("is_in_place", &Sequence::is_in_place);
  nb::class_<NativeSession>(module, "Session")
      .def(nb::init<const std::filesystem::path&, std::optional<int>, size_t, bool, Names, Names,
                    const OptionalPath&, const OptionalPath&, Names>(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg().none(), nb::arg())
      .def("start", &NativeSession::Start, nb::keep_alive<0, 1>())
      .def("feed", &NativeSession::Feed)
      .def("run", &NativeSession::Run)
      .def("output_names", &NativeSession::OutputNames)
      .def("ports", [](const NativeSession& self) { return PortsOf(self.engine().interface()); })
      .def("threads", [](const NativeSession& self) { return self.engine().threads(); });
  module.def("ports_at_default_sizes", PortsAtDefaultSizes, nb::arg(), nb::arg().none());
  module.def("make_memory_file", MakeMemoryFile);
  module.def("hold_calls", HoldCalls);
  module.def("resume_calls", ResumeCalls);
  module.def("forget_holds", ForgetHolds);
}

}  // namespace
}  // namespace netparity::python

NB_MODULE(_native, module) { netparity::python::Define(module); }
