# berth train --scenario colocate --out DIR
algo: ppo:1,es:9
steps: 80000000
# What seed 1 builds loses to a heuristic on ten times the fleet.
seed: 2
hidden: [16, 16]
siblings: 8
ranks: 32
batch: 128
rate: 0.003
rate-decay: 0.02
temperature: 1
entropy: 0.001
entropy-decay: 0.1
discount: 0.97
lambda: 0.95
pairs: 48
sigma: 0.08
sigma-decay: 0.4
es-rate: 0.01
validation-episodes: 128
validations: 10
