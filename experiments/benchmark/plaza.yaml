description: Are simulated parties found from their tracks?
data: {source: plaza}
seeds: 10
task: track_groups
methods: [learnt, proximity]
metrics: {f1: pairwise_f1, mitre: group_mitre, coverage: compute_determined_share}
across:
  pairwise_f1: {function: compute_imputed_mean, column: f1}
  group_mitre: {function: compute_imputed_mean, column: mitre}
