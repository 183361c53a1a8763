description: How far does camera work move the score of a real clip?
data:
  source: list_degraded_clips
  clips: [637-147_l, 9019-13_l, 701-111_l, 688-10_l]  # concourse, hall, motorway and marathon
task: collectiveness
methods: [persistent, rts, mcc, ct, order]
metrics: {collectiveness: score}
across:
  score_change: compute_paired_error
  refusal_rate: compute_refusal_rate
