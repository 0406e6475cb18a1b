"""The memory of `predict` through an hour of video at 30 frames a second, tracked, drawn and written as results.

    python benchmarks/hour.py FOLDER

To be quick, frames are 240×180, and the model is a small snap of the built-in object that trains for two minutes.
The scene changes every ten seconds.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import psutil

import sixpose
from sixpose.data.images import list_images, read_image
from sixpose.data.video import video_writer
from sixpose.imaging.warps import resize
from sixpose.study.toy_dataset import write_toy_datasets

FRAMES = 30 * 3600
SMALL = {"samples.window": 64, "fit.batch": 8, "detector.fit.batch": 2, "min_score": 0.02, "looks": 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    model, video, (dataset, _) = folder / "small.sixpose", folder / "hour.mp4", write_toy_datasets(folder, 24, 6)
    if not model.exists():
        sixpose.train(dataset=dataset, settings=SMALL, steps=300, threads=1, out=model)
    scenes = [resize(read_image(path), 240, 180) for path in list_images(dataset / "test/000001/rgb")]
    with video_writer(video, 30) as write:
        for index in range(FRAMES):
            write(scenes[index // 300 % len(scenes)])
    line = [sys.executable, "-m", "sixpose", "predict", model, video, "--camera", dataset / "camera.json"]
    line += ["--draw", folder / "drawn.mp4", "--results", folder / "poses.csv", "--threads", "1", "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as child:
        poses = 0
        for done, text in enumerate(child.stdout, 1):
            poses += len(json.loads(text)["poses"])
            if done % 10_000 == 7000:
                print(f"{done} frames, {poses} poses: {psutil.Process(child.pid).memory_info().rss / 1e6:.1f} MB")
    print(f"{done} frames, {poses} poses, status {child.returncode}")


if __name__ == "__main__":
    main()
