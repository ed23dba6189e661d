# berth train --scenario dispatch --out DIR
algo: imitation:1,es:99
steps: 120000000
hidden: [16, 16]
batch: 256
pairs: 32
sigma: 0.03
es-rate: 0.005
validation-episodes: 128
validations: 20
