"""Every timing on the benchmarks page, but for the tables that are larger than memory.

Usage: python benchmarks/sweep.py [a Python that has universal-portfolios]
"""

import sys

import combine
import daily
import grid
import hub
import learn
import paths
import portfolio
import scale
from harness import show_header

if __name__ == "__main__":
    for module in combine, learn, paths, scale, daily, hub:
        show_header()
        module.main()
        print()
    portfolio.main(*sys.argv[1:])
    grid.main()
