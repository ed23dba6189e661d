# Fine-tuning: berth train --scenario dispatch --from dispatch --out DIR
algo: es
steps: 60000000
pairs: 32
sigma: 0.03
es-rate: 0.002
validations: 20
