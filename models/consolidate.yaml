# berth train --scenario consolidate --out DIR
algo: imitation:1,ppo:11
steps: 120000000
teacher: mean-headroom
hidden: [32, 16]
vetoes: true
ranks: 3
episodes: 6
batch: 512
rate: 0.001
rate-decay: 0.02
temperature: 1
entropy: 0.001
entropy-decay: 0.1
discount: 0.95
lambda: 0.9
validation-episodes: 64
validations: 6
