description: Does a method rank rendered clips as their simulated motion does?
data: {source: stand_in, scenes: 12}
task: collectiveness
methods: [persistent, rts, mcc, ct, order]
metrics: {collectiveness: score}
across:
  ranking_accuracy: compute_ranking_accuracy
