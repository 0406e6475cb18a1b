"""Fuzz a parser with atheris, which is installed separately: pip install atheris

    python benchmarks/fuzz.py results|cameras|layouts|models --seconds 90

An input's first byte picks one of the parser's sample files, and the rest takes its place. Anything but a valid
result or a SixposeError that names the file is a fault. The first input of each kind of fault is saved in --out.
"""

import argparse
import inspect
import logging
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import atheris

MOST_SECONDS, MOST_MEMORY = 10, 4 << 30
"""Of processor time for one input; and of address space, so that a huge array is a fault even if it is never filled."""
WATCHED = ("sixpose.data.", "sixpose.geometry.calibration", "sixpose.runtime.", "sixpose.yaml_text", "sixpose.limits")


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
    from parser_samples import PARSERS, check, damaged

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parser", choices=PARSERS)
    parser.add_argument("--seconds", type=float, default=90, help="of processor time")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("build/fuzz"))
    arguments = parser.parse_args()
    logging.disable()
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as files, tempfile.TemporaryDirectory() as corpus:
        samples, counts, faults = PARSERS[arguments.parser](Path(files)), Counter(), set()
        for index, sample in enumerate(samples):
            assert check(sample, sample.content)
            Path(corpus, str(index)).write_bytes(bytes([index]) + sample.content)
        for module in [module for name, module in sys.modules.items() if name.startswith(WATCHED)]:
            for function in filter(inspect.isfunction, vars(module).values()):
                if function.__module__ == module.__name__ and not hasattr(function, "__wrapped__"):
                    atheris.instrument_func(function)
        end = time.process_time() + arguments.seconds

        def too_slow(*_: object) -> None:
            raise KeyboardInterrupt("too slow")  # The parsers turn any Exception into a refusal.

        def one(data: bytes) -> None:
            signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
            try:
                counts["read" if check(samples[sum(data[:1]) % len(samples)], data[1:]) else "refused"] += 1
            except (Exception, KeyboardInterrupt) as error:
                counts["faults"] += 1
                where = traceback.extract_tb(error.__traceback__)[-1]
                if (kind := (where.filename, where.lineno, str(error)[:20])) not in faults:
                    faults.add(kind)
                    (saved := arguments.out / f"{arguments.parser}-{len(faults)}").write_bytes(data)
                    print(f"{saved}: {where.filename}:{where.lineno}: {error!r:.300}", flush=True)
            if time.process_time() > end:
                print(f"{arguments.parser}: {counts.total():,} inputs: {dict(counts)}", flush=True)
                shutil.rmtree(files), shutil.rmtree(corpus)
                os._exit(bool(faults))  # libFuzzer takes any other exit for a crash.

        def mutate(data: bytes, most: int, seed: int) -> bytes:
            rng = random.Random(seed)
            if (draw := rng.random()) < 0.4:  # Afresh, so that many inputs get past the first check.
                index = rng.randrange(len(samples))
                return (bytes([index]) + damaged(samples[index].content, rng))[:most]
            return (data[:1] + damaged(data[1:], rng))[:most] if draw < 0.6 else atheris.Mutate(data, most)

        signal.signal(signal.SIGVTALRM, too_slow)
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
        longest = 10_000 + max(len(sample.content) for sample in samples)
        flags = {"seed": arguments.seed, "max_len": longest, "verbosity": 0}
        flags |= {"artifact_prefix": f"{arguments.out}/", "mutate_depth": 2}
        atheris.Setup(
            ["fuzz", corpus, *(f"-{key}={value}" for key, value in flags.items())], one, custom_mutator=mutate
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
