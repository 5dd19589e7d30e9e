#include "python/files.hpp"

#include "job/run.hpp"
#include "runtime/device.hpp"
#include "words/arguments.hpp"

namespace keyfold::python {
namespace {

class PythonListener final : public job::Listener {
public:
  explicit PythonListener(const pybind11::function& show) : show_(show) {}

  std::vector<std::string> warnings;
  std::exception_ptr raised;

  void warn(const std::string& message) override { warnings.push_back(message); }

  void progress(double bytes_done, double bytes_expected) override {
    now_and_then(next_shown_, [&] { show_(bytes_done, bytes_expected); });
  }

  void poll() override {
    now_and_then(next_poll_, [] {});
  }

private:
  /// Gives Python's signal handlers a turn, and then runs `also`.
  void now_and_then(job::Meter::Clock::time_point& next, const std::function<void()>& also) {
    const auto now = job::Meter::Clock::now();
    if (raised || now < next)
      return;
    next = now + std::chrono::milliseconds(50);
    const pybind11::gil_scoped_acquire held;
    try {
      if (PyErr_CheckSignals() != 0)
        throw pybind11::error_already_set();
      also();
    } catch (const pybind11::error_already_set&) {
      raised = std::current_exception();
      throw Error("the job was interrupted"); // which is what the other ranks hear
    }
  }

  const pybind11::function& show_;
  job::Meter::Clock::time_point next_shown_{}, next_poll_{};
};

} // namespace

std::vector<std::string> run_job(const std::vector<std::string>& words,
                                 std::optional<MPI_Fint> handle,
                                 const pybind11::function& progress) {
  const Turn turn;
  const mpi::Communicator comm = handle ? ranks_of(handle).comm.value() : this_process();
  PythonListener listener(progress);
  try {
    run_released([&] {
      command::Job task;
      job::transport::collectively(comm, [&] {
        const command::Call call = command::parse_arguments(words);
        detail::require(std::holds_alternative<command::Job>(call.task), "help is no keyword");
        task = std::get<command::Job>(call.task);
        detail::require(
            task.kokkos_flags.empty(),
            "Kokkos takes no keywords; set its environment variables before the first call");
        job::check_options(task.options);
      });
      task.options.threads = task.threads > 0 ? task.threads : runtime::host_threads();
      job::run(task.options, comm, listener);
    });
  } catch (const Error&) {
    if (listener.raised)
      std::rethrow_exception(listener.raised);
    throw;
  }
  return listener.warnings;
}

} // namespace keyfold::python
