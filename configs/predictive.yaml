# Generated quantities, for az.loo and az.plot_ppc. The data are those of regression.yaml.
model: models/predictive.c
data: data/regression.csv
sampler: nuts
chains: 8
draws: 500
