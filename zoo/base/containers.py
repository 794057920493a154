"""Checks that a sound file's container agrees with its content.

libsndfile reads a truncated file up to its end, and a concatenated one up to its first declared
length, and reports neither.
"""

import io
import mmap
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from .errors import InputError

TRUNCATED = "is truncated: it ends before the length in its header. Copy or export it again."
UNDECLARED = (
    "holds more audio than its header declares, as after concatenation, an interrupted recording "
    "or a variable bit rate without an index. Re-encode it: ffmpeg -i IN OUT.wav (for a WAV file, "
    "put -ignore_length 1 before -i)."
)
MIN_PLACEHOLDER_SIZE = 0x7E00_0000  # writers to a pipe declare 0, or 2 GB and more
MAX_TRAILER_BYTES = 128  # an ID3v1 tag
OGG_HEADER_BYTES, OGG_FIRST_PAGE, OGG_LAST_PAGE = 27, 2, 4
FLAC_SIGNATURE = re.compile(b"fLaC[\x00\x80]\x00\x00\x22")
MP3_SYNC = re.compile(b"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]..", re.DOTALL)  # of Layer III
MP3_SIZE_TAG = re.compile(b"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", re.DOTALL)
MP3_MAX_PADDING_FRAMES = 4 * 1152  # the encoder's delay and padding, which decoding removes
MPEG1_BITRATES_KBPS = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
MPEG2_BITRATES_KBPS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
MPEG1_RATES_HZ = (44100, 48000, 32000, 0)


class ChunkLayout(NamedTuple):
    """Offsets and field sizes in bytes."""

    first_offset: int
    data_id: bytes
    byte_order: Literal["little", "big"]
    id_size: int = 4
    length_size: int = 4
    alignment: int = 2
    length_includes_header: bool = False


CHUNK_LAYOUTS = {
    b"RIFF": ChunkLayout(12, b"data", "little"),
    b"RF64": ChunkLayout(12, b"data", "little"),
    b"RIFX": ChunkLayout(12, b"data", "big"),
    b"FORM": ChunkLayout(12, b"SSND", "big"),
    b"riff": ChunkLayout(40, b"data", "little", 16, 8, 8, length_includes_header=True),  # Wave64
    b"caff": ChunkLayout(8, b"data", "big", 4, 8, 1),
}
RF64_DATA_LENGTH = slice(28, 36)


class Patch(NamedTuple):
    """Header bytes that replace a length of 0, which libsndfile would take literally."""

    offset: int
    content: bytes


class PatchedFile(io.FileIO):
    """Reads a file as if it had a `Patch`."""

    def __init__(self, path: Path, patch: Patch) -> None:
        super().__init__(path)
        self.patch = patch

    def readinto(self, buffer: Any) -> int:
        start, count = self.patch.offset - self.tell(), super().readinto(buffer) or 0
        for index, value in enumerate(self.patch.content, start):
            if 0 <= index < count:
                memoryview(buffer)[index] = value
        return count


def check_container(path: Path, file_format: str, frame_count: int) -> Patch | None:
    """Raise `InputError` if libsndfile's ``frame_count`` does not cover exactly the file's audio.

    Returns the patch with which the file must be reopened, if it needs one.
    """
    status = path.stat()
    return _check_container(path, file_format, frame_count, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=64)  # a manifest can list thousands of segments of one file
def _check_container(path: Path, file_format: str, frame_count: int, *_: int) -> Patch | None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            if layout := CHUNK_LAYOUTS.get(data[:4]):
                return check_chunks(data, layout)
            if file_format == "OGG":
                check_ogg_pages(data)
            elif has_undeclared_audio(data, file_format, frame_count):
                raise InputError(UNDECLARED)
            elif is_shorter_than_declared(data, file_format, frame_count):
                raise InputError(TRUNCATED)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    return None


def has_undeclared_audio(data: mmap.mmap, file_format: str, frame_count: int) -> bool:
    if file_format == "FLAC":
        return len(FLAC_SIGNATURE.findall(data)) > 1
    if file_format == "MP3":
        return count_mp3_samples(data) > frame_count + MP3_MAX_PADDING_FRAMES
    return count_au_extra_bytes(data) > MAX_TRAILER_BYTES


def is_shorter_than_declared(data: mmap.mmap, file_format: str, frame_count: int) -> bool:
    if file_format == "NIST":
        declared = re.search(rb"\nsample_count -i (\d+)", data[:1024])
        return declared is not None and int(declared[1]) > frame_count
    if file_format == "MP3":
        tag = MP3_SIZE_TAG.search(data)
        return tag is not None and int.from_bytes(tag[1]) > len(data)
    return count_au_extra_bytes(data) < 0


def count_au_extra_bytes(data: mmap.mmap) -> int:
    """The bytes of an AU file beyond its declared length, or 0 if it declares none."""
    offset, length = int.from_bytes(data[4:8]), int.from_bytes(data[8:12])
    is_declared = data[:4] == b".snd" and length < MIN_PLACEHOLDER_SIZE
    return len(data) - offset - length if is_declared else 0


def check_chunks(data: mmap.mmap, layout: ChunkLayout) -> Patch | None:
    header_size = layout.id_size + layout.length_size

    def read_length(offset: int) -> int:
        field = data[offset + layout.id_size : offset + header_size]
        length = int.from_bytes(field, layout.byte_order)
        return max(0, length - header_size * layout.length_includes_header)

    def is_metadata(offset: int) -> bool:
        chunk_id = data[offset : offset + 4]
        fits = read_length(offset) <= len(data) - offset
        is_chunk = fits and re.fullmatch(b"[ -~]{4}", chunk_id) and chunk_id not in CHUNK_LAYOUTS
        return bool(is_chunk) or chunk_id.startswith(b"ID3")

    offset = layout.first_offset
    while data[offset : offset + 4] != layout.data_id:
        if offset >= len(data):
            return None
        offset += header_size + -(-read_length(offset) // layout.alignment) * layout.alignment
    length, start = read_length(offset), offset + header_size
    field = slice(offset + layout.id_size, start)
    if data[:4] == b"RF64":
        length, field = int.from_bytes(data[RF64_DATA_LENGTH], "little"), RF64_DATA_LENGTH
    # Some writers declare the size of the whole file.
    if length >= MIN_PLACEHOLDER_SIZE or length in (len(data), len(data) - header_size):
        return None
    if (end := start + length) > len(data):
        raise InputError(TRUNCATED)
    if is_metadata(end) or is_metadata(end + -length % layout.alignment):
        return None
    if not length:
        size = min(len(data) - start, 2**32 - 1).to_bytes(field.stop - field.start, "little")
        return Patch(field.start, size) if data[:4] in (b"RIFF", b"RF64") else None
    if re.compile(b"[^\0]").search(data, end, len(data) - MAX_TRAILER_BYTES):
        raise InputError(UNDECLARED)
    return None


def check_ogg_pages(data: mmap.mmap) -> None:
    offset, flags = 0, OGG_FIRST_PAGE
    while data[offset : offset + 4] == b"OggS" and offset + OGG_HEADER_BYTES <= len(data):
        if data[offset + 5] & ~flags & OGG_FIRST_PAGE:
            raise InputError(UNDECLARED)
        flags, table = data[offset + 5], offset + OGG_HEADER_BYTES
        offset = table + data[table - 1] + sum(data[table : table + data[table - 1]])
    if offset > len(data) or not flags & OGG_LAST_PAGE:
        raise InputError("is truncated: its Ogg stream has no last page. Copy or export it again.")


def count_mp3_samples(data: mmap.mmap) -> int:
    """The samples of every frame that another follows, whatever length a header declares."""
    sample_count = offset = 0
    while match := MP3_SYNC.search(data, offset):
        _, version, fields, _ = match[0]
        rate_divisor = {3: 1, 2: 2, 0: 4}[version >> 3 & 3]
        bitrates = MPEG1_BITRATES_KBPS if rate_divisor == 1 else MPEG2_BITRATES_KBPS
        samples = 1152 if rate_divisor == 1 else 576
        rate_hz = MPEG1_RATES_HZ[fields >> 2 & 3] // rate_divisor
        size = rate_hz and samples * 125 * bitrates[fields >> 4] // rate_hz
        offset = match.start() + size + (fields >> 1 & 1)
        if size and MP3_SYNC.match(data, offset):
            sample_count += samples
        else:
            offset = match.start() + 1
    return sample_count
