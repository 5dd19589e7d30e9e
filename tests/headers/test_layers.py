"""Includes run one way."""
import re
import unittest

from includes import ROOT, SOURCES, direct, reached

# The first pattern that matches a path gives its layer, which may include itself and those listed.
LAYERS = {
    "c header": (r"include/keyfold/keyfold\.h$", []),
    "mpi": (r"include/keyfold/mpi|src/mpi/", ["base", "verbs"]),
    "views": (r"include/keyfold/hdf5|src/views/", ["base", "mpi", "files", "writers"]),
    "sparse": (r"include/keyfold/sparse", ["base", "verbs"]),
    "base": (r"include/keyfold/(detail/(?!mistakes)|operator"
             r"|(computed|error|half|options|workspace)\.)", []),
    "verbs": (r"include/keyfold/", ["base"]),
    "files": (r"src/hdf5/", ["base"]),
    "writers": (r"src/writers/", ["base", "mpi", "files"]),
    "c": (r"src/c/", ["base", "mpi", "runtime", "c header"]),
    "runtime": (r"src/runtime/", ["base", "verbs", "mpi"]),
    "job": (r"src/job/", ["base", "mpi", "files", "writers", "runtime"]),
    "words": (r"src/words/", ["base", "job"]),
    "python": (r"src/python/", ["base", "mpi", "runtime", "job", "words"]),
    "command": (r"apps/keyfold/", ["base", "mpi", "files", "runtime", "job", "words"]),
    "programs": (r"apps/", ["base", "verbs", "mpi", "views", "sparse", "c header"]),
}

# The topics within the base layer, by their paths below include/keyfold, lowest first. The first
# pattern that matches gives a header's topic, which may include itself and those listed.
BELOW_KERNELS = ["base", "arguments", "backend", "simd"]
UNSORTED = ["keys", "sort", "groups", "tables"]
TOPICS = {
    "base": (r"detail/base/|(computed|error|half|operator|options|workspace)\.hpp", []),
    "arguments": (r"detail/arguments/", ["base"]),
    "backend": (r"detail/backend/", ["base", "arguments"]),
    "simd": (r"detail/simd/", ["base", "backend"]),
    "plan": (r"detail/plan/", BELOW_KERNELS),
    "fold": (r"detail/fold/", [*BELOW_KERNELS, "plan"]),
    "gpu": (r"detail/gpu/", ["base", "arguments", "backend", "plan", "fold"]),
    "cpu": (r"detail/cpu/", [*BELOW_KERNELS, "plan", "fold"]),
    "dispatch": (r"detail/dispatch/", [*BELOW_KERNELS, "plan", "fold", "gpu", "cpu"]),
    "operator details": (r"operators/detail/", [*BELOW_KERNELS, "fold"]),
    "operators": (r"operators[/.]", [*BELOW_KERNELS, "fold", "operator details"]),
    "keys": (r"detail/keys/", [*BELOW_KERNELS, "plan"]),
    "sort": (r"detail/sort/", [*BELOW_KERNELS, "plan", "keys"]),
    "groups": (r"detail/groups/", [*BELOW_KERNELS, "plan", "fold", "dispatch", "operators", "keys",
                                   "sort"]),
    "tables": (r"detail/tables/", [*BELOW_KERNELS, "plan", "fold", "dispatch", "operators", "keys",
                                   "sort", "groups"]),
    "scatter": (r"detail/scatter/", [*BELOW_KERNELS, "fold", "operator details", *UNSORTED]),
    "gather_scatter": (r"detail/gather_scatter/",
                       [*BELOW_KERNELS, "fold", "dispatch", "operators", *UNSORTED]),
    "selection": (r"detail/selection/",
                  [*BELOW_KERNELS, "plan", "dispatch", "operators", *UNSORTED]),
    "streaming": (r"detail/streaming/",
                  [*BELOW_KERNELS, "plan", "fold", "cpu", "dispatch", "operators", *UNSORTED]),
}

# The topics within the job, by their paths below src/job. Each may include those in earlier rows.
JOB_TOPICS = [["base"], ["report"], ["terms"], ["sources"], ["columns"], ["problem"], ["input"],
              ["output"], ["context"], ["spill"], ["samples"], ["adjacent", "groups", "sparse"],
              ["run"], ["generate"]]

# Which sources must do without which library, however indirectly.
WITHOUT = {
    r"^Kokkos": r"src/(hdf5|job|mpi|python|views|words|writers)/|apps/keyfold/",
    r"^mpi\.h$": r"include/keyfold/(?!mpi|hdf5)|src/(hdf5|runtime(?!/plans))/",
    r"^hdf5\.h$": r"(?!src/hdf5/)",
    r"^KokkosSparse": r"include/keyfold/(?!sparse)|src/",
}

# A fence or a copy that is not on an instance, a communicator that was not given, printing, ending.
GLOBAL = (r"Kokkos::fence|deep_copy\((?!\s*[\w.>-]*exec)|MPI_COMM_WORLD(?!, MPI_TAG_UB)"
          r"|std::c(?:out|err)|\bf?printf\(|\b(?:abort|exit|MPI_Abort)\(")

# The default instance, by its constructor or by a policy or a launch that is given no other.
# Kokkos's `require` puts it into a TeamPolicy of Serial.
DEFAULT_INSTANCE = (r"\b(?:Exec|execution_space)(?:\{\}|\(\))|Experimental::require\("
                    r"|Policy<[^;(]*>(?: \w+)?\((?!\s*exec)"
                    r"|Kokkos::parallel_\w+\(\s*[^,]+,(?!\s*(?:detail::)?\w*policy\b)")

# What names one GPU back end or its compiler, and the only files of the libraries that may.
BACK_END = (r"__CUDA\w*|__NVCC\w*|__HIP\w*|\w*SYCL_\w+|KOKKOS_ENABLE_(?:CUDA|HIP|SYCL)\w*"
            r"|Kokkos::(?:Experimental::)?(?:Cuda|HIP|SYCL)\w*|\bis_(?:cuda|hip|sycl)\b"
            r"|_NVHPC\w+|sycl::|__device__|__sync\w+|__\w+_sync\b")
SEAM = r"include/keyfold/detail/(backend/(cuda|hip|sycl)|base/compat)\.hpp"


def layer_of(path):
    return next((name for name, (pattern, _) in LAYERS.items() if re.match(pattern, path)), None)


def topic_of(path):
    return next((name for name, (pattern, _) in TOPICS.items()
                 if re.match(f"include/keyfold/(?:{pattern})", path)), None)


def job_topic_of(path):
    return re.match(r"src/job/(\w+)", path)[1]


class Layers(unittest.TestCase):
    maxDiff = None

    def test_every_source_has_a_layer_and_every_layer_a_source(self):
        self.assertEqual({layer_of(source) for source in SOURCES}, set(LAYERS))

    def test_layers_include_only_lower_ones(self):
        self.assertEqual([], [
            f"{source} includes {other}" for source in SOURCES for other in direct(source)
            if other in SOURCES
            and layer_of(other) not in [layer_of(source), *LAYERS[layer_of(source)][1]]])

    def test_every_base_header_has_a_topic_and_every_topic_a_header(self):
        self.assertEqual({topic_of(source) for source in SOURCES if layer_of(source) == "base"},
                         set(TOPICS))

    def test_topics_include_only_lower_ones(self):
        for place, (_, allowed) in enumerate(TOPICS.values()):
            self.assertLessEqual(set(allowed), set(list(TOPICS)[:place]))
        self.assertEqual([], [
            f"{source} includes {other}" for source in SOURCES if topic_of(source)
            for other in direct(source) if other in SOURCES
            and topic_of(other) not in [topic_of(source), *TOPICS[topic_of(source)][1]]])

    def test_the_topics_of_the_job_include_only_lower_ones(self):
        level = {topic: row for row, topics in enumerate(JOB_TOPICS) for topic in topics}
        topics = {source: job_topic_of(source) for source in SOURCES if layer_of(source) == "job"}
        self.assertEqual(set(topics.values()), set(level))
        self.assertEqual([], [
            f"{source} includes {other}" for source, topic in topics.items()
            for other in direct(source)
            if topics.get(other, topic) != topic and level[topics[other]] >= level[topic]])

    def test_libraries_stay_in_their_layers(self):
        self.assertEqual([], [
            f"{source} reaches {other}" for library, sources in WITHOUT.items()
            for source in SOURCES if re.match(sources, source)
            for other in reached(source) if re.search(library, other)])

    def test_the_libraries_leave_what_is_global_to_their_caller(self):
        libraries = [path for path in SOURCES
                     if re.match("include/|src/(mpi|views|writers|c)/", path)]
        self.assertIn("src/mpi/transport.cpp", libraries)
        self.assertEqual([], [
            f"{source} has {word}" for source in libraries
            for word in re.findall(GLOBAL, (ROOT / source).read_text())])

    def test_the_library_launches_only_on_the_instance_that_it_is_given(self):
        for fault in ("Kokkos::Experimental::require(policy, hint)",
                      "fill(Exec{}, items)", "Kokkos::RangePolicy<Exec>(0, rows)",
                      'Kokkos::parallel_for("label", rows, kernel)'):
            self.assertRegex(fault, DEFAULT_INSTANCE)
        self.assertEqual([], [
            f"{source} has {words}" for source in SOURCES if source.startswith("include/")
            for words in re.findall(DEFAULT_INSTANCE, (ROOT / source).read_text())])

    def test_only_one_header_launches_what_may_share_a_scratch(self):
        self.assertEqual(["include/keyfold/detail/backend/launch.hpp"], [
            source for source in SOURCES if re.match("include/|src/", source) and re.search(
                r"Kokkos::(parallel_reduce|parallel_scan|TeamPolicy)",
                (ROOT / source).read_text())])

    def test_only_the_seam_names_a_back_end(self):
        found = {source: re.findall(BACK_END, (ROOT / source).read_text())
                 for source in SOURCES if re.match("include/|src/", source)}
        self.assertIn("__CUDA_ARCH__", found["include/keyfold/detail/backend/cuda.hpp"])
        self.assertEqual({}, {source: words for source, words in found.items()
                              if words and not re.match(SEAM, source)})

    def test_no_header_reaches_itself(self):
        self.assertEqual([], [source for source in SOURCES if source in reached(source)])
