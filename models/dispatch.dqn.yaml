# The DDPG paper's DQN baseline: berth train --scenario dispatch --algo dqn --out DIR
paper: true
steps: 12000
hidden: [64, 32]
rate: 0.001
tau: 0.001
replay: 1000
discount: 0.5
batch: 32
update-every: 1
epsilon-steps: 0.5
validation-episodes: 2
validations: 20
