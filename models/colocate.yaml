# berth train --scenario colocate --out DIR
algo: imitation:1,es:199
steps: 200000000
imitate-scores: true
hidden: [16, 16]
batch: 256
pairs: 48
sigma: 0.12
sigma-decay: 0.4
es-rate: 0.012
validation-episodes: 128
validations: 10
