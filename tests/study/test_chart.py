from support import ScriptTest, needs_matplotlib

TABLES = """# keyfold-bench

A card.

## Sums, against 4461 GB/s

| Case | Peer, ms | keyfold, ms | Ratio, included | Ratio, reused |
|---|--:|--:|--:|--:|
| float, 1 | 7.77 | 3.88 | 2.00 | 0.25 |
| double, 1 | 7.77 | 0.97 | 8.00 | 1.00 |
| **geometric mean** (least) | | | **4.00** (2.00) | **0.50** (0.25) |

## No ratios

| Case | ms |
|---|--:|
| one | 1 |
"""


@needs_matplotlib
class Chart(ScriptTest):
    def test_draws_the_ratios_of_each_table(self):
        (self.folder / "runs.md").write_text(TABLES + TABLES.replace("A card", "A core"))
        done = self.call("scripts/chart", "runs.md", "-o", "plots", "--prefix", "x-")
        self.assertEqual(done.stdout.split(), ["plots/x-sums.svg", "plots/x-sums-2.svg"])
        chart = (self.folder / "plots/x-sums-2.svg").read_text()
        for text in ("A core.", "double, 1", "8.00", "0.25", "geometric mean 4.00", "against Peer"):
            self.assertIn(text, chart)
        for text in ("A card.", "7.77", "least"):
            self.assertNotIn(f">{text}<", chart)

    def test_names_the_line_that_is_cut_short(self):
        (self.folder / "runs.md").write_text(TABLES.partition("| 8.00")[0])
        done = self.call("scripts/chart", "runs.md", status=2)
        self.assertEqual(done.stderr, "chart: error: runs.md, line 10: 3 cells under 5 headings\n")
