"""What storing a report has to look up, asked once for a whole batch."""

from collections.abc import Collection
from functools import cached_property

from triage.common.incoming import IncomingReport
from triage.common.text import fitted
from triage.findings.models import Report, Reporter
from triage.programs.models import Asset, Program

NAME_LIMIT = 255


class Lookups:
    """Valid within one change. It holds no report, since services change those behind its back."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._unseen: set[tuple[str, str]] = set()
        self._reporters: dict[tuple[str, str], Reporter | None] = {}

    def expect(self, platform: str, batch: Collection[IncomingReport]) -> None:
        ids = {fitted(incoming.external_id, NAME_LIMIT) for incoming in batch}
        known = Report.objects.filter(program=self._program, platform=platform, external_id__in=ids)
        self._unseen |= {(platform, key) for key in ids - set(known.values_list("external_id", flat=True))}
        handles = {fitted(incoming.reporter or "", NAME_LIMIT) for incoming in batch}
        found = Reporter.objects.filter(program=self._program, platform=platform, handle__in=handles)
        self._reporters |= {(platform, handle): None for handle in handles}
        self._reporters |= {(platform, reporter.handle): reporter for reporter in found}

    def report(self, platform: str, external_id: str) -> Report | None:
        """The caller creates one that is missing, so it counts as missing only once."""
        if (platform, external_id) in self._unseen:
            self._unseen.remove((platform, external_id))
            return None
        known = Report.objects.filter(program=self._program, platform=platform, external_id=external_id)
        return known.select_related("reporter").first()

    def reporter(self, platform: str, handle: str | None, email: str | None = None) -> Reporter | None:
        """Created if need be."""
        name = fitted(handle or "", NAME_LIMIT)
        if not name:
            return None
        identity = {"program": self._program, "platform": platform, "handle": name}
        if (platform, name) not in self._reporters:
            self._reporters[platform, name] = Reporter.objects.filter(**identity).first()
        if self._reporters[platform, name] is None:
            address = fitted(email or "", NAME_LIMIT)
            self._reporters[platform, name] = Reporter.objects.create(**identity, email=address)
        return self._reporters[platform, name]

    def asset(self, name: str) -> Asset | None:
        return self._assets.get(name.casefold()) if name else None

    @cached_property
    def _assets(self) -> dict[str, Asset]:
        return {asset.name.casefold(): asset for asset in Asset.objects.filter(program=self._program)}
