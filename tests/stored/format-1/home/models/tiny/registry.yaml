format: 1
models:
  tiny:
    summary: kell trained on demo, 10 words
    backbone:
      name: kell
      train_snr_db: [-12.0, 15.0]
      clean_share: 0.05
      withheld_noise: []
      batches: 300
      batch_size: 32
      learning_rate: 0.02
      geometry: small
      duration_s: 1.0
      input_size: null
      channels: [4, 6, 8, 8, 8]
      first_kernel: [5, 7]
      first_stride: [2, 2]
      hidden: 16
      dropout: 0.1
      as_image: false
    frontend: {name: cochleagram, rate_hz: 16000, n: 12, low_hz: 50.0, high_hz: null, sample_factor: 1,
      envelope_rate_hz: 50, exact: false, oversampling: 2.0, pad_factor: 1}
    feedback: {name: deconv, clips: 64, cells_per_clip: 256, ridge: 0.001}
    dynamics: {name: predify, start: 0, fit_steps: 4, fit_precision: float32, feedforward: null, feedback: null,
      error: null, pooled: false, batches: 10, batch_size: 8, learning_rate: 0.2}
    also: []
    labels: [down, go, left, 'no', 'off', 'on', right, stop, up, 'yes']
    data: {name: demo}
    noise:
    - {name: pink}
    snr: [0.0, 9.0]
    speakers:
      train: [espeak-anika, espeak-diogo, espeak-edward, espeak-f1, espeak-f5, espeak-iven, espeak-m5,
        espeak-m6, espeak-max, espeak-mike, piper-ljspeech]
      fit: [espeak-belinda, espeak-f4, espeak-gene, espeak-hugo, espeak-m4, espeak-m7, espeak-marcelo,
        espeak-sandro, piper-norman]
    weights: {file: weights.safetensors, sha256: bfbc9e1280054dde99a0c17334c15990c9dec02a1f69f93bd6fcd062191cb8db}
    licence: Not stated
    citation: None
    command: zoo train --backbone kell --set 'backbone.channels=["4", "6", "8", "8", "8"]' --set backbone.hidden=16
      --set backbone.batches=300 --set backbone.batch_size=32 --set backbone.learning_rate=0.02 --set
      frontend.n=12 --set frontend.sample_factor=1 --set frontend.envelope_rate_hz=50 --set feedback.clips=64
      --set dynamics.batches=10 --set dynamics.batch_size=8 --data demo --noise pink --snr 0.0,9.0 --name
      tiny
