# AC-TS's policy-gradient baseline: berth train --scenario colocate --algo reinforce --out DIR
paper: true
steps: 250000
colocate-tasks: 1000
hidden: [64, 32]
rate: 0.003
discount: 0.5
temperature: 1
entropy: 0.01
episodes: 1
siblings: 1
validation-episodes: 2
validations: 12
