description: Are real people who walked alone left alone? A seed sets their time shifts.
data: {source: motionsense_strangers}
seeds: 10
task: groups
methods: [multiscale, roggen]
metrics: {accuracy: compute_strict_accuracy, coverage: compute_determined_share}
across:
  assignment_accuracy: {function: compute_imputed_mean, column: accuracy}
