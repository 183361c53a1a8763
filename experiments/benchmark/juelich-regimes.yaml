description: Does one stream score above two, in runs whose regime the experimenters set?
data: {source: list_regime_runs}
task: collectiveness
methods: [persistent, rts, mcc, ct, order]
metrics: {collectiveness: score}
across:
  ranking_accuracy: compute_ranking_accuracy
  mean_score: {function: compute_imputed_mean, missing: .nan}
