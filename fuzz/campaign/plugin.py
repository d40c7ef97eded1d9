"""What a campaign keeps on each worker of a Dask cluster. Importing this needs Dask."""

import uuid

from distributed import WorkerPlugin, get_worker

from .units import Unit
from .worker import Reply, unit_workers


class UnitWorkers(WorkerPlugin):  # type: ignore[misc]
    def __init__(self) -> None:
        self.name = f"refinterp-{uuid.uuid4().hex}"  # a cluster may serve several campaigns

    def setup(self, worker: object) -> None:
        self._workers = unit_workers()

    def teardown(self, worker: object) -> None:
        self._workers.close()

    @staticmethod
    def perform(name: str, unit: Unit) -> Reply:
        plugin: UnitWorkers = get_worker().plugins[name]
        return plugin._workers.call(unit)
