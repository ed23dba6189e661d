# berth train --scenario pack --out DIR
algo: ppo
steps: 110000000
# Seed 1 never learns to empty a host.
seed: 2
hidden: [48, 16]
switch: runs_full
switch-units: 16
pack-fill-share: 0.72
episodes: 18
siblings: 4
rivals: 4
batch: 2048
rate: 0.002
rate-decay: 0.02
temperature: 1
entropy: 0.005
entropy-decay: 0.4
discount: 0.995
lambda: 0.95
validation-episodes: 64
validations: 1
