"""Fuzzes the reading of rule files. It needs atheris, and is no part of the test suite.

python tests/fuzz/fuzz_rules.py -max_total_time=120
"""

import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hugesitemap", "igittigitt", "wcmatch"]):
    import igittigitt  # noqa: F401 - here, so that it is instrumented

    from hugesitemap import FilterSpec, SitemapError
    from hugesitemap.adapters.filter_rules import root_filter

NAMES = ["a", "ab", "a.b", "b a", "[a]", "a\nb", "\\", "é", "\udcff", "a" * 200]


def test_one_input(data):
    RULES.write_bytes(data)
    with suppress(SitemapError):
        rules = root_filter(FilterSpec(ignore_file=RULES, keep_file=RULES), [])
        for folder in ("a", "ab", "a"):
            # Many names are first searched for candidates, and one name is matched directly.
            one_by_one = [name for name in NAMES if rules.sift([name], folders=False)[0]]
            assert rules.sift(NAMES, folders=False)[0] == one_by_one
            rules = rules.enter(folder)


if __name__ == "__main__":
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as scratch:
        RULES = Path(scratch, "rules")
        atheris.Setup([*sys.argv, "-max_len=40", "-timeout=3"], test_one_input)
        atheris.Fuzz()
