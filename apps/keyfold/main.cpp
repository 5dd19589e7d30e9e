#include "console.hpp"
#include "hdf5/inspect.hpp"
#include "print_table.hpp"
#include "session.hpp"
#include "words/arguments.hpp"

#include <keyfold/error.hpp>

#include <iostream>

namespace keyfold::command {
namespace {

class Command {
public:
  Command(const Session& session, Console& console) : session_(session), console_(console) {}

  void operator()(const Text& answer) const {
    print([&] { std::cout << answer.text; });
  }

  void operator()(const Inspect& inspect) const {
    print([&] {
      const char* separator = "";
      for (const std::string& file : hdf5::order_parts(inspect.files)) {
        const std::string listing = hdf5::inspect(file);
        std::cout << separator << listing;
        separator = "\n";
      }
    });
  }

  void operator()(const Generate& generate) const {
    session_.require_one_job();
    console_.summarise_generated(generate.output.path,
                                 job::generate(generate.recipe, generate.output, session_.comm(),
                                               console_, session_.started()));
  }

  void operator()(Job task) const {
    session_.require_one_job();
    job::Options& options = task.options;
    job::check_options(options);
    const int cores = share_of_cores(session_.comm()); // for which all ranks must come
    options.threads = task.threads > 0 ? task.threads : cores;
    if (const char* const folder = std::getenv("TMPDIR"); folder != nullptr && *folder != '\0')
      options.temporary_dir = folder;
    std::optional<runtime::KokkosScope> kokkos;
    job::transport::collectively(session_.comm(), [&] {
      kokkos.emplace(task.kokkos_flags,
                     task.threads == 0 && environment_sets_threads() ? 0 : options.threads);
    });

    options.output.print = [&](std::string_view text) { show([&] { std::cout << text; }); };
    const job::Summary summary = job::run(options, session_.comm(), console_, session_.started());
    print([&] { print_table(summary.table, std::cout); });
    console_.summarise(options, summary, session_.comm().size());
  }

private:
  // Has the first rank write to standard output, and all ranks learn how that went.
  void print(const std::function<void()>& write) const {
    job::transport::collectively(session_.comm(), [&] {
      if (session_.comm().rank() == 0)
        show(write);
    });
  }

  void show(const std::function<void()>& write) const {
    console_.clear();
    write();
    if (!std::cout.flush())
      throw Error("cannot write to standard output");
  }

  const Session& session_;
  Console& console_;
};

/// The command line, less what may differ from machine to machine.
std::string shared_words(const std::vector<std::string>& words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string flag = word.substr(0, word.find('='));
    const bool has_own_value = flag == "--threads" || flag == "--spill-dir" || flag == "--timings";
    i += has_own_value && flag == word ? 1 : 0;
    if (!flag.starts_with("--kokkos-") && flag != "--threads" && flag != "--quiet")
      text += (text.empty() ? "" : " ") + (has_own_value ? flag + " ..." : word);
  }
  return "`" + hdf5::printable(text) + "`";
}

int run(const std::vector<std::string>& words) {
  const Session session;
  Console console(session.comm().rank() == 0);
  try {
    std::optional<Call> call;
    job::transport::require_same(session.comm(), "the command lines differ", shared_words(words),
                                 [&] { call = parse_arguments(words, versions()); });
    if (call->quiet)
      console.be_quiet();
    std::visit(Command(session, console), call->task);
    return 0;
  } catch (const std::exception& error) {
    const int status = dynamic_cast<const InvalidArgument*>(&error) != nullptr ? 2 : 1;
    const bool agreed = session.all_have_failed();
    if (!agreed) {
      console.fail(error.what() + (" (" + job::transport::place_of(session.comm()) + ")"));
      session.abort(status);
    }
    if (session.comm().rank() == 0)
      console.fail(error.what());
    return status;
  }
}

} // namespace
} // namespace keyfold::command

int main(int argc, char** argv) { return keyfold::command::run({argv + 1, argv + argc}); }
