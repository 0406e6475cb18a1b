"""Draw the README's picture, `poses.jpg`: snap's poses on renders of the built-in object that it has not trained on."""

import tempfile
from pathlib import Path

from PIL import Image

import sixpose
from sixpose.data.images import read_image
from sixpose.data.layouts import open_dataset
from sixpose.draw.overlay import draw_estimates
from sixpose.draw.sheets import sheet
from sixpose.imaging.warps import resize
from sixpose.study.toy_dataset import write_toy_datasets

STEPS = 300
FRAMES, SIDE, SHOWN = 4, 170, 256
"""How many are drawn; and the side of the part around the object, in px of the frame and of the picture."""


def draw(model: Path, dataset: Path, out: Path) -> None:
    """The first test frames, whatever the model finds in them. It is given each frame whole."""
    estimator, pictures = sixpose.load(model), []
    for frame in open_dataset(dataset).frames("test")[:FRAMES]:
        image, camera = read_image(frame.path), frame.camera
        found = estimator.predict(image, camera)
        corner = camera.project(frame.annotations[0].pose.t) - SIDE / 2
        left, top = corner.clip(0, (camera.width - SIDE, camera.height - SIDE)).astype(int)
        picture = resize(image[top : top + SIDE, left : left + SIDE], SHOWN, SHOWN)
        draw_estimates(picture, found, estimator.models, camera.window(left, top, SIDE, SIDE).for_image(picture))
        pictures.append(picture)
    Image.fromarray(sheet(pictures, FRAMES)).save(out, quality=75, subsampling=0, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        model, (dataset, _) = Path(scratch, "toy.sixpose"), write_toy_datasets(Path(scratch))
        sixpose.train(dataset=dataset, steps=STEPS, threads=1, precision="float32", out=model)
        draw(model, dataset, Path(__file__).with_name("poses.jpg"))
