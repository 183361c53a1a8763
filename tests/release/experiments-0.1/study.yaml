data:
  source: mixed_sdp
  particles: 60
  outliers: 60
  frames: 40
methods:
  rts:
  no stability: {method: rts, stability: null}
  mcc:
grid:
  k: [10, 30]
  data.noise: [0, 0.3]
seeds: 5
metrics: [separation]
