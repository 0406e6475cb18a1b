"""The study that the manual publishes. It writes each run's rows into docs/results/, and goes on where it stopped.

    python benchmarks/study.py data/lm data/lmo FOLDER [RUN ...]
    python benchmarks/study_tables.py

Budgets are the steps that `pace.py` measured on two AVX2 cores, so that any machine trains the same models.
"""

import argparse
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import sixpose

ROWS = Path(__file__).parents[1] / "docs/results"
HOUR = {
    "snap": {"fit.steps": 6400, "detector.fit.steps": 7700},
    "pvnet": {"fit.steps": 10_600},
    "efficientpose": {"fit.steps": 13_900},
    "aae": {"fit.steps": 9400, "detector.fit.steps": 9800},
}
PHOTOS_ALONE = {"samples.rendered": 0, "samples.fused": 0, "samples.real_backgrounds": 1, "samples.real": 0.9}
UNMOVED = {"samples.roll": 0, "samples.scale": (1, 1)}
NOISE = "salt-pepper:0.01,salt-pepper:0.05,gaussian:20"


class Run(NamedTuple):
    methods: str
    corrupt: str = "clean"
    changes: dict[str, Any] | None = None
    protocol: str = "held-out"
    objects: str | None = "cat"
    minutes: int = 20

    def settings(self, method: str) -> dict[str, Any]:
        return {key: steps * self.minutes // 60 for key, steps in HOUR[method].items()} | (self.changes or {})


RUNS = {
    "study": Run(",".join(HOUR), "all", objects="ape,cat", minutes=60),
    "efficientpose": Run("efficientpose", f"{NOISE},background"),
    "efficientpose-no-noise": Run("efficientpose", NOISE, {"samples.colour": "randaugment-no-noise"}),
    "efficientpose-photos": Run("efficientpose", "background", PHOTOS_ALONE),
    "efficientpose-photos-unmoved": Run("efficientpose", "background", PHOTOS_ALONE | UNMOVED),
    "pvnet": Run("pvnet", NOISE),
    "pvnet-noise": Run("pvnet", NOISE, {"samples.colour": "randaugment", "samples.colour_chance": 0.4}),
    "pvnet-plain-pnp": Run("pvnet", changes={"uncertainty": False}),
    "in-scene": Run("efficientpose,pvnet", protocol="in-scene"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("dataset", "occlusion", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("runs", nargs="*", default=list(RUNS))
    arguments = parser.parse_args()
    for name in arguments.runs:
        run = RUNS[name]
        done = sixpose.compare(
            dataset=arguments.dataset,
            occlusion=arguments.occlusion,
            out=arguments.folder,
            methods=run.methods,
            objects=run.objects,
            protocol=run.protocol,
            corrupt=run.corrupt,
            corrupt_limit=200,
            settings={f"{m}.{key}": value for m in run.methods.split(",") for key, value in run.settings(m).items()},
            precision="float32",
        )
        shutil.copyfile(done.results, ROWS / f"{name}.json")


if __name__ == "__main__":
    main()
