description: How far does camera work move the score of a rendered clip?
data:
  source: list_degraded_clips
  clips: [lanes, random]
  frames: 25
  rendered: true
task: collectiveness
methods: [persistent, rts, mcc, ct, order]
metrics: {collectiveness: score}
across:
  score_change: compute_paired_error
  refusal_rate: compute_refusal_rate
