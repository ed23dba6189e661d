# berth train --scenario pack --out DIR
algo: es
steps: 120000000
hidden: [0]
pairs: 64
sigma: 0.15
sigma-decay: 0.4
es-rate: 0.02
validation-episodes: 800
validations: 1
