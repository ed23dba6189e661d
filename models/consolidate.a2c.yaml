# DR-CI's learner: berth train --scenario consolidate --algo a2c --out DIR
paper: true
steps: 5000
consolidate-alpha: 1
hidden: [64, 64, 64]
shared-layers: 2
rate: 0.0001
critic-rate: 0.0001
weight-decay: 0.01
discount: 0
temperature: 1
entropy: 0
replay: 1000
batch: 32
update-every: 1
validation-episodes: 4
validations: 20
