"""Draw the README's picture: a model's poses on frames of the built-in object that it has not trained on.

sixpose demo
python docs/pictures/make_poses.py demo/models/snap-*.sixpose demo docs/pictures/poses.jpg
"""

import argparse
from pathlib import Path

from PIL import Image

import sixpose
from sixpose.data.images import read_image
from sixpose.data.layouts import open_dataset
from sixpose.draw.overlay import draw_estimates
from sixpose.draw.sheets import sheet
from sixpose.imaging.warps import resize

COLUMNS, SIDE, ZOOM = 4, 180, 2
"""Frames of each test set, the side of the part that is shown in px, and how much that is enlarged."""


def main(model: Path, demo: Path, out: Path) -> None:
    """The first test frames, whatever their poses: plain ones above, and partly hidden ones below."""
    estimator, pictures = sixpose.load(model), []
    for name in ("toy", "toy-occluded"):
        for frame in open_dataset(demo / name).frames("test")[:COLUMNS]:
            image, camera = read_image(frame.path), frame.camera
            found = estimator.predict(image, camera)
            corner = camera.project(frame.annotations[0].pose.t) - SIDE / 2
            left, top = corner.clip(0, (camera.width - SIDE, camera.height - SIDE)).astype(int)
            picture = resize(image[top : top + SIDE, left : left + SIDE], ZOOM * SIDE, ZOOM * SIDE)
            draw_estimates(picture, found, estimator.models, camera.window(left, top, SIDE, SIDE).for_image(picture))
            pictures.append(picture)
    Image.fromarray(sheet(pictures, COLUMNS)).save(out, quality=60, subsampling=0, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for argument in ("model", "demo", "out"):
        parser.add_argument(argument, type=Path)
    main(**vars(parser.parse_args()))
