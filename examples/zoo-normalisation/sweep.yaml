# Normalisation beside the built-in rules, on a network that was trained in quiet.
data: speech-commands-mini
backbone: kell.quiet
noise: [pink, scene, babble]
cases:
  - {dynamics: feedforward}
  - {dynamics: normalisation}
  - {dynamics: precision, feedback: deconv}
  - {dynamics: precision, feedback: denoise}
