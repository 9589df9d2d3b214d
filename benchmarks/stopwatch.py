"""Write a command's seconds and peak megabytes to a file: python benchmarks/stopwatch.py FILE COMMAND...

A process starts with its parent's peak memory, so the parent must be as small as this one.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    began = time.perf_counter()
    status = subprocess.call(sys.argv[2:], stdin=subprocess.DEVNULL)
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    Path(sys.argv[1]).write_text(f"{seconds} {peak * (1 if sys.platform == 'darwin' else 1024) / 1e6}")
    sys.exit(status)
