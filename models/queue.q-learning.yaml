# QTPRL's learner: berth train --scenario queue --algo q-learning --out DIR
paper: true
steps: 100000
rate: 0.02
discount: 0.5
batch: 1
validation-episodes: 4
validations: 20
