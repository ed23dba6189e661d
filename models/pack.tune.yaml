# Fine-tuning: berth train --scenario pack --trace FILE --out DIR
algo: es
steps: 120000000
pairs: 48
sigma: 0.05
es-rate: 0.01
validation-episodes: 128
validations: 20
