"""A campaign: generate, check, blame, group, reduce what is new and store, for as long as the user allows.

- `loop` hands out work and records what comes back; `triage` chooses what to reduce next.
- `batch` and `units` are the work itself, as pure functions of plain data; `records` is that data.
- `hits` finds the cause of a failed check, and `faults` sorts out errors of our own.
- `executors` runs units here or on a Dask cluster (by its `plugin`), each in a `worker` process.
- `schema`, `store` (which writes) and `snapshot` (which reads) are `campaign.db`; `folders` is `findings/`.
- `known` reads the causes that have been seen before, and `recognition` runs what must be run to know more.
- `rebuilds` keeps a gate from counting the cases of an earlier build.
"""
