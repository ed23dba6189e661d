# AC-TS's policy-gradient baseline: berth train --scenario colocate --algo reinforce --out DIR
paper: true
steps: 400000
colocate-tasks: 1000
hidden: [64, 32]
rate: 0.001
discount: 0.95
temperature: 1
entropy: 0
episodes: 1
siblings: 1
validation-episodes: 4
validations: 40
