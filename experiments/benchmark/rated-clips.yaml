description: Does a method rank real clips as their labels do?
data: {source: list_labelled_clips}
task: collectiveness
methods: [persistent, rts, mcc, ct, order]
metrics: {collectiveness: score}
across:
  ranking_accuracy: compute_ranking_accuracy
