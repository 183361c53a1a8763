description: Are the units on one body grouped, and those on different bodies kept apart?
data: {source: list_body_recordings}
task: groups
methods: [multiscale, roggen]
metrics: {accuracy: compute_strict_accuracy, coverage: compute_determined_share}
across:
  assignment_accuracy: {function: compute_imputed_mean, column: accuracy}
