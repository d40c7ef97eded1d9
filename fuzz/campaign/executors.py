"""Where units run: on this machine's cores, or on a Dask cluster."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Protocol

from refinterp.errors import InputError

from .units import Unit
from .worker import Reply, unit_workers

_CONNECT_SECONDS = 10


class Executor(Protocol):
    def slots(self) -> int:
        """How many units can run at once, just now."""

    def submit(self, unit: Unit) -> Future[Reply]: ...

    def close(self) -> None:
        """Abandon what is running, and leave no process behind."""


class LocalPool:
    def __init__(self, slots: int) -> None:
        self._slots, self._threads, self._workers = slots, ThreadPoolExecutor(slots), unit_workers()

    def slots(self) -> int:
        return self._slots

    def submit(self, unit: Unit) -> Future[Reply]:
        return self._threads.submit(self._workers.call, unit)

    def close(self) -> None:
        self._workers.close()
        self._threads.shutdown(cancel_futures=True)


class Cluster:
    """Each thread of each Dask worker is a slot. Dask itself runs a lost worker's units again elsewhere."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client

            from .plugin import UnitWorkers
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._address, self._plugin = address, UnitWorkers()
        self._executor = self._client.get_executor(pure=False)
        try:
            self._client.register_plugin(self._plugin)
        except Exception as error:  # whatever a worker raised
            self.close()
            raise InputError(f"a worker cannot start; is refinterp installed there? {error}") from error

    def slots(self) -> int:
        try:
            if self._client.status == "running":
                return sum(self._client.nthreads().values())
        except OSError:
            pass
        raise InputError(f"lost the Dask scheduler at {self._address}; the same command resumes")

    def submit(self, unit: Unit) -> Future[Reply]:
        future: Future[Reply] = self._executor.submit(self._plugin.perform, self._plugin.name, unit)
        return future

    def close(self) -> None:
        with suppress(Exception):  # a worker that could not take the plugin raises again
            if self._client.status == "running":
                self._executor.shutdown(wait=False)
                self._client.unregister_worker_plugin(self._plugin.name)
        self._client.close()
