# AC-TS's learner: berth train --scenario colocate --algo a2c --out DIR
paper: true
steps: 250000
colocate-tasks: 1000
hidden: [64, 32]
rate: 0.0003
critic-rate: 0.003
discount: 0.5
temperature: 1
entropy: 0.01
batch: 64
validation-episodes: 2
validations: 12
