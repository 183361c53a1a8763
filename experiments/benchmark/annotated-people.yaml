description: Does a video score the same as the annotated people in it?
data:
  source: list_annotated_windows
  clips: [pets-s2l1, pets-s2l2, students003]
  frames: 50
  windows: 3
task: collectiveness
methods: [persistent, rts, mcc, ct, order]
metrics: {collectiveness: score}
across:
  absolute_error: compute_paired_error
