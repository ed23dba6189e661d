# berth sweep examples/sweep.yaml --out runs/sweep
command: train
settings:
  scenario: pack
  steps: 3000000
vary:
  seed: [1, 2, 3]
  hidden: [[8], [16, 16]]
