# berth train --scenario pack --out DIR
algo: imitation:1,ppo:4,es:95
steps: 60000000
teacher: align-by-end-time
hidden: [16, 16]
validation-episodes: 200
validations: 20
