"""Kills the program during each kind of write, and checks that nothing is lost.

python -m benchmarks.crashes [--rounds N]
"""

from tests.support.crashes import main

if __name__ == "__main__":
    main()
