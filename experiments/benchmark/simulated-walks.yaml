description: Are the groups of Roggen's four conditions found, in simulation?
data: {source: situation}
grid:
  data.name: [independent, one group, two groups, three groups]
seeds: [20000, 20001, 20002, 20003, 20004, 20005, 20006, 20007, 20008, 20009]
task: groups
methods: [multiscale, roggen]
metrics: {accuracy: compute_strict_accuracy, coverage: compute_determined_share}
across:
  assignment_accuracy: {function: compute_imputed_mean, column: accuracy}
