"""Every timing in docs/benchmarks.md, each part in a fresh process. It takes 90 minutes.

python benchmarks/speed.py [PART ...]
"""

import subprocess
import sys
from pathlib import Path

PARTS = (
    "calibration",
    "fast_path",
    "sampling",
    "gibbs",
    "jags",
    "cat_speed",
    "jobs",
    "commands",
    "scale",
)

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        print(f"\n== {part}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{part}.py")], check=True)
