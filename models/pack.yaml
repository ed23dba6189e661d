# berth train --scenario pack --out DIR
algo: ppo
steps: 40000000
hidden: [48, 16]
switch: runs_full
switch-units: 16
pack-fill-share: 0.83
episodes: 24
siblings: 4
rivals: 4
batch: 1024
rate: 0.002
rate-decay: 0.02
temperature: 1
entropy: 0.004
entropy-decay: 0.5
discount: 0.995
lambda: 0.96
validation-episodes: 120
validations: 1
