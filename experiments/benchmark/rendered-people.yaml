description: Does a rendered video score the same as its true tracks?
data:
  source: list_annotated_windows
  clips: [lanes, counterflow, random]
  frames: 30
  windows: 1
  rendered: true
task: collectiveness
methods: [persistent, rts, mcc, ct, order]
metrics: {collectiveness: score}
across:
  absolute_error: compute_paired_error
