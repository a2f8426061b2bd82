import re
import sys

from desktop import ROOT

sys.path.append(str(ROOT / "tools"))
from bench import SPEEDS


def test_make_bench_runs_each_benchmark_of_speed_that_the_figures_cite():
    pages = "".join(page.read_text() for page in [ROOT / "docs/figures.md", *ROOT.glob("docs/figures/*.md")])
    assert set(re.findall(r"benchmarks/(\w*speed)\.py", pages)) <= set(SPEEDS)
    assert set(SPEEDS) <= {path.stem for path in (ROOT / "benchmarks").glob("*.py")}
