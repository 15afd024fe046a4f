"""Folders of pictures, held against what Pillow reads from them."""

import ast
import io
import struct
import subprocess
import zlib

import numpy as np
import pytest
from conftest import PATIENCE, PROGRAM, SANITIZER_MARKS
from PIL import Image, ImageOps

FEED = PROGRAM.parent / "tests/engine/input/feed/feed_pictures"
MODES = {1: "L", 3: "RGB", 4: "RGBA"}


def run(path, height=0, width=0, channels=0):
    command = [FEED, *map(str, (path, height, width, channels))]
    finished = subprocess.run(command, capture_output=True, timeout=PATIENCE)
    log = finished.stderr.decode()
    assert not any(mark in log for mark in SANITIZER_MARKS), log
    return finished, log


def feed(path, **size):
    finished, log = run(path, **size)
    assert finished.returncode == 0, log
    features, stream = {}, io.BytesIO(finished.stdout)
    while line := stream.readline().decode():
        name, shape = line.split(" ", 1)
        shape = ast.literal_eval(shape)
        features[name] = np.frombuffer(stream.read(8 * np.prod(shape))).reshape(shape)
    return features


def refusal(path, **size):
    finished, log = run(path, **size)
    assert finished.returncode == 1
    return log


def noise(height=9, width=13, mode="RGB", seed=0):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 4), np.uint8)
    picture = Image.fromarray(pixels)
    return picture.convert(mode) if "A" in mode else picture.convert("RGB").convert(mode)


def save(picture, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, **options)
    return path


def pixels(picture, channels=3):
    return np.atleast_3d(np.asarray(picture.convert("RGBA").convert(MODES[channels])))


def png(width, height, rows, interlaced=0):
    """A grey one, from its rows as they are stored."""
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, interlaced)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize("channels", MODES)
def test_every_kind_of_png_and_jpeg_gives_the_pixels_that_pillow_gives(tmp_path, channels):
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA"):
        save(noise(mode=mode), tmp_path / f"{mode}.png")
    save(noise(mode="P"), tmp_path / "clear.png", transparency=bytes(range(256)))
    for mode in ("L", "RGB", "CMYK"):
        save(noise(mode=mode), tmp_path / f"{mode}.jpg")
    save(noise(), tmp_path / "progressive.JPEG", progressive=True)
    save(noise(), tmp_path / "really a png.jpg", format="PNG")
    paths = sorted(tmp_path.iterdir())
    for path, fed in zip(paths, feed(tmp_path, channels=channels)["image"], strict=True):
        # Two builds of libjpeg may round apart.
        allowed = 0 if path.suffix == ".png" else 2
        assert np.abs(fed - pixels(Image.open(path), channels)).max() <= allowed, path.name


def test_a_png_may_be_interlaced_or_have_16_bits(tmp_path):
    (tmp_path / "a.png").write_bytes(png(2, 2, bytes([0, 10, 0, 20, 0, 30, 40]), interlaced=1))
    save(Image.fromarray(np.array([[0, 257], [257 * 128, 65535]], np.uint16)), tmp_path / "b.png")
    assert feed(tmp_path)["image"].reshape(2, 4).tolist() == [[10, 20, 30, 40], [0, 1, 128, 255]]


@pytest.mark.parametrize("byte_order", "<>")
def test_a_photo_is_turned_as_its_exif_says(tmp_path, byte_order):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif.endian = byte_order
        exif.update({0x010F: "a camera", 0x0112: orientation})
        picture = noise(9, 13) if orientation < 5 else noise(13, 9)
        save(picture, tmp_path / f"{orientation}.jpg", exif=exif)
    for path, fed in zip(sorted(tmp_path.iterdir()), feed(tmp_path)["image"], strict=True):
        assert np.abs(fed - pixels(ImageOps.exif_transpose(Image.open(path)))).max() <= 2, path.name


def test_resizing_is_pillows_bilinear_but_for_rounding(tmp_path):
    sizes = [(1, 1), (3, 50), (12, 10), (12, 31), (13, 11), (97, 4), (200, 150)]
    paths = [save(noise(*size), tmp_path / f"{i}.png") for i, size in enumerate(sizes)]
    for path, fed in zip(paths, feed(tmp_path, height=12, width=10)["image"], strict=True):
        expected = Image.open(path).resize((10, 12), Image.Resampling.BILINEAR)
        assert np.abs(fed - pixels(expected)).max() <= 1, path.name


def test_a_large_photo_shrinks_to_nearly_the_same_pixels(tmp_path):
    path = save(noise(6, 8).resize((640, 480), Image.Resampling.BICUBIC), tmp_path / "photo.jpg")
    expected = Image.open(path).resize((20, 15), Image.Resampling.BILINEAR)
    assert np.abs(feed(path, height=15, width=20)["image"][0] - pixels(expected)).max() <= 3


def test_subfolders_are_classes_and_clutter_is_passed_over(tmp_path):
    save(noise(5, 5, "L"), tmp_path / "cat/0.png")
    save(noise(), tmp_path / "cat/more/1.jpg")
    save(noise(), tmp_path / "cat lover/2.PNG")
    save(noise(), tmp_path / "Émeu/3.png")
    for clutter in ("cat/._0.png", "cat/Thumbs.db", "__MACOSX/cat/0.png", ".cache/a.png", "empty/notes.txt"):
        (tmp_path / clutter).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / clutter).write_text("no picture")
    fed = feed(f"{tmp_path}/")
    assert fed["label"].tolist() == [0, 0, 1, 2]
    assert fed["image"].shape == (4, 9, 13, 3)


def test_the_pictures_of_a_glob_all_take_the_size_of_the_first(tmp_path):
    save(noise(4, 6), tmp_path / "a.png")
    second = save(noise(6, 4), tmp_path / "b.png")
    expected = Image.open(second).resize((6, 4), Image.Resampling.BILINEAR)
    assert np.abs(feed(tmp_path / "*.png")["image"][1] - pixels(expected)).max() <= 1


def test_pictures_of_other_kinds_are_not_left_out_in_silence(tmp_path):
    save(noise(), tmp_path / "cat/a.gif")
    assert "cat/a.gif is neither PNG nor JPEG" in refusal(tmp_path)
    save(noise(), tmp_path / "cat/b.png")
    finished, log = run(tmp_path)
    assert finished.returncode == 0
    assert log.count("left out 1 of 2 pictures") == 1


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("size", [{}, {"height": 4, "width": 4, "channels": 3}])
def test_a_damaged_picture_is_named(tmp_path, suffix, size):
    save(noise(), tmp_path / "cat/good.png")
    path = save(noise(40, 40), tmp_path / f"dog/bad.{suffix}")
    whole = path.read_bytes()
    for content, cause in [
        (whole[:-200], "cut off"),
        (whole[:20], "cut off"),
        (b"", "empty"),
        (b"<html>", "neither"),
    ]:
        path.write_bytes(content)
        log = refusal(tmp_path, **size)
        assert f"dog/bad.{suffix}: " in log
        assert f"is {cause}" in log


def test_a_picture_past_the_limit_is_refused_by_its_header(tmp_path):
    (tmp_path / "huge.png").write_bytes(png(100_000, 100_000, b""))
    assert "100000 by 100000 pixels are more than the limit" in refusal(tmp_path)


def test_a_folder_that_would_give_wrong_labels_is_refused_with_the_way_out(tmp_path):
    assert "holds no .png" in refusal(tmp_path)
    save(noise(), tmp_path / "test/cat/1.png")
    save(noise(), tmp_path / "train/cat/1.png")
    assert f"not classes. Name one of them, such as {tmp_path}/train" in refusal(tmp_path)
    save(noise(), tmp_path / "train/stray.png")
    assert "stray.png has no label. Move it" in refusal(tmp_path / "train")
    (tmp_path / "test/cat/loop").symlink_to("..")
    assert "Remove the link" in refusal(tmp_path / "test")


def test_a_size_that_makes_no_sense_is_refused(tmp_path):
    save(noise(), tmp_path / "a.png")
    assert "Give both" in refusal(tmp_path, height=5)
    assert "cannot have 2 channels" in refusal(tmp_path, channels=2)
    assert "more than the limit" in refusal(tmp_path, height=2**40, width=2**40)
