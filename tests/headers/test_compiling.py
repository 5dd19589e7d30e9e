"""What a user's compiler makes of the public headers.

KEYFOLD_PARTS   those that the build has, such as "keyfold mpi"
"""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from compiler import command, complaints
from includes import SOURCES, reached

ABSENT = {"mpi", "hdf5", "sparse"} - set(os.environ["KEYFOLD_PARTS"].split())
HEADERS = [source for source in SOURCES if source.startswith("include/")
           and "/detail/" not in source and re.split("[/.]", source)[2] not in ABSENT]

ARGUMENTS = """#include <keyfold/keyfold.hpp>
namespace kf = keyfold;
struct Point { int x, y; };
extern Kokkos::DefaultExecutionSpace exec;
extern Kokkos::View<int*> keys;
extern Kokkos::View<double*> values, out;
extern Kokkos::View<Point*> points;
extern kf::Runs<int> runs;
extern kf::Groups<int> groups;
extern kf::SharedIds<> nodes;
extern std::vector<double> vector;
"""
ARGUMENTS_ACROSS_RANKS = """#include <keyfold/mpi.hpp>
extern kf::mpi::Communicator comm;
extern kf::mpi::Groups<int> split_groups;
extern kf::mpi::SharedIds<> split_nodes;
"""

# Each call has one argument of the wrong type, and its error names this rule.
WRONG_ARGUMENTS = [
    ("find_runs(exec, vector)", "keys_must_be_a_View"),
    ("find_runs(0, keys)", "first_argument_must_be_an_execution_space"),
    ("find_groups(exec, points, {.dense = 4})", "keys_must_be_integers_or_floats"),
    ("make_segments(exec, values)", "bounds_must_be_integers"),
    ("make_segments(exec, values, keys)", "starts_and_lengths_must_be_integers"),
    ("Runs<int>().update(exec, vector)", "keys_must_be_a_View"),
    ("Groups<int>().update(exec, points)", "keys_must_be_integers_or_floats"),
    ("Segments<>().update(exec, values)", "bounds_must_be_integers"),
    ("GroupTable<int, double*, kf::Sum>().add(exec, keys, vector)", "values_must_be_a_View"),
    ("RunStream<int, double*, kf::Sum>().reduce(exec, vector, values)", "keys_must_be_a_View"),
    ("find_shared(exec, values, {.drop = {0}})", "keys_must_be_integers"),
    ("reduce(exec, keys, values, out, kf::Sum{})", "plan_must_come_from_find_runs"),
    ("scan(exec, nodes, values, out, kf::Sum{}, {.axis = 0})", "plan_must_come_from_find_runs"),
    ("broadcast(exec, groups, values, std::tuple{out, out})", "out_must_be_one_View"),
    ("quantiles(exec, runs, values, keys, {0.5})", "out_must_be_a_View_of_floats"),
    ("count_distinct(exec, groups, vector, keys)", "values_must_be_a_View"),
    ("gather_scatter(exec, groups, values, kf::Sum{})", "plan_must_come_from_find_shared"),
    ("begin_gather_scatter(exec, nodes, vector, kf::Sum{})", "exec_can_write"),
    ("reduce_by_key(keys, values, kf::Sum{})", "first_argument_must_be_an_execution_space"),
    ("reduce_by_key(exec, keys, values, std::plus<>{})", "op_must_be_a_keyfold_operator"),
    ("reduce_by_key_into(exec, keys, values, keys, out, 0, kf::Sum{})", "count_must_be_a_View"),
    ("scan_by_key(exec, keys.data(), values, out, kf::Sum{})", "keys_must_be_a_View"),
    ("group_by(exec, vector, values, kf::Sum{})", "keys_must_be_integers_or_floats"),
    ("group_by(exec, keys, vector, kf::Sum{}, {.drop = {-1}})", "values_must_be_a_View"),
    ("scatter_reduce(exec, values, values, out, kf::Sum{})", "keys_must_be_integers"),
    ("reduce_many(exec, values, Kokkos::View<const double*>(), kf::Sum{})", "exec_can_write"),
    ("reduce_ragged(exec, values, values, out, kf::Sum{})", "lengths_must_be_a_View_of_integers"),
    ("scan_many(exec, Kokkos::View<int*****>(), values, kf::Sum{})", "of_rank_1_to_4"),
    ("quantiles_many(exec, vector, out, {0.5})", "values_must_be_a_View"),
    ("count_distinct_many(exec, values, vector)", "out_must_be_one_View"),
    ("weighted(values, vector)", "operands_must_be_Views"),
    ("paired(vector, values)", "operands_must_be_Views"),
]
WRONG_ARGUMENTS_ACROSS_RANKS = [
    ("mpi::group_by(MPI_COMM_WORLD, exec, keys, values, kf::Sum{})", "keyfold_mpi_Communicator"),
    ("mpi::find_groups(exec, keys)", "keyfold_mpi_Communicator"),
    ("mpi::scatter_reduce(comm, exec, keys, values, vector, kf::Sum{})", "out_must_be_a_View"),
    ("group_by(comm, exec, keys, values, kf::Sum{})", "first_argument_must_be_an_execution_space"),
    ("reduce(exec, split_groups, vector, out, kf::Sum{})", "values_must_be_a_View"),
    ("reduce(exec, split_nodes, values, out, kf::Sum{})", "plan_must_come_from_find_runs"),
    ("gather_scatter(exec, split_nodes, values, std::plus<>{})", "op_must_be_a_keyfold_operator"),
]

# Each argument would serve in some call, but these do not suit each other.
WRONG_PAIRS = [
    ("reduce(exec, runs, values, keys, kf::Mean{})", "would drop a fraction"),
    ("reduce(exec, runs, Kokkos::View<float*>(), keys, kf::Sum{})", "would drop a fraction"),
    ("broadcast(exec, runs, values, Kokkos::View<long*>())", "would drop a fraction"),
    ("reduce(exec, runs, values, out, kf::Top<3>{})", "out cannot hold these results"),
    ("reduce(exec, runs, values, std::tuple{out, out}, kf::Sum{})", "one view for each operator"),
    ("reduce(exec, runs, values, out, kf::Fused{kf::Sum{}, kf::Max{}})", "one view for each"),
    ("reduce(exec, runs, points, out, kf::Sum{})", "need values that are numbers"),
    ("reduce(exec, runs, kf::paired(values, values), out, kf::Mean{})", "that are numbers"),
    ("reduce(exec, runs, values, out, kf::Correlation{})", "take kf::paired"),
    ("reduce(exec, runs, kf::weighted(values, values), out, kf::Max{})", "take no weights"),
    ("count_distinct(exec, groups, kf::weighted(values, values), keys)", "take no weights"),
    ("Accumulator(exec, out, kf::Mean{}).access().add(kf::Weighted{1.0, 2.0}, 0)", "kf::adding"),
    ("reduce_by_key(exec, points, values, kf::Sum{})", "keys of runs need =="),
    ("scan(exec, runs, values, out, kf::Reproducible{kf::Sum{}})", "Reproducible does not scan"),
    ("Computed{std::plus<long>{}, 3}", "one index for each extent"),
]

# The same for classes whose arguments are deduced. A compiler tells of each wrong type only once.
WRONG_CONSTRUCTORS = [
    ("Fused{kf::Sum{}, std::plus<>{}}", "op must be a keyfold operator"),
    ("SkipNan{std::plus<int>{}}", "op must be a keyfold operator"),
    ("ReplaceNan{0.0, 1}", "op must be a keyfold operator"),
    ("Reproducible{values}", "op must be a keyfold operator"),
    ("Accumulator(exec, out, std::plus<long>{})", "op must be a keyfold operator"),
    ("Accumulator(exec, vector, kf::Sum{}, kf::adding<float>)", "mesh must be a View"),
    ("Accumulator(out, exec, kf::Sum{})", "must be an execution space"),
]

# Overloads for mistakes must not get in the way of a caller's own functions.
OWN_FUNCTIONS = """using namespace keyfold;
int find_runs(Kokkos::View<const int*>);
int reduce(Kokkos::View<const int*>, Kokkos::View<const double*>);
int own = find_runs(keys) + reduce(keys, values);
double by_lookup(std::vector<half>& v) { return reduce(v.begin(), v.end(), 0.0); }
"""

ADDS = """struct Adds {
  double identity() const { return 0; }
  double combine(double a, double b) const { return a + b; }
};
"""
WRONG_OPERATORS = [
    (": Adds { double lift(double& v) const; }", "lift"),
    (": Adds { double lift(double v); }", "lift"),
    ("final : Adds { double lift(double& v) const; }", "lift"),
    (": Adds { double finish(double& s) const; }", "finish"),
    (": Adds { private: double finish(double s) const; }", "finish"),
    (": Adds { double finish(double s, long n) const; }", "finish"),
    (": Adds { double resume(double& r) const; }", "resume"),
    (": Adds { int identity() const; double lift(double v) const; }", "identity"),
    (": kf::Sum { double lift(double v) const; }", "deriving"),
]


def functions_of(calls):
    return "".join(f'#line 1 "call_{i}"\nvoid call_{i}() {{ kf::{call}; }}\n'
                   for i, (call, _) in enumerate(calls))


class Headers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # Kokkos takes most of the time, so the headers that include it get it precompiled.
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        header = Path(folder.name, "kokkos.hpp")
        header.write_text("#include <Kokkos_Core.hpp>\n")
        subprocess.run([*command(), "-xc++-header", header, "-o", f"{header}.gch"], check=True)
        cls.kokkos = ["-include", header]

    def test_each_compiles_alone(self):
        self.assertIn("include/keyfold/keyfold.hpp", HEADERS)
        for header in HEADERS:
            with self.subTest(header):
                flags = self.kokkos if "Kokkos_Core.hpp" in reached(header) else []
                said = complaints(f"#include <{header.removeprefix('include/')}>\n", *flags)
                self.assertFalse(said, said)

    def test_what_is_not_for_users_is_out_of_reach(self):
        uses = ["kf::Sum{}.bind<int, int>()", "kf::Var{}.bind<int, void>()",
                "kf::SkipNan{kf::Max{}}.bind<int, int>()", "kf::Workspace{}.memory_"]
        said = complaints("#include <keyfold/keyfold.hpp>\nnamespace kf = keyfold;\n" + "".join(
            f"void use_{i}() {{ {use}; }}\n" for i, use in enumerate(uses)), "-w", *self.kokkos)
        self.assertEqual(len(re.findall("error:.*private", said)), len(uses), said)

    def test_no_step_of_an_operator_is_lost_in_silence(self):
        uses = "".join(f"struct Op{i} {body};\n"
                       f"auto use_{i} = kf::detail::bind<double>(Op{i}{{}}).lift(1, 0);\n"
                       for i, (body, _) in enumerate(WRONG_OPERATORS))
        said = complaints("#include <keyfold/keyfold.hpp>\nnamespace kf = keyfold;\n" + ADDS + uses,
                          "-w", *self.kokkos)
        self.assertCountEqual(re.findall(r"error: static.assert.*keyfold: (\w+)", said),
                              [step for _, step in WRONG_OPERATORS], said)

    def test_a_wrong_argument_gets_one_error_whose_first_line_names_the_rule(self):
        text, calls = ARGUMENTS, WRONG_ARGUMENTS
        if "mpi" not in ABSENT:
            text, calls = text + ARGUMENTS_ACROSS_RANKS, calls + WRONG_ARGUMENTS_ACROSS_RANKS
        text += "#include <numeric>\n" + "".join(
            f"template <class T> concept Compiles{i} = requires(T exec) {{ kf::{call}; }};\n"
            f"static_assert(!Compiles{i}<decltype(exec)>);\n"
            for i, (call, _) in enumerate(calls) if "exec" in call)
        said = self.complaints_of(text + functions_of(calls) + OWN_FUNCTIONS)
        errors = re.findall("error: (.*)", said)
        self.assertEqual(len(errors), len(calls), said)
        for (call, rule), error in zip(calls, errors):
            with self.subTest(call):
                self.assertIn(rule, error)

    def test_arguments_that_do_not_suit_each_other_get_a_sentence_first(self):
        calls = WRONG_PAIRS + WRONG_CONSTRUCTORS
        said = self.complaints_of(ARGUMENTS + functions_of(calls))
        for i, (call, sentence) in enumerate(calls):
            with self.subTest(call):
                # g++ names the caller before the error, and clang after it.
                caller = re.search(rf"^call_{i}:\d+:\d+: +(required from here)?", said, re.M)
                self.assertTrue(caller, said)
                before = re.findall("error: (.*)", said[:caller.start()])
                after = re.findall("error: (.*)", said[caller.start():])
                self.assertRegex(after[0] if caller[1] else before[-1], "keyfold: .*" + sentence)

    def complaints_of(self, text):
        version = subprocess.run([*command(), "--version"], capture_output=True, text=True).stdout
        limit = ["-ferror-limit=0"] if "clang" in version else []
        return complaints(text, "-w", *limit, *self.kokkos)
