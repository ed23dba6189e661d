# Fine-tuning: berth train --scenario pack --trace FILE --out DIR
algo: ppo
steps: 20000000
episodes: 8
rivals: 4
batch: 2048
rate: 0.0005
rate-decay: 0.02
temperature: 1
entropy: 0.002
discount: 0.995
lambda: 0.95
validation-episodes: 64
validations: 8
