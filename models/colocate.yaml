# berth train --scenario colocate --out DIR
algo: imitation:3,es:97
steps: 30000000
imitate-scores: true
hidden: [16, 16]
batch: 256
pairs: 32
sigma: 0.05
es-rate: 0.005
validation-episodes: 128
validations: 20
