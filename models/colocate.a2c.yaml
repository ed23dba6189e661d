# AC-TS's learner: berth train --scenario colocate --algo a2c --out DIR
paper: true
steps: 400000
colocate-tasks: 1000
hidden: [64, 32]
rate: 0.0003
critic-rate: 0.003
discount: 0.95
temperature: 1
entropy: 0
batch: 64
validation-episodes: 4
validations: 40
