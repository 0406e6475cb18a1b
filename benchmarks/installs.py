"""Install sixpose as a stranger would, outside the checkout, and run it. POSIX only.

    python benchmarks/installs.py [--python PATH/python3.10] [--steps 1]

It installs the last commit, as a wheel and by its git URL, and runs `sixpose demo` from each. Those two environments
borrow this one's third-party packages, to spare several GB of PyTorch. Then the core alone, from the wheel and the
package index, uses the demo's models: on this Python, and with NumPy 1.26 on the one that `--python` names. It stops
with a status of 1 at the first thing that fails.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from sixpose.data.layouts import open_dataset
from sixpose.data.results import Result, write_results

CHECKOUT = Path(__file__).resolve().parents[1]
DESCRIBE = """
import platform, cv2, numpy, onnxruntime, sixpose, sys
assert sixpose.__file__.startswith(sys.prefix), sixpose.__file__
print("Python", platform.python_version(), *(f"{m.__name__} {m.__version__}" for m in (numpy, cv2, onnxruntime)))
"""


class Environment:
    """A new virtual environment, whose commands run in its own folder."""

    def __init__(self, folder: Path, python: str = sys.executable) -> None:
        subprocess.run([python, "-m", "venv", folder], check=True)
        self.folder = folder

    def run(self, program: str, *arguments: object, status: int = 0) -> str:
        """What one of its programs prints: on stdout, or on stderr if it is to fail."""
        line = [str(each) for each in (self.folder / "bin" / program, *arguments)]
        variables = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        done = subprocess.run(line, cwd=self.folder, env=variables, capture_output=True, text=True, check=False)
        require(done.returncode == status, f"{shlex.join(line)}: status {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stderr if status else done.stdout

    def install(self, *requirements: object) -> None:
        self.run("pip", "install", "--no-compile", *requirements)

    def borrow_packages(self) -> None:
        """Link all that this Python has but sixpose. A `.pth` file that it has is not read."""
        borrowed = self.folder / "borrowed"
        borrowed.mkdir()
        for path in Path(sysconfig.get_path("purelib")).iterdir():
            if "sixpose" not in path.name:
                (borrowed / path.name).symlink_to(path)
        next(self.folder.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(str(borrowed))

    def passed(self, what: str) -> None:
        print(f"{self.folder.name} ({self.run('python', '-c', DESCRIBE).strip()}): {what}", flush=True)


def require(condition: object, failure: str) -> None:
    if not condition:
        sys.exit(failure)


def run_demo(environment: Environment, requirement: str, demo: Path, steps: int) -> None:
    """Install, and run the demo. Of an earlier demo, snap and the report are made anew and the rest is kept."""
    for path in [*demo.glob("*/snap-*"), *demo.glob("*.*")]:
        path.unlink()
    environment.borrow_packages()
    environment.install(requirement)
    environment.run("sixpose", "demo", "--out", demo, "--steps", steps)
    methods = sorted({row["method"] for row in json.loads((demo / "results.json").read_text())})
    require((demo / "report.html").read_text().rstrip().endswith("</html>"), "the demo's report is not whole")
    environment.passed(f"the demo reports on {', '.join(methods)}")


def write_true_poses(dataset: Path, path: Path) -> Path:
    frames = open_dataset(dataset).frames("test")
    write_results(
        path,
        [Result(f.scene_id, f.image_id, each.object_id, 1, each.pose, 0) for f in frames for each in f.annotations],
    )
    return path


def use_core(environment: Environment, demo: Path) -> None:
    """Predict with each of the demo's models, score and convert, with no extra; then ask for each extra."""
    require("torch" not in environment.run("pip", "freeze"), "the core brought PyTorch")
    toy, models = demo / "toy", sorted(demo.glob("models/*.sixpose"))
    image, camera = toy / "test/000001/rgb/000000.jpg", ["--camera", toy / "camera.json"]
    poses = {}
    for model in models:
        text = environment.run(
            "sixpose", "predict", model, image, *camera, "--min-score", 0, "--json", "--draw", "a.jpg"
        )
        poses[model.name.partition("-")[0]] = len(json.loads(text)["poses"])
    require(any(poses.values()), "no model gave a pose")
    score = ["score", write_true_poses(toy, environment.folder / "true.csv"), "--dataset", toy]
    require(json.loads(environment.run("sixpose", *score, "--json"))["add_recall"] == 1, "true poses score under 100%")
    environment.run("sixpose", "convert", demo / "toy-occluded", "converted")
    environment.passed(f"predict gives poses {poses}; true poses score 100%; convert runs")

    (environment.folder / "part.step").write_text("ISO-10303-21;\nEND-ISO-10303-21;\n")
    snap, report = next(demo.glob("models/snap-*.sixpose")), [*score, "--report", "scores.html"]
    needs = [
        ("train", ["train", "--dataset", toy, "--out", "new.sixpose"]),
        ("train", ["adapt", snap, image.parent, *camera, "--out", "new.sixpose"]),
        ("train", ["predict", snap, image, *camera, "--runtime", "torch"]),
        ("study", ["compare", "--dataset", toy, "--out", "study"]),
        ("study", ["demo"]),
        ("fetch", ["data", "fetch", "lm", "--out", "data"]),
        ("step", ["inspect", "part.step"]),
        ("report", report),
    ]
    lines = {}
    for extra, arguments in needs:
        message = environment.run("sixpose", *arguments, status=1)
        found = re.fullmatch(rf"sixpose: error: .*sixpose\[{extra}\]; run: pip install (.+)\n", message)
        require(found, f"{arguments[0]} does not name the line that installs sixpose[{extra}]: {message}")
        lines[extra] = shlex.split(found[1])
    environment.install(*lines["report"])
    environment.run("sixpose", *report)
    environment.passed(f"{len(needs)} commands name their extra's line; after that for report, score --report runs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", help="an older Python, to try with NumPy 1.26")
    parser.add_argument("--steps", type=int, default=1, help="for each of the demo's networks")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, url = Path(scratch), f"git+file://localhost{CHECKOUT}"  # With an extra, older pips want a host.
        first = Environment(folder / "wheel")
        first.run("pip", "wheel", "--no-deps", "--wheel-dir", folder, url)
        [wheel] = folder.glob("*.whl")
        demo = folder / "demo"
        run_demo(first, f"{wheel}[study]", demo, options.steps)
        cores = [("core", sys.executable, ["--constraint", CHECKOUT / "constraints.txt"])]
        cores += [("old-core", options.python, ["numpy==1.26.*"])] if options.python else []
        for name, python, versions in cores:
            core = Environment(folder / name, python)
            core.install(wheel, *versions)
            use_core(core, demo)
        run_demo(Environment(folder / "git"), f"sixpose[study] @ {url}", demo, options.steps)


if __name__ == "__main__":
    main()
