# Each is NAME.c, which defines MC_VARIANT(mc_sampler_NAME) as engine/sampler.h describes.
samplers = [
  'rwm',
  'adaptive',
  'gibbs',
  'independence',
  'jump',
  'tempering',
  'mala',
  'hmc',
  'nuts',
  'rjmcmc',
  'smc',
]

each_sampler = []
foreach name : samplers
  lane_sources += files(name + '.c')
  each_sampler += 'X(' + name + ')'
endforeach
configure_file(output: 'list.h', configuration: {'MC_EACH_SAMPLER(X)': ' '.join(each_sampler)})
