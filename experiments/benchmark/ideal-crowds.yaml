description: The score of each ideal motion.
data: {source: ideal_crowd}
grid:
  data.motion: [unison, ring, counterflow, independent]
seeds: 5
task: collectiveness
methods: [persistent, rts, mcc, ct, order]
metrics: {collectiveness: score}
across:
  mean_score: {function: compute_imputed_mean, missing: .nan}
