"""Routes in continuous time, on a map with lengths.

`links` are the steps that searchers may take, which `network` joins into arcs. A `sample` holds some paths
that the target may take, which `drawing` draws from a model. `annealing` changes routes, as `proposals`
suggests, so that they meet more of those paths. `planning` runs it all.
"""
