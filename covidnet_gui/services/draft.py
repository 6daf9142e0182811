"""A visit in memory, with the changes that the store does not have yet."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from sqlite3 import Connection
from typing import Self

from covidnet_gui.domain.visit import Visit, get_current_time
from covidnet_gui.domain.visit_merge import merge_visits
from covidnet_gui.storage import repository
from covidnet_gui.storage.store import Store


@dataclass
class Draft:
    visit: Visit
    base: Visit  # the stored version from which `visit` derives
    is_new: bool = False  # not in the store
    is_dirty: bool = False  # `visit` has changes to save
    is_stale: bool = False  # the stored version may have changed
    has_failed: bool = False  # the last save failed
    is_retry_due: bool = False
    originals: dict[str, bytes] = field(default_factory=dict)  # unsaved content, by file key

    @property
    def needs_sync(self) -> bool:
        if self.has_failed:
            return self.is_retry_due
        return self.is_dirty or (self.is_stale and not self.is_new)

    def update(self, transform: Callable[[Visit], Visit], originals: Mapping[str, bytes]) -> bool:
        """Returns False if `transform` changes nothing."""
        visit = transform(self.visit)
        if visit == self.visit:
            return False
        if self.is_new and not self.is_dirty:
            # A blank visit may have been on screen overnight.
            visit = replace(visit, created_at=get_current_time())
            self.base = replace(self.base, created_at=visit.created_at)
            if visit.patient.key != self.base.patient.key:
                self.base = replace(self.base, patient=visit.patient)
        self.visit, self.is_dirty = visit, True
        self.originals |= originals
        return True

    def detach(self) -> None:
        """Prepare to be saved whole, into a database that does not have this visit."""
        if self.is_dirty or not self.is_new:
            self.base = Visit(self.visit.key, self.visit.patient, self.visit.created_at)
            self.is_new = self.is_dirty = self.is_retry_due = True

    def copy(self) -> Self:
        return replace(self, originals=dict(self.originals))

    def sync(self, store: Store) -> Visit | None:
        """Save any changes, and return the stored visit, or None if it has been deleted."""
        if self.is_dirty:
            return store.write(self._save)
        return store.read(self._load)

    def rebase(self, snapshot: Draft, stored: Visit) -> None:
        """Continue from `stored`, the result of `snapshot.sync`, keeping any later changes."""
        self.is_dirty = self.visit is not snapshot.visit
        self.visit = merge_visits(snapshot.visit, self.visit, stored) if self.is_dirty else stored
        self.base, self.is_new, self.has_failed = stored, False, False
        for key in snapshot.originals:
            del self.originals[key]

    def _save(self, connection: Connection) -> Visit | None:
        repository.save_changes(connection, self.base, self.visit, self.originals, self.is_new)
        return self._load(connection)

    def _load(self, connection: Connection) -> Visit | None:
        stored = repository.load_visit(connection, self.visit.key, with_media=False)
        return repository.load_media(connection, stored, self.visit) if stored else None
