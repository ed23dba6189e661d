# berth train --scenario consolidate --out DIR
algo: imitation:1,es:99
steps: 600000000
teacher: mean-headroom
imitate-scores: true
hidden: [32, 16]
batch: 256
episodes: 8
pairs: 48
sigma: 0.01
es-rate: 0.002
validation-episodes: 64
validations: 20
