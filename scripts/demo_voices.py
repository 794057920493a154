"""Speak isolated words and sentences with Piper and eSpeak NG."""

import io
import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import soundfile
from demo_audio import SEED, Signal, envelope_db, resample, to_samples, trim_silence
from espeak_voices import ESPEAK_ACCENTS
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice, SynthesisConfig
from piper.patch_voice_with_alignment import add_alignment_output

# Ends in a fricative, so the pause after it is the only quiet stretch near the word.
CARRIER_PHRASE = "The word is"
# After a comma alone, some voices run straight into a word that starts with a vowel.
PAUSE_SYMBOLS = ",. "
SHORTEST_PAUSE_S = 0.06
PAUSE_LEVEL_DB = -40


class EspeakSpeaker:
    """One eSpeak NG variant with an accent, pitch and pace of its own."""

    def __init__(self, variant: str, rng: np.random.Generator) -> None:
        self.rng = rng
        self.voice = f"{rng.choice(ESPEAK_ACCENTS)}+{variant}"
        self.pitch_setting = rng.integers(42, 59)  # 0 to 99; 50 is the variant's own pitch
        self.words_per_minute = rng.integers(150, 180)

    def say_word(self, word: str) -> Signal:
        # People say a lone word more slowly than running speech.
        return self.say(word + self.rng.choice([".", ".", "!", ","]), self.rng.uniform(0.7, 1.0))

    def say(self, text: str, speed_ratio: float = 1.0) -> Signal:
        command = ["espeak-ng", "--stdout", "-v", self.voice]
        command += ["-a", "50"]  # some variants clip at the default amplitude
        command += ["-p", str(self.pitch_setting + self.rng.integers(-6, 7))]
        command += ["-s", str(round(self.words_per_minute * speed_ratio)), text]
        wav_bytes = subprocess.run(command, capture_output=True, check=True).stdout
        signal, rate_hz = soundfile.read(io.BytesIO(wav_bytes))
        return trim_silence(resample(signal, rate_hz))


class PiperSpeaker:
    """One Piper model, with speed and pitch drawn afresh for every word."""

    def __init__(self, model_name: str, rng: np.random.Generator) -> None:
        self.rng = rng
        locale, name, quality = model_name.split("-")
        remote_path = f"en/{locale}/{name}/{quality}/{model_name}.onnx"
        model = onnx.load(hf_hub_download("rhasspy/piper-voices", remote_path))
        config_path = Path(hf_hub_download("rhasspy/piper-voices", remote_path + ".json"))
        add_alignment_output(model)
        # Piper draws its noise inside the graph: only a seeded, single-threaded run repeats.
        onnxruntime.set_seed(SEED)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.voice = PiperVoice(
            session=onnxruntime.InferenceSession(model.SerializeToString(), options),
            config=PiperConfig.from_dict(json.loads(config_path.read_text(encoding="utf-8"))),
        )

    def say_word(self, word: str) -> Signal | None:
        """Cut the word from the end of a phrase, as these models garble one-word inputs.

        Returns None if the phrase ran into the word, which would leave a /z/ in front of it.
        """
        carrier = self.voice.phonemize(CARRIER_PHRASE)[0]
        carrier_and_pause = carrier + list(PAUSE_SYMBOLS)
        target = self.voice.phonemize(word + self.rng.choice([".", "!"]))[0]
        # Resampling moves pitch and formants together, which stays natural only over a small range.
        pitch_ratio = 2 ** (self.rng.uniform(-1.5, 1.5) / 12)
        settings = SynthesisConfig(
            length_scale=self.rng.uniform(1.0, 1.45) * pitch_ratio,
            noise_scale=0.5,
            noise_w_scale=0.6,
        )
        phrase, samples_per_id = self.voice.phoneme_ids_to_audio(
            self.voice.phonemes_to_ids(carrier_and_pause + target),
            settings,
            include_alignments=True,
        )
        assert samples_per_id is not None
        rate_hz = self.voice.config.sample_rate * pitch_ratio
        signal = resample(phrase.astype(np.float64), rate_hz)

        # The alignment is loose by tens of milliseconds, so it only brackets the pause.
        id_ends_s = np.cumsum(samples_per_id) / rate_hz
        pause_start, pause_end = (
            to_samples(id_ends_s[len(self.voice.phonemes_to_ids(spoken)) - 2])
            for spoken in (carrier, carrier_and_pause)
        )
        pause_db = envelope_db(signal, SHORTEST_PAUSE_S)[pause_start:pause_end]
        if pause_db.min() > PAUSE_LEVEL_DB:
            return None
        return trim_silence(signal[pause_start + np.argmin(pause_db) :])
