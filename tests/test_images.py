import cv2
import numpy as np
import pytest
from bop_samples import refused
from PIL import Image

from sixpose import limits
from sixpose.data.images import image_size, list_images, read_image, write_image

RGB = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)


@pytest.mark.parametrize("name", ["a.png", "b.PNG", "c.bmp", "d.tif", "é 猫.ppm"])
def test_lossless_round_trip(tmp_path, name):
    path = tmp_path / "new" / name
    write_image(path, RGB)
    read = read_image(path)
    assert read.dtype == np.uint8 and read.flags.writeable and read.flags.c_contiguous
    assert np.array_equal(read, RGB)
    assert image_size(path) == (32, 24)
    assert list(path.parent.iterdir()) == [path]


def test_jpeg_decodes_as_in_opencv(tmp_path):
    write_image(tmp_path / "a.jpg", RGB)
    expected = cv2.imread(str(tmp_path / "a.jpg"))[..., ::-1]
    assert np.abs(read_image(tmp_path / "a.jpg").astype(int) - expected).max() <= 2


@pytest.mark.parametrize("depth", [np.uint8(1), np.uint16(257)])
@pytest.mark.parametrize("channels", [[0], [2, 1, 0], [2, 1, 0, 1]])
def test_grey_alpha_and_16_bits(tmp_path, channels, depth):
    cv2.imwrite(str(tmp_path / "a.png"), RGB[..., channels].astype(depth.dtype) * depth)
    assert np.array_equal(read_image(tmp_path / "a.png"), RGB if len(channels) > 1 else RGB[..., [0, 0, 0]])


@pytest.mark.parametrize("bits", [8, 10, 12, 14])
def test_grey_in_the_low_bits_of_16_is_not_black(tmp_path, bits):
    ramp = np.arange(256, dtype=np.uint16).reshape(16, 16)
    cv2.imwrite(str(tmp_path / "a.png"), ramp << bits - 8)
    assert np.array_equal(read_image(tmp_path / "a.png")[..., 0], ramp)


def test_palette_with_transparency_reads_without_a_warning(tmp_path, recwarn):
    image = Image.fromarray(RGB).quantize(4)
    image.save(tmp_path / "a.png", transparency=bytes([0, 100, 200, 255]))
    assert np.array_equal(read_image(tmp_path / "a.png"), np.asarray(image.convert("RGB")))
    assert not recwarn.list


def test_exif_rotation_is_not_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(RGB).save(tmp_path / "a.jpg", exif=exif)
    assert read_image(tmp_path / "a.jpg").shape == RGB.shape


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.95])
def test_truncated_image_is_refused_quietly(tmp_path, capfd, suffix, kept):
    path = tmp_path / f"a{suffix}"
    write_image(path, RGB)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with refused(path, "damaged"):
        read_image(path)
    assert capfd.readouterr().err == ""


def test_other_refusals(tmp_path, monkeypatch):
    with refused(tmp_path / "none.png", "no such file"):
        read_image(tmp_path / "none.png")
    with refused(tmp_path / "a.txt", "must end in"):
        write_image(tmp_path / "a.txt", RGB)
    with refused(tmp_path / "none", "no such file"):
        list_images(tmp_path / "none")
    Image.fromarray(np.zeros((2, 2), np.float32)).save(tmp_path / "a.tif")
    with refused(tmp_path / "a.tif", "floating-point"):
        read_image(tmp_path / "a.tif")
    write_image(tmp_path / "a.png", RGB)
    monkeypatch.setattr(limits, "MAX_PIXELS", 24 * 32 - 1)
    with refused(tmp_path / "a.png", "limit"):
        read_image(tmp_path / "a.png")


def test_listing_is_in_natural_order(tmp_path):
    names = ["2.png", "10.JPG", "a.jpeg", "Frame9.png", "frame10.png"]
    for name in [*names, "._2.png", "notes.txt"]:
        (tmp_path / name).touch()
    (tmp_path / "folder.png").mkdir()
    assert [path.name for path in list_images(tmp_path)] == names
