description: Does describe_crowd name the pattern that the experimenters set?
data: {source: list_pattern_runs}
task: collectiveness
methods:
  rules: {method: order} # the fastest; the pattern does not depend on it
metrics: {is_correct: compute_pattern_accuracy}
across:
  pattern_accuracy: {function: compute_imputed_mean, column: is_correct}
