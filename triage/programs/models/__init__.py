from triage.programs.models.cache import CacheEntry
from triage.programs.models.credentials import ApiToken, Invitation, SignInLink
from triage.programs.models.program import Asset, Membership, Program
from triage.programs.models.user import User

__all__ = ["ApiToken", "Asset", "CacheEntry", "Invitation", "Membership", "Program", "SignInLink", "User"]
