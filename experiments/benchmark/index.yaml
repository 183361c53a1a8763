# The experiments of each task of `crowdbench benchmark`.
#
# experiment   A file in this directory. Its `across` metrics are the benchmark's.
# data         real or simulated.
# labels       The source of the ground truth, unless the data has a column `labelled_by`.
# design_data  For each method, the data sets that it was designed or fitted on, or `all`.
# is_fallback  Whether it runs only if real data of its task is unavailable.
# has_fixed_method  Whether it scores something other than a method, so that --method skips it.

rated-clips:
  - {experiment: rated-clips, data: real, labels: people, design_data: {persistent: all}}
  - experiment: rendered-clips
    data: simulated
    labels: simulator
    design_data: {persistent: all}
    is_fallback: true
pixels:
  - {experiment: annotated-people, data: real, labels: people, design_data: {persistent: all}}
  - experiment: rendered-people
    data: simulated
    labels: simulator
    design_data: {persistent: all}
    is_fallback: true
regimes:
  - {experiment: juelich-regimes, data: real, labels: experimenters, design_data: {persistent: all}}
  - experiment: ideal-crowds
    data: simulated
    labels: simulator
    design_data: {persistent: all}
    is_fallback: true
camera:
  - {experiment: degraded-clips, data: real, labels: none, design_data: {persistent: all}}
  - experiment: degraded-renderings
    data: simulated
    labels: none
    design_data: {persistent: all}
    is_fallback: true
patterns:
  - experiment: juelich-patterns
    data: real
    labels: experimenters
    design_data: {rules: [design]}
    has_fixed_method: true
  - experiment: ideal-patterns
    data: simulated
    labels: simulator
    design_data: {rules: all}
    has_fixed_method: true
track-groups:
  - experiment: group-scenes
    data: real
    labels: people
    design_data: {learnt: all}
  - {experiment: plaza, data: simulated, labels: simulator, is_fallback: true}
walking-groups:
  - {experiment: daily-sports, data: real, labels: experimenters, design_data: {multiscale: all}}
  - experiment: motionsense-strangers
    data: real
    labels: experimenters
    design_data: {multiscale: all}
  - experiment: simulated-walks
    data: simulated
    labels: simulator
    design_data: {multiscale: all, roggen: all}
