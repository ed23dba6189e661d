# Fine-tuning: berth train --scenario queue --from queue --out DIR
algo: es
steps: 60000000
pairs: 32
sigma: 0.02
es-rate: 0.002
validations: 20
