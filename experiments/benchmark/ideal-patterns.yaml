description: Does describe_crowd name the pattern of an ideal crowd?
data: {source: list_pattern_simulations}
seeds: [100, 101, 102, 103, 104]
task: collectiveness
methods:
  rules: {method: order} # the fastest; the pattern does not depend on it
metrics: {is_correct: compute_pattern_accuracy}
across:
  pattern_accuracy: {function: compute_imputed_mean, column: is_correct}
