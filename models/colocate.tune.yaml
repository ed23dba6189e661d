# Fine-tuning: berth train --scenario colocate --trace FILE --out DIR
algo: es
steps: 30000000
pairs: 32
sigma: 0.05
es-rate: 0.005
validation-episodes: 128
validations: 20
