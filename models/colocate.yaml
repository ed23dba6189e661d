# berth train --scenario colocate --out DIR
algo: imitation:1,es:39
teacher: tight-fit
steps: 140000000
hidden: [24, 16]
batch: 128
temperature: 1
imitation-rate: 0.006
pairs: 48
sigma: 0.05
sigma-decay: 0.5
es-rate: 0.007
validation-episodes: 128
validations: 20
