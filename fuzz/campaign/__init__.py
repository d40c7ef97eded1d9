"""A campaign: generate, check, confirm, reduce, group and store, for as long as the user allows.

- `loop` hands out work and records what comes back; `triage` chooses what to reduce next.
- `batch` and `units` are the work itself, as pure functions of plain data; `records` is that data.
- `executors` runs units here or on a Dask cluster (by its `plugin`), each in a `worker` process.
- `schema`, `store` (which writes) and `snapshot` (which reads) are `campaign.db`; `folders` is `findings/`.
- `known` recognises findings that have been seen before.
"""
