from study.failure import WrongCall
from study.scaling.description import load
from support import ROOT, ScriptTest

GOOD = """scaling = "weak"
ranks = [4, 1]
threads = 2
rows = 1e3
[job.a]
command = "reduce --runs /keys"
"""


class Descriptions(ScriptTest):
    def load(self, text, encoding="utf-8"):
        (self.folder / "study.toml").write_bytes(text.encode(encoding))
        return load(self.folder / "study.toml")

    def test_the_samples_are_valid(self):
        studies = [load(path) for path in (ROOT / "inputs/studies").glob("*.toml")]
        self.assertEqual({study.scaling for study in studies}, {"strong", "weak"})

    def test_only_weak_studies_grow(self):
        for text, rows in ((GOOD, [2000, 8000]), (GOOD.replace("weak", "strong"), [1000, 1000])):
            self.assertEqual([point.rows for point in self.load(text).points()], rows)

    def test_spellings_that_mean_the_same(self):
        expected = self.load(GOOD)
        self.assertEqual(self.load(GOOD.replace("\n", "\r\n"), "utf-8-sig"), expected)
        for rows in ("1_000", '"10^3"', '["1e3"]'):
            self.assertEqual(self.load(GOOD.replace("1e3", rows)), expected)

    def test_each_fault_gets_one_line_that_names_it(self):
        model = "[model]\nranks = 99\nlatency = 1\nbandwidth = 1\n[job.a]"
        faults = [('"weak"', '"wide"', "scaling = 'wide': must be 'strong' or 'weak'"),
                  ('"weak"', "weak", "line 1"),
                  ("ranks = [4, 1]", "", "ranks is missing"),
                  ("ranks", "rank", "unknown key 'rank'"),
                  ("[4, 1]", "[]", "must not be empty"),
                  *(("1e3", bad, "must be a whole number")
                    for bad in ("0", "-1", "1.5", "true", "inf", '"1,000"', '"2^63"', "[[1]]")),
                  ("[job.a]", "[job]", r"\[job.NAME\]"),
                  ("[job.a]", '[job."../a"]', "only letters"),
                  ("[job.a]", 'launcher = "srun"\n[job.a]', "launcher must be a table"),
                  ("[job.a]", '[launcher]\nprogram = "srun -l"\n[job.a]', "launcher.options"),
                  ("[job.a]", '[launcher]\nlocal = "no"\n[job.a]', "true or false"),
                  ("[job.a]", model, 'needs measure = "traffic"'),
                  ("[job.a]", model.replace("y = 1", "y = nan"), "model.latency"),
                  ("reduce", "keyfold reduce", "must start with reduce or scan"),
                  ("/keys", "'/keys", "job.a.command .* closing quotation"),
                  ("/keys", "/keys --threads=2", "itself sets --threads")]
        for old, new, message in faults:
            with self.subTest(new), self.assertRaisesRegex(WrongCall, message) as caught:
                self.load(GOOD.replace(old, new))
            self.assertRegex(str(caught.exception), r"\A.*study.toml: .*\Z")
        with self.assertRaisesRegex(WrongCall, "not UTF-8"):
            self.load(GOOD, "utf-16")
