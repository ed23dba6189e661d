# berth train --scenario queue --out DIR
algo: ppo
steps: 12000000
hidden: [16, 16]
queue-shaped-rewards: true
rate: 0.003
rate-decay: 0.02
temperature: 1
entropy: 0.003
entropy-decay: 0.1
discount: 0.99
lambda: 0.98
validation-episodes: 64
validations: 3
