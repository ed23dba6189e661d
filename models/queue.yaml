# berth train --scenario queue --out DIR
algo: imitation:1,es:99
steps: 60000000
imitate-scores: true
hidden: [16, 16]
batch: 256
pairs: 32
sigma: 0.02
es-rate: 0.003
validation-episodes: 128
validations: 20
