"""Naming the machine that a figure was measured on."""

import platform
import re
from pathlib import Path


def describe_cpu(threads: int) -> str:
    """Such as `AMD EPYC with AVX-512, 2 threads`."""
    listing = Path("/proc/cpuinfo")
    text = listing.read_text() if listing.exists() else ""
    named = re.search(r"model name\s*:\s*(.+)", text)
    name = named[1].strip() if named else platform.processor() or platform.machine()
    vectors = " with AVX-512" if "avx512f" in text else " with AVX2" if "avx2" in text else ""
    return f"{name}{vectors}, {threads} thread{'s' * (threads != 1)}"
