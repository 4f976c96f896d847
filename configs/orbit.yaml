# A planet in synthetic radial velocities: six parameters of unlike scales, and local modes.
model: models/orbit.c
data: data/orbit.csv
chains: 8
