"""The model that is being served, which follows its file."""

import threading
import time
from pathlib import Path

from matinee.notes import note
from matinee.recommender import Recommender, load

SECONDS_BETWEEN_LOOKS = 0.5


class LiveModel:
    """A request reads `current` once, and so has one model from start to end."""

    def __init__(self, path: Path) -> None:
        self._path = path.expanduser()
        self._seen = self._stamp()
        self.current = self._loaded()

    def refresh(self) -> None:
        """Take up the file if it has changed and can answer."""
        if (stamp := self._stamp()) == self._seen:
            return
        self._seen = stamp
        try:
            self.current = self._loaded()
        except Exception as error:  # Whatever is wrong with the file, the old model still works.
            note(f"Keeping the old model. {error}")
        else:
            note(f"Now serving the new {self._path}")

    def watch(self) -> None:
        """Keep refreshing until the process ends."""

        def keep_looking() -> None:
            while True:
                time.sleep(SECONDS_BETWEEN_LOOKS)
                self.refresh()

        threading.Thread(target=keep_looking, daemon=True).start()

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _loaded(self) -> Recommender:
        model = load(self._path, mapped=False)  # `cp` would overwrite a mapped file under us.
        # First answers build indexes, which no request should have to wait for.
        model.recommend(user=model.data.users[0], since=0)
        model.search("a")
        return model
