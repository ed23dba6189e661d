# Fine-tuning: berth train --scenario consolidate --trace FILE --out DIR
algo: es
steps: 200000000
pairs: 48
sigma: 0.03
es-rate: 0.004
validations: 20
