data: {source: mixed_sdp, particles: 60, outliers: 60, frames: 40, outlier_motion: random}
methods:
  rts:
  mine: {method: rts, stability: {function: "mine:keeps_course", cutoff: 0.5}}
seeds: 5
metrics: [separation]
