# berth train --scenario pack --out DIR
algo: ppo
steps: 10000000
hidden: [32, 16]
rate: 0.002
rate-decay: 0.1
temperature: 1
entropy: 0.003
discount: 0.995
lambda: 0.95
episodes: 6
rivals: 4
pack-fill-share: 0.33
siblings: 4
batch: 1024
validation-episodes: 64
validations: 4
