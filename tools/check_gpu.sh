#!/usr/bin/env bash
# Everything that needs a GPU: its tests, then its timings. Run it in a checkout.
# Arguments, such as --data FOLDER, go to the benchmarks.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python}

"$python" -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "no GPU")'
"$python" -m pytest -m gpu
"$python" tools/benchmark.py gpu --threads 8 "$@"
"$python" tools/benchmark.py search "$@"
