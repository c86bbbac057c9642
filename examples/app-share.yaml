scenario: queue-warning.yaml
vary:
  apps.0.share: [0, 1]
seeds: 2  # enough to try it; a result needs more
metrics: [hard_brakings, mean_delay_s, warnings_heeded_sum]
