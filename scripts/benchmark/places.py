"""Where things are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts"
HELPERS = Path("build/release/scripts")  # below ROOT, as make names it
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clpipe" / "bench"
PEERS = CACHE / "peers"
CORES = len(os.sched_getaffinity(0))
