# The DDPG paper's learner: berth train --scenario dispatch --algo ddpg --out DIR
paper: true
steps: 20000
hidden: [64, 32]
tanh: true
rate: 0.006
critic-rate: 0.008
tau: 0.001
replay: 1000
discount: 0.5
entropy: 0.03
batch: 32
update-every: 1
epsilon-steps: 0.5
validation-episodes: 4
validations: 40
