# The DDPG paper's learner: berth train --scenario dispatch --algo ddpg --out DIR
paper: true
steps: 12000
hidden: [64, 32]
tanh: true
# At the paper's 0.006 and 0.008, some seeds let a backlog run away.
rate: 0.001
critic-rate: 0.001
tau: 0.001
replay: 1000
discount: 0.5
entropy: 0.03
batch: 32
update-every: 1
epsilon-steps: 0.5
validation-episodes: 2
validations: 20
