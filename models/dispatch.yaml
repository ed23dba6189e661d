# berth train --scenario dispatch --out DIR
algo: ppo
steps: 25000000
hidden: [16, 16]
episodes: 8
rate: 0.003
rate-decay: 0.02
temperature: 1
entropy: 0.003
entropy-decay: 0.1
discount: 0.997
lambda: 0.985
validation-episodes: 128
validations: 4
