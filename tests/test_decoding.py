"""A file gives all of its signal, or is named in an error."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

import zoo
from helpers import write_sound

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, 48000).astype(np.float32)
FORMATS = {
    **{"wav": "WAV", "rf64": "RF64", "w64": "W64", "aifc": "AIFF", "sph": "NIST", "au": "AU"},
    **{"caf": "CAF", "ogg": "OGG", "flac": "FLAC"},
}


def overwrite_bytes(path, offset, content):
    data = bytearray(path.read_bytes())
    data[offset : offset + len(content)] = content
    path.write_bytes(data)


@pytest.mark.parametrize(("suffix", "container"), FORMATS.items())
def test_every_container_is_found_read_and_refused_if_truncated(suffix, container):
    path = write_sound(f"clips/a.{suffix}", NOISE, format=container)
    assert [len(zoo.read_audio(one)[0]) for one in zoo.find_sounds(Path("clips"))] == [len(NOISE)]
    content = path.read_bytes()
    for size in (len(content) - 20, len(content) * 6 // 10):
        path.write_bytes(content[:size])
        with pytest.raises(zoo.InputError, match=rf"a\.{suffix}: "):
            zoo.read_audio(path)


def test_an_ogg_file_truncated_between_pages_is_refused():
    path = write_sound("a.ogg", NOISE)
    path.write_bytes(path.read_bytes().rpartition(b"OggS")[0])
    with pytest.raises(zoo.InputError, match="truncated"):
        zoo.read_audio(path)


@pytest.mark.parametrize("suffix", ["ogg", "flac", "mp3", "wav", "au"])
def test_concatenated_files_are_refused(suffix):
    path = write_sound(f"a.{suffix}", NOISE)
    path.write_bytes(2 * path.read_bytes())
    with pytest.raises(zoo.InputError, match=rf"a\.{suffix}: "):
        zoo.read_audio(path)


def test_a_header_that_understates_the_length_is_refused():
    path = write_sound("a.wav", NOISE)
    overwrite_bytes(path, 40, (1000).to_bytes(4, "little"))
    with pytest.raises(zoo.InputError, match="more audio than its header declares"):
        zoo.read_audio(path)


@pytest.mark.parametrize(
    ("suffix", "offset", "placeholder"),
    [
        *(("wav", 40, size.to_bytes(4, "little")) for size in (0, 0x7FFFF000, 0xFFFFFFFF)),
        ("rf64", 28, bytes(8)),
        ("aiff", 42, bytes(4)),
        ("au", 8, b"\xff" * 4),
        ("flac", 22, bytes(4)),
    ],
)
def test_a_streamed_file_with_a_placeholder_length_is_read_whole(suffix, offset, placeholder):
    path = write_sound(f"a.{suffix}", NOISE)
    expected = soundfile.read(path, dtype="float32")[0]
    overwrite_bytes(path, offset, placeholder)
    np.testing.assert_array_equal(zoo.read_audio(path)[0], expected)


@pytest.mark.parametrize(
    "trailer", [b"LIST\xc8\0\0\0" + b"x" * 200, b"TAG" + b"x" * 125, bytes(999)]
)
def test_metadata_after_the_audio_is_accepted(trailer):
    path = write_sound("a.wav", NOISE)
    path.write_bytes(path.read_bytes() + trailer)
    assert len(zoo.read_audio(path)[0]) == len(NOISE)


def test_channels_that_nearly_cancel_are_refused_and_a_silent_channel_is_not():
    with pytest.raises(zoo.InputError, match="cancel"):
        zoo.read_audio(write_sound("a.wav", np.stack([NOISE, -0.8 * NOISE], axis=1)))
    waveform, _ = zoo.read_audio(write_sound("b.wav", np.stack([NOISE, 0 * NOISE], axis=1)))
    np.testing.assert_allclose(waveform, NOISE / 2, atol=1e-4)


def test_an_unreadable_format_is_listed_unless_it_has_been_converted():
    write_sound("clips/a.wav")
    for name in ("a.m4a", "b.mp4"):
        Path("clips", name).write_text("AAC")
    assert [path.name for path in zoo.find_sounds(Path("clips"))] == ["a.wav", "b.mp4"]


@pytest.mark.parametrize(("from_hz", "to_hz"), [(44100, 16000), (8000, 11025)])
def test_a_long_file_is_resampled_without_seams_in_bounded_memory(from_hz, to_hz):
    sound = np.pad(np.tile(NOISE, 60), (1000, 0))
    path = write_sound("a.wav", np.stack([sound, sound], axis=1), from_hz, subtype="FLOAT")
    expected = resample_poly(sound, to_hz, from_hz)
    tracemalloc.start()
    waveform, _ = zoo.read_audio(path, to_hz)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(waveform, expected, atol=1e-6)
    assert peak_bytes < 3 * waveform.nbytes


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg"])
def test_a_segment_is_that_part_of_the_file(suffix):
    path = write_sound(f"a.{suffix}", NOISE)
    segment, _ = zoo.read_audio(path, start_s=1.25, end_s=2)
    np.testing.assert_array_equal(segment, zoo.read_audio(path)[0][20000:32000])
    for start_s, end_s in ((2, 3.5), (1250, 2000)):
        with pytest.raises(zoo.InputError, match=r"lasts 3\.000 s"):
            zoo.read_audio(path, start_s=start_s, end_s=end_s)
