description: Are the groups that people labelled found from the tracks?
data: {source: list_group_scenes}
task: track_groups
methods: [learnt, proximity]
metrics: {f1: pairwise_f1, mitre: group_mitre, coverage: compute_determined_share}
across:
  pairwise_f1: {function: compute_imputed_mean, column: f1}
  group_mitre: {function: compute_imputed_mean, column: mitre}
