"""The real download code, against a loopback server that holds archives laid out as at origin."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest
import requests
import soundfile
import urllib3
import yaml

import zoo
from helpers import serving, tone, write_sound
from zoo.stimuli.clips import Clips
from zoo.store import registry
from zoo.store.datasets import contents_sha256

FSDD_ROOT = "free-spoken-digit-dataset-26eb9aaf76e81b692f806f9140c2d2777410d7a1"


class Origin:
    """Serves files, and points a copy of the packaged registry at them."""

    def __init__(self, folder, url, requests):
        self.folder, self.url, self.requests = folder, url, requests
        self.registry = yaml.safe_load(registry.PACKAGED.read_text(encoding="utf-8"))

    def publish(self, name, tree, **counts):
        """``counts`` replace the entry's sound_counts and line_counts, as ``tree`` is smaller."""
        entry = self.registry["data"][name]
        entry |= {"sound_counts": {}, "line_counts": {}} | counts
        for filename, source in entry["files"].items():
            served = self.folder / filename
            if "unpack" in source:
                shutil.make_archive(str(served).removesuffix(".tar.gz"), "gztar", tree)
            else:
                shutil.copy(Path(tree, filename), served)
            source["url"] = f"{self.url}/{filename}"
            if "checksum" in source:
                method = source["checksum"].partition(":")[0]
                checksum = hashlib.new(method, served.read_bytes()).hexdigest()
                source["checksum"] = f"{method}:{checksum}"
        self.save()

    def save(self):
        (self.folder / "registry.yaml").write_text(yaml.safe_dump(self.registry), encoding="utf-8")


@pytest.fixture
def origin(tmp_path, monkeypatch):
    folder = tmp_path / "served"
    folder.mkdir()
    with serving(folder) as (url, requests):
        served = Origin(folder, url, requests)
        monkeypatch.setattr(registry, "PACKAGED", folder / "registry.yaml")
        yield served


def content(name):
    corpus = zoo.create("corpus", name)
    listing = [(item.id, item.label, item.speaker, item.split) for item in corpus.items()]
    return listing, Clips(corpus, corpus.items(), None).sha256


def as_origin_test_set(copy, tree):
    """WAV files, with the other words under _unknown_, and a _silence_ folder."""
    for path in zoo.find_sounds(copy):
        word = path.parent.name
        target = Path(tree, word, f"{path.stem}.wav")
        if word not in ("down", "go", "left", "no", "off", "on", "right", "stop", "up", "yes"):
            target = Path(tree, "_unknown_", f"{word}_{path.stem}.wav.wav")
        write_sound(target, soundfile.read(path, dtype="int16")[0])
    write_sound(Path(tree, "_silence_", "0.wav"))


@pytest.fixture
def commands(origin):
    for number, word in enumerate(["yes", "no", "cat"] * 6):
        sound = tone(200 + 50 * number, 1)
        write_sound(f"copy/speech-commands-mini/{word}/{number:08x}_nohash_0.flac", sound)
    as_origin_test_set(Path("copy"), "tree")
    origin.publish("speech-commands-mini", "tree", sound_counts={"yes/*": 6, "no/*": 6})
    return origin


def test_the_origins_wav_and_a_flac_copy_agree(commands, monkeypatch):
    downloaded = content("speech-commands-mini")
    assert len(downloaded[0]) == 12
    monkeypatch.setenv("ZOO_DATA", "copy")
    assert content("speech-commands-mini") == downloaded
    assert len(commands.requests) == 1


def test_they_agree_on_the_real_words(material, origin, monkeypatch):
    for word in ("yes", "cat"):
        part = Path("speech-commands-mini", word)
        shutil.copytree(material / "data" / part, "copy" / part, copy_function=shutil.copyfile)
    as_origin_test_set(Path("copy"), "tree")
    origin.publish("speech-commands-mini", "tree", sound_counts={"yes/*": 419})
    monkeypatch.setenv("ZOO_DATA", "copy")
    copied = content("speech-commands-mini")
    monkeypatch.setenv("ZOO_DATA", "fresh")
    assert content("speech-commands-mini") == copied


def test_the_full_corpus_keeps_its_official_splits(origin):
    for speaker in "abc":
        write_sound(f"tree/cat/{speaker}_nohash_0.wav")
    write_sound("tree/cat/d_nohash_0.wav", np.zeros(16000))
    write_sound("tree/_background_noise_/hum.wav")
    Path("tree/validation_list.txt").write_text("cat/b_nohash_0.wav\n")
    Path("tree/testing_list.txt").write_text("cat/c_nohash_0.wav\n")
    (pattern,) = origin.registry["data"]["speech-commands"]["sound_counts"]
    counts = {"sound_counts": {pattern: 4}, "line_counts": {"testing_list.txt": 1}}
    origin.publish("speech-commands", "tree", **counts)
    corpus = zoo.create("corpus", "speech-commands")
    clips = Clips(corpus, corpus.items(), 1)
    assert [item.split for item in clips.items] == ["train", "fit", "test"]
    assert clips.notes == ["Left out 1 silent clips."]
    Path("home/data/speech-commands/testing_list.txt").write_text("")
    with pytest.raises(zoo.InputError, match=r"testing_list\.txt has 0 lines, expected 1"):
        zoo.data_folder("speech-commands")


def test_fsdd_is_checked_by_its_contents(origin):
    write_sound(f"tree/{FSDD_ROOT}/recordings/7_theo_0.wav", rate_hz=8000)
    origin.publish("fsdd", "tree")
    with pytest.raises(zoo.ZooError, match="do not match their checksum"):
        zoo.data_folder("fsdd")
    contents = origin.registry["data"]["fsdd"]["contents"]
    contents["sha256"] = contents_sha256(Path("tree", FSDD_ROOT), contents["pattern"])
    origin.save()
    assert content("fsdd")[0] == [("7_theo_0", "seven", "theo", "test")]


def test_the_registrys_checksums_are_those_of_the_real_files(material):
    data = zoo.read_registry().data
    for name in ("fsdd", "esc10"):
        contents = data[name].contents
        assert contents_sha256(material / "data" / name, contents.pattern) == contents.sha256
    rows = zoo.read_table(material / "data/scenes/clips.csv", ["file"]).values()
    assert {row["file"]: (row["download"], row["split"]) for row in rows} == {
        name: (file.url, file.split) for name, file in data["scenes"].files.items()
    }
    for name, file in data["scenes"].files.items():
        assert file.checksum == "sha256:" + zoo.file_sha256(material / "data/scenes" / name)


def recorded(noise):
    return zoo.create("noise", noise).backgrounds(zoo.create("corpus", "fsdd"), "test", 1000)


def test_scenes_arrive_file_by_file(origin):
    for name in origin.registry["data"]["scenes"]["files"]:
        write_sound(Path("tree", name), tone(100))
    origin.publish("scenes", "tree")
    assert recorded("scene").names == ["city", "coffee-shop", "farm", "storm", "train"]


def test_the_librispeech_download_and_its_excerpt_give_the_same_babble(origin, monkeypatch):
    for reader in range(28):
        for take in range(4):
            name = f"LibriSpeech/train-clean-5/{reader}/1/{reader}-1-000{take}.flac"
            sound = tone(100 + reader + take, 15, 1000)
            write_sound(Path("tree", name), sound, 1000)
            if take < 3:
                write_sound(Path("copy/librispeech-mini", name), sound, 1000)
    origin.publish("librispeech-mini", "tree")
    downloaded = recorded("babble").sha256
    monkeypatch.setenv("ZOO_DATA", "copy")
    assert recorded("babble").sha256 == downloaded


def test_a_wrong_checksum_leaves_nothing(commands, cli):
    next(commands.folder.glob("*.tar.gz")).write_bytes(b"tampered")
    assert "checksum" in cli("data", "speech-commands-mini", status=1).stderr
    assert not Path("home/data/speech-commands-mini").exists()


def test_without_a_network_the_message_gives_a_way_that_works(commands, cli):
    archive = next(commands.folder.glob("*.tar.gz")).rename("by-hand.tar.gz")
    message = cli("data", "speech-commands-mini", status=1).stderr
    assert "http://127.0.0.1" in message
    folder, name = message.split("put it in ")[1].split(". A copy")[0].split(" as ")
    archive.rename(Path(folder, name))
    assert len(content("speech-commands-mini")[0]) == 12


@pytest.mark.parametrize(
    "error",
    [
        requests.exceptions.ProxyError("secret"),
        requests.exceptions.InvalidProxyURL("secret"),
        requests.exceptions.InvalidSchema("secret"),
        urllib3.exceptions.ProxySchemeUnknown("secret"),
    ],
)
def test_a_proxy_error_is_not_a_checksum_failure(error, commands, cli, monkeypatch):
    def raise_error(url, **options):
        raise error

    monkeypatch.setattr(requests, "get", raise_error)
    monkeypatch.setenv("http_proxy", "http://user:secret@")
    message = cli("data", "speech-commands-mini", status=1).stderr
    assert type(error).__name__ in message
    assert "http_proxy" in message
    assert "checksum" not in message
    assert "secret" not in message


DOWNLOADABLE = [name for name, entry in zoo.read_registry().data.items() if entry.files]


@pytest.mark.parametrize("name", DOWNLOADABLE)
def test_an_incomplete_directory_is_refused_and_kept(name):
    path = write_sound(Path("home/data", name, "yes", "a_nohash_0.wav"))
    with pytest.raises(zoo.InputError, match=f"not a complete copy of {name}"):
        zoo.data_folder(name)
    assert path.exists()


@pytest.mark.parametrize(
    "name", ["speech-commands-mini", "fsdd", "esc10", "librispeech-mini", "scenes"]
)
def test_a_real_copy_is_accepted_until_one_file_is_missing(name, material, monkeypatch):
    source = zoo.data_folder(name)
    monkeypatch.setenv("ZOO_DATA", "copy")
    for path in zoo.find_sounds(source):
        placeholder = Path("copy", name, path.relative_to(source))
        placeholder.parent.mkdir(parents=True, exist_ok=True)
        placeholder.touch()
    zoo.data_folder(name)
    placeholder.rename(f"{placeholder}.part")
    if name == "speech-commands-mini":  # its last directory, zero, is not one of the ten words
        next(Path("copy", name, "yes").iterdir()).unlink()
    with pytest.raises(zoo.InputError, match="not a complete copy"):
        zoo.data_folder(name)
