"""Writes the small files beside it, one for each way of storing data, which damaged_files_test.c damages."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).parent
NUMBERS = np.random.default_rng(0).integers(0, 256, (9, 8, 3), np.uint8)
TABLE = """sep=;
Sales;;;
Name;Price;Day;Share
;EUR;;
"a ""b""\nc";1.234,5 €;31.01.2024;7%
Brück;(12,00) €;01.02.2024 9:30;1e1%
x;-3 €;Feb 2, 2024;12,5%
y;4 €;2024-02-03T09:30:00+01:00;0%
Total;1.223,5 €;;
""".replace("\n", "\r\n")


def write(name, data):
    (HERE / name).write_bytes(gzip.compress(data, mtime=0) if name.endswith(".gz") else data)


write("table.csv", TABLE.encode())
write("table.csv.gz", TABLE.encode("cp1252"))
write("utf16.csv", TABLE.encode("utf-16"))
write("numbers.idx.gz", b"\0\0\x0b\2\0\0\0\x09\0\0\0\x0c" + NUMBERS.tobytes())
write("numbers.idx", gzip.decompress((HERE / "numbers.idx.gz").read_bytes()))

np.save(HERE / "columns.npy", NUMBERS[:, :2].astype(">i2", order="F"))
write("columns.npy.gz", (HERE / "columns.npy").read_bytes())
np.savez_compressed(HERE / "packed.npz", rows=NUMBERS, words=np.array(list("naïve cat")))
zipfile.ZIP64_LIMIT = 10
np.savez(HERE / "zip64.npz", rows=NUMBERS[:, 0], columns=np.asfortranarray(NUMBERS))

picture = Image.fromarray(NUMBERS)
picture.convert("P", palette=Image.Palette.ADAPTIVE, colors=9).save(HERE / "palette.png", transparency=1)
turned = Image.Exif()
turned[0x0112] = 6
picture.save(HERE / "turned.jpg", progressive=True, exif=turned)
