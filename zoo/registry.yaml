# Named models and data sets. docs/models.md describes each field.
format: 1

models:
  kell:
    summary: A small Kell network for ten words, with decoders, Predify coefficients and precision gates
    backbone:
      name: kell
      train_snr_db: [-12.0, 15.0]
      clean_share: 0.05
      withheld_noise: []
      batches: 3000
      batch_size: 128
      learning_rate: 0.004
      geometry: small
      duration_s: 1.0
      input_size: null
      channels: [32, 64, 96, 128, 96]
      first_kernel: [5, 7]
      first_stride: [2, 2]
      hidden: 256
      dropout: 0.1
      as_image: false
    frontend: {name: cochleagram, rate_hz: 16000, n: 35, low_hz: 50.0, high_hz: null, sample_factor: 2,
      envelope_rate_hz: 100, exact: false, oversampling: 2.0, pad_factor: 1}
    feedback: {name: deconv, clips: 4096, cells_per_clip: 256, ridge: 0.001}
    dynamics: {name: predify, start: 0, fit_steps: 4, fit_precision: float32, feedforward: null, feedback: null,
      error: null, pooled: false, batches: 150, batch_size: 32, learning_rate: 0.2}
    also:
    - name: precision
      start: 0
      fit_steps: 4
      fit_precision: bfloat16
      train_snr_db: [-12.0, 15.0]
      clean_share: 0.15
      withheld_noise: []
      clean_weight: 16.0
      batches: 600
      batch_size: 16
      learning_rate: 0.1
    labels: [down, go, left, 'no', 'off', 'on', right, stop, up, 'yes']
    data: {name: speech-commands-mini}
    noise:
    - {name: pink}
    - {name: scene}
    - {name: babble, talkers: 8}
    snr: [-9.0, -6.0, -3.0, 0.0, 3.0]
    speakers: &id001
      train: [0b57a6ed, 0bac8a71, 0c40e715, 0c540988, 0ea0e2f4, 0f250098, 105a0eea, 1093c8e7, 135c6841,
        1538beb7, 189cbabe, 18f8afd5, 1acc97de, 1f653d27, 1fe4c891, 2005ca25, 24ad3ebe, 26b28ea7, 27c30960,
        283d7a53, 28497c5b, 2aa787cf, 2d82a556, 2fa39636, 37dca74f, 37fc5d97, 3b4f8f24, 3cbd76a3, 3df9a3d4,
        3efef882, 3f170018, 412c675c, 4290ca61, 42beb5eb, 43fc47a7, '44260689', 4620dc14, 475b61f1, 47d01978,
        48a8a69d, 4c4d2526, 4c6167ca, 4c841771, 4f8ef132, 4fd1443e, 5525ff66, 563aa4e6, 5744b6a7, 5828dfa2,
        5b1db3ee, 5c8af87a, 5e3dde6b, 5eb5fc74, 5f01c798, 5ff3f9a1, 6021f08b, 62ff07ef, 6379c6a2, 63f7a489,
        653a48f5, 6736bc64, '67961766', 6b889021, 6f2f57c1, 6f689791, 798f702a, 7bae88ed, 7dc95912, 80c45ed6,
        81dc4a94, 837a0f64, '83957201', 8494fba8, 85d2ac4b, 881583a6, 893705bb, 8c7f81df, 8ea6dec6, 8fe52b97,
        90b94017, 91b03183, 94de6a6a, 95ba4996, 9a356ab9, 9a7c1f83, 9d4bab4f, 9e2ce5e3, a2473d62, a4383927,
        a591c2ea, a60a09cf, a6f2fd71, a7216980, a8e25ebb, a9f54d8d, aa233654, aa48c94a, aa80f517, ad6a46f1,
        adebe223, aef8dcf5, af130f12, af405b69, af8b2f2c, b11a05d2, b2e2773a, b97c9f77, beb458a4, bfd26d6b,
        c0e0f834, c22d3f18, c518d1b1, c7124b73, c781f251, c7dc7278, c9e251d2, ca48dc76, caedb73a, caf9fceb,
        cc592808, cd85758f, cfbedff9, cfde27ba, d056d4d8, d103dd6e, d1a4fb3f, d1bf406b, d5b963aa, d5ca80c6,
        d9e9f554, dc75148d, dcb57584, e0c782d5, e1469561, e41a903b, e49428d9, e5e54cee, e71b4ce6, e9901cf0,
        ea37ca08, ef2a3cfb, f0ae7203, f17d21b5, f264e0df, f292725f, f2e59fea, f428ca69, f9643d42, fa446c16,
        fdb5155e, fe1916ba, ffb86d3c]
      fit: [022cd682, 0d53e045, 0fa1e7a9, 1b4c9b89, 2796ac50, 2c6d3924, 3659fc1c, 4845bb10, 4c7c95de, '50033893',
        5170b77f, 553f1a79, 5f449e17, 6205088b, 7257420c, 7add4c5f, 7e1054e7, 8056e897, 82b99576, 82d0d3ba,
        84d1e469, '85834399', '87070229', 8a325749, 8db999cf, 8ec6dab6, 97f4c236, a1533da4, a80f9f53, b4877f8e,
        b737ee80, b7e9f841, b83c1acf, bb05582b, c9b5ff26, ca4d5368, fb7eb481, fce96bac, ffa76c4a]
    weights: {file: assets/kell.safetensors, sha256: badfa6ae3343b4789e64c39475ccec768d327f808fa012f51adf7e6d161fd4f9}
    licence: CC BY 4.0. Trained on Speech Commands, LibriSpeech and the scenes, all credited below.
    citation: 'A. Kell, D. Yamins, E. Shook, S. Norman-Haignere and J. McDermott, Neuron 98(3), 2018; B.
      Choksi et al., "Predify: Augmenting deep neural networks with brain-inspired predictive coding dynamics",
      2021.'
    command: zoo train --backbone kell --data speech-commands-mini --also precision --set also.fit_precision=bfloat16
      --name my-kell
  kell.narrow:
    summary: The same network, trained in scenes and babble near 0 dB, and never in pink noise
    backbone:
      name: kell
      train_snr_db: [-3.0, 3.0]
      clean_share: 0.0
      withheld_noise: [pink]
      batches: 1000
      batch_size: 128
      learning_rate: 0.004
      dropout: 0.1
      geometry: small
      duration_s: 1.0
      input_size: null
      channels: [32, 64, 96, 128, 96]
      first_kernel: [5, 7]
      first_stride: [2, 2]
      hidden: 256
    frontend: {name: cochleagram, rate_hz: 16000, n: 35, low_hz: 50.0, high_hz: null, sample_factor: 2,
      envelope_rate_hz: 100, exact: false, oversampling: 2.0}
    feedback: {name: deconv, clips: 4096, cells_per_clip: 256, ridge: 0.001}
    dynamics: {name: predify, feedforward: null, feedback: null, error: null, pooled: false, start: 0, fit_steps: 4,
      batches: 60, batch_size: 32, fit_precision: float32, learning_rate: 0.2}
    labels: [down, go, left, 'no', 'off', 'on', right, stop, up, 'yes']
    data: {name: speech-commands-mini}
    noise:
    - {name: pink}
    - {name: scene}
    - {name: babble, talkers: 8}
    snr: [-9.0, -6.0, -3.0, 0.0, 3.0]
    speakers: *id001
    weights: {file: assets/kell.narrow.safetensors, sha256: 024ae838139505baf3e1b4b99f0820b2d4fa403553d9814da7fb3065c72c0799}
    licence: CC BY 4.0. Trained on Speech Commands, LibriSpeech and the scenes, all credited below.
    citation: 'A. Kell, D. Yamins, E. Shook, S. Norman-Haignere and J. McDermott, Neuron 98(3), 2018; B.
      Choksi et al., "Predify: Augmenting deep neural networks with brain-inspired predictive coding dynamics",
      2021.'
    command: zoo train --backbone kell --set backbone.withheld_noise=pink --set 'backbone.train_snr_db=["-3",
      "3"]' --set backbone.clean_share=0 --set backbone.batches=1000 --set dynamics.batches=60 --data speech-commands-mini
      --name my-narrow
  kell.quiet:
    summary: The same network, trained without noise, with both kinds of feedback and of dynamics
    backbone:
      name: kell
      train_snr_db: [-12.0, 15.0]
      clean_share: 1.0
      withheld_noise: []
      batches: 1000
      batch_size: 128
      learning_rate: 0.004
      geometry: small
      duration_s: 1.0
      input_size: null
      channels: [32, 64, 96, 128, 96]
      first_kernel: [5, 7]
      first_stride: [2, 2]
      hidden: 256
      dropout: 0.1
      as_image: false
    frontend: {name: cochleagram, rate_hz: 16000, n: 35, low_hz: 50.0, high_hz: null, sample_factor: 2,
      envelope_rate_hz: 100, exact: false, oversampling: 2.0, pad_factor: 1}
    feedback:
      name: denoise
      train_snr_db: [-12.0, 15.0]
      clean_share: 0.1
      withheld_noise: []
      hidden: 64
      batches: 2000
      batch_size: 16
      learning_rate: 0.006
    dynamics:
      name: precision
      start: 0
      fit_steps: 4
      fit_precision: bfloat16
      train_snr_db: [-12.0, 15.0]
      clean_share: 0.15
      withheld_noise: []
      clean_weight: 16.0
      batches: 600
      batch_size: 16
      learning_rate: 0.1
    also:
    - {name: deconv, clips: 4096, cells_per_clip: 256, ridge: 0.001}
    - {name: predify, start: 0, fit_steps: 4, fit_precision: bfloat16, feedforward: null, feedback: null,
      error: null, pooled: false, batches: 40, batch_size: 16, learning_rate: 0.2}
    labels: [down, go, left, 'no', 'off', 'on', right, stop, up, 'yes']
    data: {name: speech-commands-mini}
    noise:
    - {name: pink}
    - {name: scene}
    - {name: babble, talkers: 8}
    snr: [-9.0, -6.0, -3.0, 0.0, 3.0]
    speakers: *id001
    weights: {file: assets/kell.quiet.safetensors, sha256: 19c132b7dbeb6d5e6cdea9941322b78ae5a2926aae52f7585e8724bed6349a57}
    licence: CC BY 4.0. Trained on Speech Commands, LibriSpeech and the scenes, all credited below.
    citation: A. Kell, D. Yamins, E. Shook, S. Norman-Haignere and J. McDermott, Neuron 98(3), 2018.
    command: zoo train --backbone kell --set backbone.clean_share=1 --set backbone.batches=1000 --feedback
      denoise --dynamics precision --set dynamics.fit_precision=bfloat16 --data speech-commands-mini --also
      deconv,predify --set also.predify.batches=40 --set also.predify.batch_size=16 --set also.predify.fit_precision=bfloat16
      --name my-quiet
  birdsong:
    summary: The light birdsong model for ten words, with 24 modules each. It finds the word itself
    backbone:
      name: birdsong
      bands: 16
      populations: 8
      sequence_rate: 1.0
      word_steps: 100
      boundaries: found
      normalise: true
      train_snr_db: [0.0, 5.0, 10.0]
      baseline_steps: 32
    frontend: {name: lyon, rate_hz: 16000, frame_rate_hz: 200, ear_q: 8.0, step_factor: 0.25, tau_factor: 3.0,
      level_rms: 0.01, output_gain: 10000.0}
    feedback:
      name: i-vectors
      state_order: 6
      cause_order: 2
      smoothness: 0.5
      last_row: spm
      terms: 32
      modules_per_word: 24
      learning: regression
      causal: [7.0, 16.0]
      hidden: [0.0, 24.0]
      sweeps: 8
      mean_field: true
    dynamics:
      name: dem
      state_order: 2
      cause_order: 0
      smoothness: 0.5
      last_row: consistent
      terms: 8
      subtract_noise: false
      offset_clips: 400
      causal: [3.0, 3.0]
      hidden: [12.0, 20.0]
      score: sensory
      shortlist: 6
    labels: [down, go, left, 'no', 'off', 'on', right, stop, up, 'yes']
    data: {name: speech-commands-mini}
    noise:
    - {name: pink}
    - {name: scene}
    - {name: babble, talkers: 8}
    snr: [-9.0, -6.0, -3.0, 0.0, 3.0]
    speakers: *id001
    weights: {file: assets/birdsong.safetensors, sha256: fef37554208848f70e9209db842e0d262bc5280469b22f28e2870d095ede26db}
    licence: CC BY 4.0. Trained on Speech Commands, LibriSpeech and the scenes, all credited below.
    citation: I. B. Yildiz, K. von Kriegstein and S. J. Kiebel, PLoS Computational Biology 9(9), e1003219,
      2013.
    command: zoo train --backbone birdsong --data speech-commands-mini --name my-birdsong
  birdsong.paper:
    summary: The faithful birdsong model, with one module for each word. It is given the word's boundaries
    backbone:
      name: birdsong
      bands: 6
      populations: 8
      sequence_rate: 1.0
      word_steps: 100
      boundaries: given
      normalise: false
      train_snr_db: []
      baseline_steps: 32
    frontend: {name: lyon, rate_hz: 16000, frame_rate_hz: 200, ear_q: 8.0, step_factor: 0.25, tau_factor: 3.0,
      level_rms: 0.01, output_gain: 10000.0}
    feedback:
      name: i-vectors
      state_order: 6
      cause_order: 2
      smoothness: 0.5
      last_row: spm
      terms: 16
      modules_per_word: 1
      learning: dem
      causal: [7.0, 16.0]
      hidden: [0.0, 24.0]
      sweeps: 8
      mean_field: true
    dynamics:
      name: dem
      state_order: 6
      cause_order: 2
      smoothness: 0.5
      last_row: spm
      terms: 16
      subtract_noise: true
      offset_clips: 400
      causal: [3.0, 3.0]
      hidden: [12.0, 20.0]
      score: causal
      shortlist: null
    labels: [down, go, left, 'no', 'off', 'on', right, stop, up, 'yes']
    data: {name: speech-commands-mini}
    noise:
    - {name: clean}
    - {name: pink}
    - {name: scene}
    - {name: babble, talkers: 8}
    snr: [-9.0, -6.0, -3.0, 0.0, 3.0]
    speakers: *id001
    weights: {file: assets/birdsong.paper.safetensors, sha256: 98020ed4fb3f9e5a6143fc96f5a61c78d04e63bdd84566ab1544a446a3561d61}
    licence: CC BY 4.0. Trained on Speech Commands, LibriSpeech and the scenes, all credited below.
    citation: I. B. Yildiz, K. von Kriegstein and S. J. Kiebel, PLoS Computational Biology 9(9), e1003219,
      2013.
    command: zoo train --backbone birdsong.paper --data speech-commands-mini --noise clean,pink,scene,babble
      --name my-paper

data:
  demo:
    summary: Synthetic words, talkers and scenes, installed with the package
    licence: MIT
    citation: Made by scripts/make_demo.py; its SOURCE.md lists the voices.
    folder: assets/demo
    sound_counts: {words/*/*: 560, scenes/*: 11, talkers/*: 26}

  speech-commands-mini:
    summary: The test set of Speech Commands v0.02 (113 MB)
    licence: CC BY 4.0
    citation: &speech-commands >-
      P. Warden, "Speech Commands: A Dataset for Limited-Vocabulary Speech Recognition", 2018,
      arXiv:1804.03209.
    files:
      speech_commands_test_set_v0.02.tar.gz:
        url: http://download.tensorflow.org/data/speech_commands_test_set_v0.02.tar.gz
        checksum: sha256:cc2a00c1147c2254e9be3fa0f779d8c17421dc349b86366567a8edfa9acd51df
        unpack: .
    sound_counts: {down/*: 406, go/*: 402, left/*: 412, no/*: 405, off/*: 402, on/*: 396, right/*: 396,
      stop/*: 411, up/*: 425, yes/*: 419}

  speech-commands:
    summary: Speech Commands v0.02 in full (2.4 GB)
    licence: CC BY 4.0
    citation: *speech-commands
    files:
      speech_commands_v0.02.tar.gz:
        url: http://download.tensorflow.org/data/speech_commands_v0.02.tar.gz
        checksum: sha256:af14739ee7dc311471de98f5f9d2c9191b18aedfe957f4a6ff791c709868ff58
        unpack: .
    sound_counts: {"[!_]*/*": 105829}
    line_counts: {validation_list.txt: 9981, testing_list.txt: 11005}

  fsdd:
    summary: The Free Spoken Digit Dataset, 3,000 clips at 8 kHz
    licence: CC BY-SA 4.0
    citation: Zohar Jackson and contributors, github.com/Jakobovski/free-spoken-digit-dataset.
    files:
      fsdd.tar.gz:
        url: https://github.com/Jakobovski/free-spoken-digit-dataset/archive/26eb9aaf76e81b692f806f9140c2d2777410d7a1.tar.gz
        unpack: free-spoken-digit-dataset-26eb9aaf76e81b692f806f9140c2d2777410d7a1
    contents:
      pattern: recordings/*.wav
      sha256: 17c41c8357d3359a56aadd1a6f4d9f3641f5d9cfea2f337d486e2ae242e0f75e
    sound_counts: {recordings/*: 3000}

  esc10:
    summary: ESC-10, 400 natural sounds of ten kinds, for the stationarity analysis
    licence: CC BY 3.0
    citation: 'K. J. Piczak, "ESC: Dataset for Environmental Sound Classification", ACM Multimedia 2015.'
    files:
      esc10.tar.gz:
        url: https://github.com/karolpiczak/ESC-10/archive/553c8f1743b9dba6b282e1323c3ca8fa76923448.tar.gz
        unpack: ESC-10-553c8f1743b9dba6b282e1323c3ca8fa76923448
    contents:
      pattern: "*/*.ogg"
      sha256: 2703964b0c89a7e1370bd8eeaf6bdd5c76cdc0028c765234faa63d64c85240af
    sound_counts: {"*/*": 400}

  librispeech-mini:
    summary: 28 readers of Mini LibriSpeech, for babble (333 MB)
    licence: CC BY 4.0
    citation: >-
      V. Panayotov, G. Chen, D. Povey and S. Khudanpur, "LibriSpeech: an ASR corpus based on public
      domain audio books", ICASSP 2015.
    files:
      train-clean-5.tar.gz:
        url: https://www.openslr.org/resources/31/train-clean-5.tar.gz
        checksum: md5:5df7d4e78065366204ca6845bb08f490
        unpack: .
    sound_counts: # each reader's first 40 s, which is all that is used
      LibriSpeech/train-clean-5/19/198/*-000[0-3]: 4
      LibriSpeech/train-clean-5/32/21631/*-000[0-2]: 3
      LibriSpeech/train-clean-5/118/47824/*-000[0-3]: 4
      LibriSpeech/train-clean-5/163/122947/*-000[0-3]: 4
      LibriSpeech/train-clean-5/226/122538/*-000[0-2]: 3
      LibriSpeech/train-clean-5/332/128985/*-000[0-2]: 3
      LibriSpeech/train-clean-5/460/172359/*-000[0-3]: 4
      LibriSpeech/train-clean-5/669/129074/*-000[0-3]: 4
      LibriSpeech/train-clean-5/1088/134315/*-000[0-2]: 3
      LibriSpeech/train-clean-5/1737/146161/*-000[0-2]: 3
      LibriSpeech/train-clean-5/1867/154075/*-000[0-2]: 3
      LibriSpeech/train-clean-5/1898/145715/*-000[0-3]: 4
      LibriSpeech/train-clean-5/1970/28415/*-000[0-3]: 4
      LibriSpeech/train-clean-5/2136/5147/*-000[0-3]: 4
      LibriSpeech/train-clean-5/2416/152139/*-000[0-2]: 3
      LibriSpeech/train-clean-5/3242/8112/*-000[0-2]: 3
      LibriSpeech/train-clean-5/3526/176653/*-000[0-2]: 3
      LibriSpeech/train-clean-5/3664/178355/*-000[0-2]: 3
      LibriSpeech/train-clean-5/3947/13262/*-000[0-2]: 3
      LibriSpeech/train-clean-5/4640/19188/*-000[0-5]: 6
      LibriSpeech/train-clean-5/4680/16042/*-000[0-3]: 4
      LibriSpeech/train-clean-5/5789/70653/*-000[0-2]: 3
      LibriSpeech/train-clean-5/6272/70171/*-000[0-2]: 3
      LibriSpeech/train-clean-5/6848/252323/*-000[0-3]: 4
      LibriSpeech/train-clean-5/7312/92432/*-000[0-3]: 4
      LibriSpeech/train-clean-5/7367/86737/*-000[0-3]: 4
      LibriSpeech/train-clean-5/7859/102519/*-000[0-3]: 4
      LibriSpeech/train-clean-5/8629/261139/*-000[0-3]: 4

  scenes:
    summary: 15 real backgrounds, 17 minutes in all (23 MB)
    licence: CC0, public domain or CC BY, by file
    citation: >-
      Recordings from Freesound and SoundBible, each credited below. Licences are as stated by the
      repositories that hold the files.
    files:
      coffee-shop.ogg:
        url: https://raw.githubusercontent.com/rafaelmardojai/blanket/8b1c27aedde1d6ad8053ce5ad351a2924bcdb766/data/resources/sounds/coffee-shop.ogg
        checksum: sha256:397b5d95f06df69ba2989147cf9c37a417b2dc5950c1a16fbe6be6fa372d25ef
        split: test
        credit: stephan; Public Domain; https://soundbible.com/1664-Restaurant-Ambiance.html
      city.ogg:
        url: https://raw.githubusercontent.com/rafaelmardojai/blanket/8b1c27aedde1d6ad8053ce5ad351a2924bcdb766/data/resources/sounds/city.ogg
        checksum: sha256:3e9a574a0d93f75872e0f37304c622e6cb76b28714deb1a50af666293105ae75
        split: test
        credit: gezortenplotz, edited by Porrumentzio; CC BY; https://freesound.org/people/gezortenplotz/sounds/44796/
      150993__saphe__street-scene-1.wav:
        url: https://raw.githubusercontent.com/justinsalamon/scaper/7fc9c2be303715fdd56f222753c8b2ce23e58efb/tests/data/audio/background/street/150993__saphe__street-scene-1.wav
        checksum: sha256:14b5a1f19e2933f47205c03a1f5b8590ae88dbc564e7f4adc8fb4a45917b6729
        split: fit
        credit: saphe; CC BY 4.0; https://freesound.org/people/saphe/sounds/150993/
      construction.ogg:
        url: https://raw.githubusercontent.com/DrunkenToast/gui-project/52d6f58b32c44ef118428c1ef801785a8981fea4/sounds/construction.ogg
        checksum: sha256:4dd6916654152f7fd1aedb96d67e0728a1838244c54f47e478d823d465814a4e
        split: train
        credit: Tomlija, edited by Peter Leconte; CC BY 3.0; https://freesound.org/people/Tomlija/sounds/98024/
      farm.ogg:
        url: https://raw.githubusercontent.com/DrunkenToast/gui-project/52d6f58b32c44ef118428c1ef801785a8981fea4/sounds/farm.ogg
        checksum: sha256:fcd096dc3d66a7f0666fa1e397607f5abee65d43d903f3df7691fac9482abaa3
        split: test
        credit: titi2, edited by Peter Leconte; CC0; https://freesound.org/people/titi2/sounds/567523/
      train.ogg:
        url: https://raw.githubusercontent.com/rafaelmardojai/blanket/8b1c27aedde1d6ad8053ce5ad351a2924bcdb766/data/resources/sounds/train.ogg
        checksum: sha256:b749ecf8f04842075c061e2f5572c85b2827d9ecc0670476f3339a9288bb4d71
        split: test
        credit: SDLx; CC BY 3.0; https://freesound.org/people/SDLx/sounds/259988/
      boat.ogg:
        url: https://raw.githubusercontent.com/rafaelmardojai/blanket/8b1c27aedde1d6ad8053ce5ad351a2924bcdb766/data/resources/sounds/boat.ogg
        checksum: sha256:e6f3565750e2d3dd0dcb5bd3f826c10e302df4d1d044dd177af0707abe027dea
        split: fit
        credit: Falcet, edited by Porrumentzio; CC0; https://freesound.org/people/Falcet/sounds/439365/
      birds.ogg:
        url: https://raw.githubusercontent.com/rafaelmardojai/blanket/8b1c27aedde1d6ad8053ce5ad351a2924bcdb766/data/resources/sounds/birds.ogg
        checksum: sha256:e59b19c2a377d5835d07e7ec8f8c876b9f40ae7f703738b55d616ef96a1638b2
        split: train
        credit: kvgarlic, edited by Porrumentzio; CC0; https://freesound.org/people/kvgarlic/sounds/156826/
      rain.ogg:
        url: https://raw.githubusercontent.com/rafaelmardojai/blanket/8b1c27aedde1d6ad8053ce5ad351a2924bcdb766/data/resources/sounds/rain.ogg
        checksum: sha256:b84c1daf259a24283be40b7663656d17676df4eb60c1e0332820570db891848a
        split: train
        credit: alex36917, edited by Porrumentzio; CC BY; https://freesound.org/people/alex36917/sounds/524605/
      storm.ogg:
        url: https://raw.githubusercontent.com/rafaelmardojai/blanket/8b1c27aedde1d6ad8053ce5ad351a2924bcdb766/data/resources/sounds/storm.ogg
        checksum: sha256:7e2a9bee62273b1deb169b6f7a308b70ead6ae450d3f6c75b854a44e4bef7b5a
        split: test
        credit: Digifish music, edited by Porrumentzio; CC BY; https://freesound.org/people/digifishmusic/sounds/41739/
      waves.ogg:
        url: https://raw.githubusercontent.com/rafaelmardojai/blanket/8b1c27aedde1d6ad8053ce5ad351a2924bcdb766/data/resources/sounds/waves.ogg
        checksum: sha256:20e1aec7c7542f71645275871650881ea33bc92bd9816b243ea920bb1daa51a0
        split: train
        credit: Luftrum, edited by Porrumentzio; CC BY; https://freesound.org/people/Luftrum/sounds/48412/
      wind.ogg:
        url: https://raw.githubusercontent.com/rafaelmardojai/blanket/8b1c27aedde1d6ad8053ce5ad351a2924bcdb766/data/resources/sounds/wind.ogg
        checksum: sha256:cfdc81be69cd5f434ebfeb708bdf094725f3052d76691f550ff0e10eee3e32d2
        split: fit
        credit: felix.blume, edited by Porrumentzio; CC0; https://freesound.org/people/felix.blume/sounds/217506/
      summer-night.ogg:
        url: https://raw.githubusercontent.com/rafaelmardojai/blanket/8b1c27aedde1d6ad8053ce5ad351a2924bcdb766/data/resources/sounds/summer-night.ogg
        checksum: sha256:2eb2efb8f5c6733e74dc8546f2ecfac40407e8242a9eed96a72e0fc68790ac6f
        split: train
        credit: Lisa Redfern; Public Domain; https://soundbible.com/2083-Crickets-Chirping-At-Night.html
      fireplace.ogg:
        url: https://raw.githubusercontent.com/rafaelmardojai/blanket/8b1c27aedde1d6ad8053ce5ad351a2924bcdb766/data/resources/sounds/fireplace.ogg
        checksum: sha256:a6395379a32c2dc30dd870c4571ded4a5311435aacfe354b3a82a9b3ab98620b
        split: train
        credit: ezwa; Public Domain; https://soundbible.com/1543-Fireplace.html
      leaves.ogg:
        url: https://raw.githubusercontent.com/DrunkenToast/gui-project/52d6f58b32c44ef118428c1ef801785a8981fea4/sounds/leaves.ogg
        checksum: sha256:5e6f84bca2a9e449ac0713075bd9987c363a1916445bbbd85487679f3dd0278b
        split: train
        credit: juskiddink, edited by Peter Leconte; CC BY 4.0; https://freesound.org/people/juskiddink/sounds/78955/
